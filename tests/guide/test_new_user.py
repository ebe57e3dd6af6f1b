"""What a first session at the keyboard relies on."""

import pandas as pd
import pytest

import chessdask as cd

GAME = '[White "{}"]\n[Black "Bob"]\n[Date "{}"]\n[Result "1-0"]\n\n1. e4 e5 1-0\n\n'


@pytest.fixture
def three_games(tmp_path):
    dates = {"Undated": "????.??.??", "Later": "2021.03.04", "Earlier": "1999.01.02"}
    (tmp_path / "<i>.pgn").write_text("".join(GAME.format(*game) for game in dates.items()))
    return cd.ingest(tmp_path / "<i>.pgn", tmp_path / "games")


def test_pandas_has_the_games_oldest_first(three_games):
    frame = three_games.to_pandas(["white", "moves"])
    assert frame.to_dict("index") == {
        row: {"white": name, "moves": ["e4", "e5"]} for row, name in enumerate(["Earlier", "Later", "Undated"])
    }


def test_games_show_their_facts_in_a_notebook_as_text(three_games):
    html = three_games.select(player="<b>")._repr_html_()
    assert "3 stored" in html and "1999-01-02 to 2021-03-04" in html
    assert "&lt;i&gt;.pgn" in html and "player &lt;b&gt;" in html


def test_the_same_synthetic_games_can_be_asked_for_again(tmp_path):
    first = cd.synthetic_games(tmp_path, games=1_000)
    assert cd.synthetic_games(tmp_path, games=1_000).provenance == first.provenance
    with pytest.raises(cd.ChessdaskError, match="holds other games"):
        cd.synthetic_games(tmp_path, games=1_000, memory=0)


@pytest.mark.parametrize("analysis", [cd.bursts, cd.winner_loser])
def test_a_misspelt_player_is_named(analysis, small_games):
    with pytest.raises(cd.NotEnoughDataError, match=r"Plyer1.*lists names"):
        analysis(small_games.select(player="Plyer1"))


def test_a_result_of_ones_own_keeps_large_tables_in_storage(small_games, tmp_path):
    tables = cd.tree(small_games, max_depth=2).tables
    cd.Result("own", "Own", tables=tables | {"extra": pd.DataFrame({"x": [1]})}).save(tmp_path)
    saved = cd.Result.load(tmp_path).tables
    assert list(saved["extra"].x) == [1] and len(saved["lines"]) == len(tables["lines"]) > 0
    with pytest.raises(cd.ChessdaskError, match="'lines' is not a pandas frame"):
        cd.Result("own", "Own", tables=dict(tables))
