"""The page and files of a whole study, from PGN."""

import csv
import html
import re
from xml.etree import ElementTree

import numpy as np
import pytest

import chessdask as cd

SCRIPT, FORMULA = "<script>", "=1+1"
LINES = ["1. e4 e5 2. Nf3 Nc6", "1. d4 d5 2. c4 e6", "1. e4 c5 2. Nf3 d6", "1. c4 e5 2. Nc3 Nf6", "1. e4 e6 2. d4 d5"]
SYMBOLS = re.compile(r"\b(H|B|PAR|GAR|UAR|R²|nan)\b|[τβμ₀]")


def write_games(path, accounts, count=1200):
    """The accounts take turns to play sessions of ten games, and play the first line in spells."""
    random, records = np.random.default_rng(0), []
    for game in range(count):
        session, place = divmod(game, 10)
        start = np.datetime64("2024-03-01T00:00:00") + 20_000 * session + 200 * place
        date, time = str(start).split("T")
        white, black = [accounts[session % len(accounts)], f"rival{random.integers(400)}"][:: random.choice([1, -1])]
        result = random.choice(["1-0", "0-1"])
        tags = {"White": white, "Black": black, "Result": result, "UTCDate": date.replace("-", "."), "UTCTime": time}
        tags |= {
            "WhiteElo": random.integers(1450, 1550),
            "BlackElo": random.integers(1450, 1550),
            "TimeControl": "60+0",
        }
        line = LINES[0] if session % 6 < 3 else random.choice(LINES[1:], p=[0.6, 0.25, 0.12, 0.03])
        records.append("".join(f'[{tag} "{value}"]\n' for tag, value in tags.items()) + f"\n{line} {result}\n\n")
    path.write_text("".join(records))
    return path


@pytest.fixture(scope="module")
def two_players(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two_players")
    return cd.study(write_games(folder / "games.pgn", [SCRIPT, FORMULA]), folder / "out"), folder / "out"


@pytest.fixture(scope="module")
def one_player(tmp_path_factory):
    folder = tmp_path_factory.mktemp("one_player")
    return cd.study(write_games(folder / "games.pgn", [SCRIPT]), folder / "out"), folder / "out"


def test_a_study_opens_with_few_answers_and_no_symbols(two_players):
    result, _ = two_players
    assert [name.partition("-")[0] for name in result.answers] == [
        *("tree", "memory", "growth", "bursts", "bursts", "winner_loser")
    ]
    for answer in result.answers.values():
        assert answer.question.endswith("?") and not SYMBOLS.search(str(answer))
        assert re.search("±|95% interval|against|true model", answer.evidence)
    assert "2024-03-01 to 2024-03-28" in result.html()


def test_one_players_export_opens_with_that_player_also_when_loaded(one_player):
    result, out = one_player
    bursty, tilt, *_ = result.answers.values()
    assert (bursty.question, tilt.question) == (f"Is {SCRIPT} bursty?", f"Does {SCRIPT} tilt after a loss?")
    assert bursty.verdict == "In when they play, yes; in their choice of opening, yes."
    assert f"{100 * result['winner_loser'].summary['win_change']:+.1f} percentage points" in tilt.evidence
    assert sum(name.startswith("bursts") for name in result.answers) == 1
    assert cd.Result.load(out).answers == result.answers


@pytest.mark.parametrize("study", ["one_player", "two_players"])
def test_a_name_is_never_markup_in_the_page(study, request):
    result, out = request.getfixturevalue(study)
    page, (explorer,) = (out / "report.html").read_text(), [s.widget() for s in result["tree"].sections if s.widget]
    assert html.escape(SCRIPT) in page
    assert "<script" not in page.replace(explorer, "")
    assert html.escape(SCRIPT) not in explorer


def test_names_are_text_in_figures(two_players):
    figures = [ElementTree.parse(path) for path in two_players[1].rglob("*.svg")]
    elements = [element for figure in figures for element in figure.iter()]
    assert {SCRIPT, FORMULA} <= {element.text for element in elements}
    assert not any(element.tag.endswith("script") for element in elements)


def test_names_are_never_formulas_in_csv_files(two_players):
    tables = [csv.reader(path.read_text().splitlines()) for path in two_players[1].rglob("*.csv")]
    cells = {cell for table in tables for row in table for cell in row}
    assert {SCRIPT, f"'{FORMULA}"} <= cells
    assert not any(cell.startswith("=") for cell in cells)
