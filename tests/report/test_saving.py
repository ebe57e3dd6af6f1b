import gc
import io
import json
import subprocess
import sys
from pathlib import Path

import fsspec
import pandas as pd
import pyarrow as pa
import pytest
import zarr

import chessdask as cd
from chessdask.engine.scratch import Scratch
from chessdask.report import Arrays, LargeTable, Result, check_out
from chessdask.report.folder import RECORD
from chessdask.spreadsheets import write_csv
from tests.report.examples import example


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file() and path.name != RECORD}


def files_of(name, prefix=""):
    names = [
        "summary.json",
        f"figures/{name}_curve.svg",
        f"tables/{name}_players.csv",
        f"tables/{name}_players.parquet",
    ]
    return {prefix + file for file in names}


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def with_stored_data(parts=2):
    scratch = Scratch()
    Path(scratch.url, "rows").mkdir()
    for part in range(parts):
        pd.DataFrame({"k": [part]}).to_parquet(f"{scratch.url}/rows/{part}.parquet")
    zarr.open_group(f"{scratch.url}/series").create_array("x", shape=3, dtype="i4")[:] = [1, 2, 3]
    tables = {"rows": LargeTable(f"{scratch.url}/rows", scratch)}
    return example(tables=tables, stored_arrays=Arrays(f"{scratch.url}/series", scratch))


def test_the_summary_is_strict_json_and_says_what_made_it(tmp_path):
    result = example()
    result.save(tmp_path)
    assert files_in(tmp_path) == {"report.html", *files_of("first")}
    summary = json.loads((tmp_path / "summary.json").read_text(), parse_constant=pytest.fail)
    assert summary == result.summary
    assert summary == {
        "hurst": None,
        "counts": [0, 1],
        "games_used": 12_347,
        "left_out": {"no full date": 5},
        "analysis": "first",
        "version": cd.__version__,
        "parameters": {"depth": 4},
        "seed": 7,
        "dataset": {"sources": ["games"], "synthetic": False},
    }


def test_csv_defuses_formulas_and_nothing_else():
    text = ["=1+1", "+A1", "-2+3", "@x", " =1", "\tx", "1-0", "-", "a=b", None]
    file = io.BytesIO()
    write_csv(pa.table({"=name": pa.array(text).dictionary_encode(), "n": [-1] * 10, "list": [["=a", "b"]] * 10}), file)
    read = pd.read_csv(io.BytesIO(file.getvalue()), keep_default_na=False)
    assert read["'=name"].tolist() == [f"'{cell}" for cell in text[:6]] + ["1-0", "-", "a=b", ""]
    assert read.iloc[0, 1:].tolist() == [-1, "'=a b"]


def test_a_second_result_replaces_the_first_and_spares_other_files(tmp_path):
    put(tmp_path / "dataset/manifest.json")
    with_stored_data().save(tmp_path, figure_formats=["pdf", "png"])
    assert (tmp_path / "figures/first_curve.pdf").read_bytes().startswith(b"%PDF")
    put(tmp_path / "figures/mine.svg")
    example("second").save(tmp_path)
    assert files_in(tmp_path) == {"report.html", "dataset/manifest.json", "figures/mine.svg", *files_of("second")}
    assert not (tmp_path / "arrays.zarr").exists()


@pytest.mark.parametrize("name", ["report.html", "summary.json", "tables/x.csv", "figures", "first/summary.json"])
def test_someone_elses_files_are_refused_before_anything_is_written(tmp_path, name):
    put(tmp_path / name)
    for attempt in (lambda: check_out(tmp_path, ["first"]), lambda: Result("s", "S", parts=[example()]).save(tmp_path)):
        with pytest.raises(cd.ChessdaskError, match=f"{name} was not written by chessdask"):
            attempt()
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_a_file_added_later_is_not_overwritten(tmp_path):
    example().save(tmp_path)
    put(tmp_path / "figures/second_curve.svg")
    with pytest.raises(cd.ChessdaskError, match="second_curve"):
        example("second").save(tmp_path)
    assert Result.load(tmp_path).name == "first"


def test_a_linked_folder_is_checked_too(tmp_path):
    put(tmp_path / "paper/first_curve.svg")
    (tmp_path / "figures").symlink_to(tmp_path / "paper")
    with pytest.raises(cd.ChessdaskError, match="not written by chessdask"):
        example().save(tmp_path)


def test_a_file_is_no_folder(tmp_path):
    put(tmp_path / "file")
    with pytest.raises(cd.ChessdaskError, match="is a file"):
        check_out(tmp_path / "file/out")


def test_stored_data_outlives_its_result_once_opened():
    rows, arrays = with_stored_data().tables["rows"], with_stored_data().arrays
    gc.collect()
    assert rows.compute().k.tolist() == [0, 1]
    assert arrays["x"][:].tolist() == [1, 2, 3]


@pytest.mark.parametrize("remote", [False, True])
def test_a_loaded_result_can_be_saved_in_place_or_elsewhere(tmp_path, remote):
    first, second = (f"{'memory://' if remote else ''}{tmp_path}/{name}" for name in ("first", "second"))
    with_stored_data(parts=3).save(first)
    result = with_stored_data()
    result.save(first)
    Result.load(first).save(first)
    Result.load(first).save(second)
    loaded = Result.load(second)
    assert (loaded.summary, loaded.html()) == (result.summary, result.html())
    assert loaded.tables["rows"].compute().k.tolist() == [0, 1]
    assert loaded.arrays["x"][:].tolist() == [1, 2, 3]
    if remote:
        fsspec.filesystem("memory").rm(str(tmp_path), recursive=True)


def test_a_study_keeps_parts_that_are_in_place_and_clears_those_that_are_gone(tmp_path):
    Result("study", "Study", parts=[example(), example("second"), example("third")]).save(tmp_path)
    written = (tmp_path / "first/summary.json").stat().st_ino
    study = Result("study", "Study", parts=[Result.load(tmp_path / "first"), Result("second", "2", skipped="Too few.")])
    study.save(tmp_path)
    assert files_in(tmp_path) == {"report.html", "summary.json", "second/summary.json", *files_of("first", "first/")}
    assert (tmp_path / "first/summary.json").stat().st_ino == written
    assert Result.load(tmp_path)["second"].skipped == "Too few."
    pd.testing.assert_frame_equal(study["first"].tables["first_players"], example().tables["first_players"])


def test_a_result_that_lost_a_file_is_not_loaded(tmp_path):
    example().save(tmp_path)
    (tmp_path / "tables/first_players.csv").unlink()
    with pytest.raises(cd.ChessdaskError, match="lost tables/first_players"):
        Result.load(tmp_path)


KILLED_SAVES = """
import itertools, os, pathlib, shutil, sys
from tests.report.examples import example

result, rename = example("second", sections=[]), pathlib.Path.replace
for step in range(6):
    out = shutil.copytree(f"{sys.argv[1]}/first", f"{sys.argv[1]}/{step}")
    if os.fork() == 0:
        steps = itertools.count()
        pathlib.Path.replace = lambda *paths: os._exit(9) if next(steps) == step else rename(*paths)
        result.save(out)
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.wait()[1]) == 9
"""


def test_a_save_killed_at_any_step_is_never_taken_for_finished_and_leaves_nothing_behind(tmp_path):
    example().save(tmp_path / "first")
    subprocess.run([sys.executable, "-c", KILLED_SAVES, tmp_path], check=True, cwd=Path(__file__).parents[2])
    assert Result.load(tmp_path / "0").name == "first"
    for step in range(1, 6):
        with pytest.raises(cd.ChessdaskError, match="no finished result"):
            Result.load(tmp_path / str(step))
    third = example("third")
    for step in range(6):
        third.save(tmp_path / str(step))
        assert files_in(tmp_path / str(step)) == {"report.html", *files_of("third")}
