"""Lists of players and alias tables, as people type and save them."""

import pytest

import chessdask as cd
from chessdask.store.name_lists import read_aliases, read_players
from tests.store.pgn_files import online, record

LISTS = {
    "plain": "Müller, K\nDrNo\n",
    "comments": "# banned\nMüller, K # twice\nDrNo\n",
    "a heading": "Name\nMüller, K\nDrNo\n",
    "notes beside the names": '"Müller, K",engine\nDrNo\tsandbagging\n',
    "a table": 'since,username,reason\n2020,"Müller, K",engine\n2021,DrNo,\n',
}
ALIASES = {
    "no heading": '"Müller, K",Mueller\n',
    "semicolons": "alias;player\nMüller, K;Mueller;\n",
    "Excel's separator line": "sep=;\nMüller, K;Mueller\n",
    "a title above the heading": 'Our club,\nAlias,Name\n"Müller, K",Mueller\n',
    "other columns in another order": 'player,note,alias\nMueller,"a; b","Müller, K"\n',
}


@pytest.fixture
def saved(tmp_path):
    def saved(text):
        (tmp_path / "names.csv").write_text(text, encoding="utf-8")
        return tmp_path / "names.csv"

    return saved


@pytest.mark.parametrize("text", LISTS.values(), ids=LISTS)
def test_lists_of_players(saved, text):
    assert read_players(saved(text)) == ["Müller, K", "DrNo"]


@pytest.mark.parametrize("text", ALIASES.values(), ids=ALIASES)
def test_alias_tables(saved, text):
    assert read_aliases(saved(text)) == {"Müller, K": "Mueller"}


@pytest.mark.parametrize(
    ("text", "message"),
    [("Müller, K,Mueller", "Put quotes"), ("a,b\na,c", "two players"), ("PK\x03\x04", "Save it as CSV")],
)
def test_bad_alias_tables_are_named(saved, text, message):
    with pytest.raises(cd.ChessdaskError, match=message):
        read_aliases(saved(text))


def test_an_account_may_be_typed_as_its_site_shows_it(ingest):
    games = ingest(online(1, White="DrNo") + record(White="DrNo", Site="Chess.com"))
    for name in ("https://lichess.org/@/DrNo/all", "Lichess.org: drno", "chesscom:DRNO", "chess.com/member/drno"):
        assert len(games.select(player=name)) == 1
    assert len(games.select(player="@DrNo")) == 2


def test_an_alias_does_not_join_namesakes(ingest):
    text = "".join(record(White="Li,B", WhiteFideId=fide, Round=n) for n, fide in enumerate([2, 3, ""]))
    games = ingest(text, aliases={"Li,B": "fide:2"})
    assert [len(games.select(player=name)) for name in ("fide:2", "fide:3")] == [2, 1]


def test_an_ingest_that_keeps_nothing_says_so(ingest):
    with pytest.warns(UserWarning, match="None of the 1 games.*in seconds"):
        ingest(online(1), time_control="3+0")
    with pytest.warns(UserWarning, match="no readable game"):
        ingest("")


def test_an_empty_option_is_refused(ingest):
    with pytest.raises(cd.ChessdaskError, match="player to select is empty"):
        ingest(online(1), player=" ")
