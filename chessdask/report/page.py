"""A Result as HTML."""

import base64
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import jinja2
import pandas as pd

from chessdask.report.plots import Plot
from chessdask.report.result import Result
from chessdask.report.values import jsonable, readable


class _Column(NamedTuple):
    heading: str
    cells: list[str]
    is_numeric: bool


def render_page(result: Result) -> str:
    """The whole report."""
    return templates("chessdask.report").get_template("page.html").render(result=result)


def render_cell(result: Result) -> str:
    """The findings and contents, for a notebook. It draws no figures, so it is instant."""
    return templates("chessdask.report").get_template("cell.html").render(result=result)


@cache
def templates(package: str) -> jinja2.Environment:
    """The templates/ folder of a package, with every value escaped."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(readable=readable, image_url=_image_url, columns=_columns, facts=_facts)
    return environment


def _image_url(plot: Plot) -> str:
    # As an image, an SVG keeps its ids and styles to itself.
    return "data:image/svg+xml;base64," + base64.b64encode(plot.render()).decode()


def _columns(frame: pd.DataFrame) -> list[_Column]:
    return [
        _Column(str(name).replace("_", " "), [readable(cell) for cell in cells], pd.api.types.is_numeric_dtype(cells))
        for name, cells in frame.items()
    ]


def _facts(values: Mapping[str, Any]) -> dict[str, str]:
    """Settings or provenance as labelled text, without those that are empty."""
    stated = {key: value for key, value in jsonable(values).items() if value not in (None, "", [], {})}
    return {key.replace("_", " "): readable(value) for key, value in stated.items()}
