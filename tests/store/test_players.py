import pandas as pd
import pytest
from typer.testing import CliRunner

from chessdask import ChessdaskError, open_games
from chessdask.cli import build_app
from chessdask.store import players
from tests.store.muddled_games import muddled_games, stored

FRAME = muddled_games(1000)


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    return stored(FRAME, tmp_path_factory.mktemp("games"))


@pytest.mark.parametrize("bucket_rows", [200, 10**6])
def test_the_busiest_players_equal_a_count_in_pandas(games, monkeypatch, bucket_rows):
    monkeypatch.setattr(players, "MAX_PART_ROWS", bucket_rows)
    counts = pd.concat([FRAME.white_key, FRAME.black_key[FRAME.black_key != FRAME.white_key]]).value_counts()
    found = games.players(top=10)
    assert found.games.tolist() == counts.tolist()[:10]
    assert found.games.tolist() == counts[found.player.str.lower()].tolist()
    assert (found.player[0], list(found.spellings[0])) == ("Busy", ["Busy", "BUSY"])


def test_search_ignores_case_punctuation_and_word_order(games):
    assert set(games.players(search="9, PLAY").player) == {"Player9", "Player19", "Player29"}
    assert games.players(search="nobody").empty


def test_an_alias_joins_spellings_and_either_finds_the_player(games):
    joined = open_games(games.location.url, aliases={"Robot": "Busy"}).players(search="robot")
    assert joined.player.tolist() == ["Busy"]
    assert set(joined.spellings[0]) == {"Busy", "BUSY", "Robot"}


def test_top_must_be_positive(games):
    with pytest.raises(ChessdaskError, match="at least 1"):
        games.players(top=0)


def test_the_players_command_shows_other_spellings(games):
    result = CliRunner().invoke(build_app(), ["players", games.location.url, "--search", "bus"])
    assert result.stdout.splitlines()[1].endswith('Busy  (lichess; also "BUSY")')
