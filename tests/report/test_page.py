import shutil

import chess
import pytest

import chessdask as cd
from chessdask.report import Result
from tests.report.examples import AWKWARD, example

PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a result's page on a phone, alone in its folder. It must load nothing else and raise no error."""
    page, problems, file = browser.new_page(viewport=PHONE, offline=True), [], tmp_path / "report.html"
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: request.url.startswith(("data:", file.as_uri())) or problems.append(request.url))

    def open_page(result):
        file.write_text(result.html(), encoding="utf-8")
        page.goto(file.as_uri())
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        return page

    yield open_page
    page.close()
    assert not problems


def test_a_study_opens_with_findings_then_data_and_says_why_it_skipped(visit):
    parts = [example(), Result("second", "The second analysis", skipped="No player has 200 games.")]
    page = visit(Result("study", "Study", parts=parts, provenance={"synthetic": True}))
    assert page.locator("h2").all_inner_texts() == ["Findings", "The data", "The first analysis"]
    assert "Synthetic games" in page.inner_text("header")
    assert "No player has 200 games." in page.inner_text("#findings")
    assert "no full date" in page.inner_text("#data")
    assert "A finding on games." in page.inner_text(page.get_attribute("#findings a", "href"))


def test_the_data_is_accounted_for_in_words():
    counts = {"read": 1200, "stored": 1190, "duplicates": 10, "filtered": 0, "rejected": 0, "flagged": 1}
    provenance = {"counts": counts, "selection": {"rating": [1700, 1900]}, "sources": list(map(str, range(100)))}
    page = example(provenance=provenance).html()
    for words in ("1,200 read: 1,190 stored, 10 dropped as duplicates.", "in 1 stored game", "1700 to 1900", "88 more"):
        assert words in page


def test_users_text_is_shown_and_never_run(visit):
    result = example(label=AWKWARD)
    page = visit(result)
    assert page.locator("img").count() == 1
    assert AWKWARD in page.text_content(".finding")
    assert "Synthetic" not in page.inner_text("body")
    assert "<img" not in result._repr_html_()


def test_the_tree_unfolds_and_the_board_follows(visit, small_games):
    page = visit(cd.tree(small_games, 12))
    assert page.locator(".men use").count() == 32
    folded = page.locator(".lines > details:not([open], .leaf)").first.element_handle()
    reply = folded.query_selector("details > summary:not(:scope > summary)")
    assert not reply.is_visible()
    folded.query_selector("summary").click()
    reply.click()

    board = chess.Board()
    for move in page.inner_text(".position b").split():
        board.push_san(move.rpartition(".")[2])
    assert board.ply() == 2
    drawn = page.eval_on_selector_all(
        ".men use", "men => men.map(m => [m.href.baseVal, m.x.baseVal.value, m.y.baseVal.value])"
    )
    assert {chess.square(x // 45, 7 - y // 45): name for name, x, y in drawn} == {
        square: f"#{chess.COLOR_NAMES[piece.color]}-{chess.piece_name(piece.piece_type)}"
        for square, piece in board.piece_map().items()
    }
    assert page.evaluate("[...document.querySelectorAll('.men use')].every(man => man.getBBox().width > 0)")
