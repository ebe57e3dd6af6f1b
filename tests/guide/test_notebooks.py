"""The notebooks are stored clean, and run from top to bottom."""

import re

import nbformat
import pytest
from nbclient import NotebookClient

from tests.guide.conftest import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
DEMO_LINE = re.compile(r'^games = cd\.synthetic_games\(.*\)  # or: (cd\.ingest\()"[^"]*"', re.MULTILINE)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def run(notebook, folder, one_player=False):
    """Execute it, and check that each cell that draws shows a picture and that none warns."""
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": str(folder)}}).execute()
    for cell in code_cells(notebook):
        if ".plot(" in cell.source and not (one_player and "several players" in cell.source):
            assert "image/svg+xml" in cell.outputs[-1].data, cell.source
        assert not [output.text for output in cell.outputs if "Warning" in output.get("text", "")]
    assert "stored" in code_cells(notebook)[0].outputs[-1].data["text/html"]


@each_notebook
def test_it_is_stored_without_outputs_and_one_line_chooses_the_games(path):
    cells = code_cells(nbformat.read(path, as_version=4))
    assert not any(cell.outputs or cell.execution_count for cell in cells)
    assert sum(len(DEMO_LINE.findall(cell.source)) for cell in cells) == 1


@each_notebook
def test_it_runs_on_demo_games(path, tmp_path):
    run(nbformat.read(path, as_version=4), tmp_path)


@pytest.mark.slow
@each_notebook
def test_it_runs_on_a_real_account_when_that_line_is_changed(path, shared, tmp_path):
    notebook, own_file = nbformat.read(path, as_version=4), shared / "data/players/lichess_Inamir.pgn.zst"
    first = code_cells(notebook)[0]
    first.source = DEMO_LINE.sub(rf'games = \1"{own_file}"', first.source)
    run(notebook, tmp_path, one_player=True)
