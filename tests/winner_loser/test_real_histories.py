import pandas as pd
import pytest

import chessdask as cd
from chessdask.pgn.time_control import parse_time_control
from tests.datasets import make_dataset


@pytest.fixture(scope="module")
def grandmaster(shared, tmp_path_factory):
    games = pd.read_parquet(shared / "data/cohorts/penguingim1_games.parquet")
    controls = pd.DataFrame(map(parse_time_control, games.time_control))
    return make_dataset(
        tmp_path_factory.mktemp("grandmaster"),
        **games[["white", "black", "result", "time_control"]],
        **controls,
        time=games.utc,
        site="lichess",
        white_rating=games.white_elo,
        black_rating=games.black_elo,
        variant=games.variant.str.lower(),
        rated=~games.event.str.startswith("Casual"),
        event_kind=games.event.str.endswith(" game").map({True: "game", False: "arena"}),
    )


def test_the_papers_filter_keeps_the_known_games(grandmaster):
    result = cd.winner_loser(grandmaster.select(player="penguingim1", time_control="60+0"), paper=True)
    assert (result.games_used, result.left_out["draw"]) == (3178 - 189, 189)


def test_a_grandmasters_pools_are_fitted_apart(grandmaster):
    result = cd.winner_loser(grandmaster.select(player="penguingim1"))
    assert {"lichess ultrabullet", "lichess bullet", "lichess blitz"} <= {fit["pool"] for fit in result.summary["fits"]}
    assert result.tables["parameters"].query("parameter == 'gamma2'")["mean"].head(3).between(0.002, 0.008).all()
    assert result.games_used + sum(result.left_out.values()) == 68_823


@pytest.mark.parametrize("export", ["lichess_clinares_2024", "lichess_DrDrunkenstein", "chesscom_pnmadelaine"])
def test_an_export_of_one_account_is_fitted(shared, tmp_path, export):
    games = cd.ingest(shared / f"data/players/{export}.pgn.zst", tmp_path)
    result = cd.winner_loser(games)
    assert result.summary["players"] == 1
    assert result.summary["effect_sd"] < 0.5
    assert result.games_used + sum(result.left_out.values()) == len(games)


@pytest.mark.parametrize(
    ("export", "cause"), [("lichess_clinares_2016", "no start time"), ("lichess_AI_level_5", "lack ratings")]
)
def test_an_export_that_cannot_be_fitted_says_why(shared, tmp_path, export, cause):
    with pytest.raises(cd.NotEnoughDataError, match=cause):
        cd.winner_loser(cd.ingest(shared / f"data/players/{export}.pgn.zst", tmp_path))
