import numpy as np
import pytest

import chessdask as cd
from tests.bursts.oracles import assert_naive


def test_real_accounts_match_pandas(shared, tmp_path, tiny_pieces):
    files = [shared / f"data/players/{name}.pgn.zst" for name in ("lichess_cmrade", "chesscom_MagnusCarlsen")]
    games = cd.ingest([*files, shared / "data/players/lichess_GABUZYAN_CHESSMOOD.pgn.zst"], tmp_path)
    assert_naive(games, cd.bursts(games))


@pytest.mark.slow
def test_all_real_accounts_match_pandas(shared, tmp_path):
    games = cd.ingest(sorted(shared.glob("data/players/*.pgn.zst")), tmp_path)
    assert_naive(games, cd.bursts(games))


@pytest.mark.slow
def test_tournament_games_match_pandas_and_the_reference_figures(mentor):
    result = cd.bursts(mentor)
    assert_naive(mentor, result)
    top, busiest = result.summary["top_line"], result.summary["busiest_player"]
    assert top["moves"] == "d4 Nf6 c4 e6"
    np.testing.assert_allclose([top["burstiness"], top["beta"]], [0.01, 0.95], atol=0.02)
    assert busiest["database_burstiness"] == pytest.approx(0.29, abs=0.05)
    assert busiest["database_null_burstiness"] == pytest.approx(0.21, abs=0.05)
