"""A saved Result, read back."""

import io
import json
from functools import partial
from typing import Any

import pandas as pd
import pyarrow.parquet as pq
from markupsafe import Markup

from chessdask.errors import ChessdaskError
from chessdask.report.folder import ARRAYS, FIGURES, SUMMARY, TABLES, Folder, Out
from chessdask.report.plots import Plot
from chessdask.report.result import Result
from chessdask.report.saving import STAMPS
from chessdask.report.sections import Answer, Section
from chessdask.report.stored import Arrays, LargeTable


def load(out: Out) -> Result:
    """See `Result.load`."""
    folder = Folder(out)
    record = folder.record()
    if record.result is None:
        raise ChessdaskError(f"{folder.location} holds no finished result.")
    if missing := set(record.files) - folder.files():
        raise ChessdaskError(f"The result in {folder.location} has lost {min(missing)}.")
    parts = [load(folder.subfolder(name).location) for name in record.parts]
    try:
        return _read_result(folder, record.result, record.files, parts)
    except (ValueError, KeyError, TypeError) as error:
        raise ChessdaskError(f"The result in {folder.location} is damaged: {error}") from error


def _read_result(folder: Folder, saved: dict[str, Any], files: list[str], parts: list[Result]) -> Result:
    summary = json.loads(folder.read(SUMMARY))
    has_arrays = any(name.startswith(ARRAYS) for name in files)
    result = Result(
        summary["analysis"],
        saved["title"],
        tables={name: _read_table(folder, f"{TABLES}/{name}.parquet", files) for name in saved["tables"]},
        sections=[_read_section(folder, section, saved["figure_formats"]) for section in saved["sections"]],
        stored_arrays=Arrays((folder.location / ARRAYS).url) if has_arrays else None,
        parts=parts,
        parameters=summary["parameters"],
        seed=summary["seed"],
        provenance=summary["dataset"],
        games_used=summary.get("games_used"),
        left_out=summary.get("left_out", {}),
        skipped=summary.get("skipped"),
    )
    result.summary = summary  # with the version that made it
    STAMPS[result] = saved["stamp"]
    return result


def _read_table(folder: Folder, name: str, files: list[str]) -> pd.DataFrame | LargeTable:
    if name in files:
        return pq.ParquetFile(io.BytesIO(folder.read(name))).read().to_pandas()
    return LargeTable((folder.location / name).url)


def _read_section(folder: Folder, saved: dict[str, Any], formats: list[str]) -> Section:
    plots = [Plot(plot["name"], plot["caption"], None, tuple(plot["size"])) for plot in saved["plots"]]
    for plot in plots:
        plot.rendered = {suffix: folder.read(f"{FIGURES}/{plot.name}.{suffix}") for suffix in formats}
    tables = {caption: pd.DataFrame(**table) for caption, table in saved["tables"].items()}
    widget = partial(Markup, saved["widget"]) if saved["widget"] else None
    answer = Answer(**saved["answer"]) if saved["answer"] else None
    return Section(saved["title"], saved["finding"], saved["notes"], plots, tables, saved["headline"], widget, answer)
