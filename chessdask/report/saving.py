"""A Result as files."""

import io
import json
import uuid
from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from chessdask.errors import ChessdaskError
from chessdask.report.folder import ARRAYS, FIGURES, PAGE, SUMMARY, TABLES, Files, Folder, Out, check_out
from chessdask.report.result import Result
from chessdask.report.sections import Section
from chessdask.report.stored import Stored, Tables
from chessdask.report.values import jsonable
from chessdask.spreadsheets import write_csv

FIGURE_FORMATS = ("svg", "pdf", "png")

# The stamp that each result last left in a folder or found there, by which a study knows that a part is in place.
STAMPS: WeakKeyDictionary[Result, str] = WeakKeyDictionary()


def save(result: Result, out: Out, page: bool, figure_formats: Sequence[str]) -> str:
    """See `Result.save`."""
    formats = {"svg", *([figure_formats] if isinstance(figure_formats, str) else figure_formats)}
    if unknown := formats.difference(FIGURE_FORMATS):
        raise ChessdaskError(f"Figures can be saved as {', '.join(FIGURE_FORMATS)}, not as {min(unknown)!r}.")
    part_names = [part.name for part in result.parts]
    check_out(out, part_names)
    folder = Folder(out)
    for part in result.parts:
        if not _is_in_place(part, folder.subfolder(part.name), formats):
            save(part, folder.subfolder(part.name).location, False, list(formats))
    files = _data_files(result) | _figure_files(result, formats)
    if page:
        files[PAGE] = result.html().encode()
    files[SUMMARY] = (json.dumps(jsonable(result.summary), indent=2, allow_nan=False) + "\n").encode()
    STAMPS[result] = uuid.uuid4().hex
    folder.replace(files, part_names, _description(result, formats))
    return str(folder.location)


def _is_in_place(part: Result, folder: Folder, formats: set[str]) -> bool:
    record = folder.record()
    saved = record.result
    is_same = saved and saved["stamp"] == STAMPS.get(part) and formats <= set(saved["figure_formats"])
    return bool(is_same) and folder.files().issuperset(record.files)


def _data_files(result: Result) -> Files:
    files = _copies(result.stored_arrays, ARRAYS) if result.stored_arrays else {}
    for name, table in Tables(result.tables).unopened.items():
        if isinstance(table, Stored):
            files |= _copies(table, f"{TABLES}/{name}.parquet")
        else:
            files[f"{TABLES}/{name}.parquet"], files[f"{TABLES}/{name}.csv"] = _parquet_and_csv(table)
    return files


def _copies(stored: Stored, name: str) -> Files:
    folder = stored.written()
    if not (files := folder.files()):
        raise ChessdaskError(f"The files of {name} are no longer in {folder}; run the analysis again.")
    # A worker that was killed may have left a half-written file, of ours or of zarr's.
    return {f"{name}/{file}": folder / file for file in files if not file.endswith((".draft", ".partial"))}


def _parquet_and_csv(frame: pd.DataFrame) -> tuple[bytes, bytes]:
    table = pa.Table.from_pandas(frame, preserve_index=any(frame.index.names), nthreads=1)
    parquet, csv = io.BytesIO(), io.BytesIO()
    pq.write_table(table, parquet)
    write_csv(table, csv)
    return parquet.getvalue(), csv.getvalue()


def _figure_files(result: Result, formats: set[str]) -> Files:
    plots = [plot for section in result.sections for plot in section.plots]
    return {f"{FIGURES}/{plot.name}.{suffix}": plot.render(suffix) for plot in plots for suffix in sorted(formats)}


def _description(result: Result, formats: set[str]) -> dict[str, Any]:
    """What `load` needs besides the files."""
    return {
        "stamp": STAMPS[result],
        "title": result.title,
        "tables": list(result.tables),
        "figure_formats": sorted(formats),
        "sections": [_describe_section(section) for section in result.sections],
    }


def _describe_section(section: Section) -> dict[str, Any]:
    plots = [{"name": plot.name, "caption": plot.caption, "size": plot.size} for plot in section.plots]
    tables = {caption: frame.to_dict("split", index=False) for caption, frame in section.tables.items()}
    widget = section.widget() if section.widget else None
    return jsonable({**vars(section), "plots": plots, "tables": tables, "widget": widget})
