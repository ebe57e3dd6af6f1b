import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from chessdask import NotEnoughDataError
from chessdask.cli import build_app
from chessdask.pgn.schema import Flag
from tests.store.muddled_games import muddled_games, stored

FRAME = muddled_games(600).assign(source="a\x1b[2J.pgn", source_offset=np.arange(600) * 100, flags=0)
FRAME.loc[[7, 300, 20, 550], "flags"] = [Flag.ILLEGAL_MOVE] * 3 + [Flag.ILLEGAL_MOVE | Flag.IMPOSSIBLE_DATE]


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    return stored(FRAME, tmp_path_factory.mktemp("games"))


def test_the_overview_counts_what_pandas_does(games):
    summary = games.info().summary
    ratings = pd.concat([FRAME.white_rating, FRAME.black_rating]).dropna()
    assert (summary["read"], summary["stored"], summary["selected"], summary["flagged"]) == (600, 600, 600, 4)
    assert (summary["first_date"], summary["last_date"]) == ("1950-06-01", "2020-06-09")
    assert summary["months"] == FRAME.time.dt.strftime("%Y-%m").value_counts().to_dict()
    assert summary["speeds"] == FRAME.speed.fillna("unknown").value_counts().to_dict()
    assert summary["ratings"]["median"] == ratings.quantile(0.5, interpolation="lower")
    assert (summary["ratings"]["lowest"], summary["ratings"]["recorded"]) == (1500, len(ratings))


def test_flagged_games_are_listed_by_reason_with_their_first_places(games):
    flagged = games.info(places=2).summary["flagged_by_reason"]
    found = {
        reason: (of["games"], [place["source_offset"] for place in of["places"]]) for reason, of in flagged.items()
    }
    assert found == {"illegal move": (4, [700, 2000]), "impossible date": (1, [55000])}


def test_a_selection_narrows_the_overview_and_an_empty_one_says_so(games):
    assert games.select(speed="blitz").info().summary["speeds"] == {"blitz": (FRAME.speed == "blitz").sum()}
    with pytest.raises(NotEnoughDataError, match="matches the selection"):
        games.select(speed="rapid").info()


def test_the_info_command_prints_text_without_terminal_escapes_or_json(games):
    text = CliRunner().invoke(build_app(), ["info", games.location.url]).stdout
    assert "illegal move (4)" in text
    assert "a\\x1b[2J.pgn, byte 700" in text
    printed = CliRunner().invoke(build_app(), ["info", games.location.url, "--json"]).stdout
    assert json.loads(printed) == games.info().summary
