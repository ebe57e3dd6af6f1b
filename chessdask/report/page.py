"""A Result as HTML."""

import base64
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import jinja2
import pandas as pd

from chessdask.report.plots import Plot
from chessdask.report.result import Result
from chessdask.report.values import counted, jsonable, readable, readable_column

_LONGEST_UNWRAPPED = 24  # characters in a table's cell
_MOST_YEARS_BY_DAY = 20
_FATES = {
    "stored": "stored",
    "duplicates": "dropped as duplicates",
    "filtered": "filtered out",
    "rejected": "rejected as unreadable",
}


class _Column(NamedTuple):
    heading: str
    cells: list[str]
    kind: str  # its class in the style sheet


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
    environment.filters.update(
        readable=readable,
        unbroken=_unbroken,
        image_url=_image_url,
        columns=_columns,
        facts=_facts,
        about_data=_about_data,
    )
    return environment


def _unbroken(text: str) -> str:
    """Keep a value on one line with its error."""
    return text.replace(" ± ", "\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}")


def _image_url(plot: Plot) -> str:
    # As an image, an SVG keeps its ids and styles to itself.
    return "data:image/svg+xml;base64," + base64.b64encode(plot.render()).decode()


def _columns(frame: pd.DataFrame) -> list[_Column]:
    return [_column(str(name), values) for name, values in frame.items()]


def _column(name: str, values: pd.Series) -> _Column:
    cells = readable_column(values)
    is_long = max(map(len, cells), default=0) > _LONGEST_UNWRAPPED
    kind = "number" if pd.api.types.is_numeric_dtype(values) else "prose" if is_long else "label"
    return _Column(name if " " in name else name.replace("_", " "), cells, kind)


def _about_data(provenance: Mapping[str, Any]) -> dict[str, Any]:
    """`Games.provenance` reworded for a reader. Other entries pass through."""
    rest = {key: value for key, value in provenance.items() if key != "synthetic"}
    about: dict[str, Any] = {"sources": [name.rpartition("/")[2] or name for name in rest.pop("sources", ())]}
    if counts := rest.pop("counts", None):
        fates = [f"{counts[key]:,} {fate}" for key, fate in _FATES.items() if counts[key]]
        about["games"] = f"{counts['read']:,} read: {', '.join(fates)}."
        if counts["flagged"]:
            about["games"] += (
                f" A defect, such as an illegal move or an impossible date, is flagged in "
                f"{counted(counts['flagged'], 'stored game')}; the info command says where."
            )
    if dates := rest.pop("dates", None):
        about["dates"] = _span(dates) + (", before the selection" if rest.get("selection") else "")
    if "selection" in rest:
        selection = dict(rest.pop("selection"))
        if "rating" in selection:
            low, high = selection["rating"]
            selection["rating"] = f"{low:g} to {high:g}"
        about["selection"] = selection or "all games"
    return about | rest


def _span(dates: Sequence[str]) -> str:
    """Only years for a long span, whose oldest games are often dated no better."""
    years = [date[:4] for date in dates]
    return " to ".join(dict.fromkeys(years if int(years[-1]) - int(years[0]) > _MOST_YEARS_BY_DAY else dates))


def _facts(values: Mapping[str, Any]) -> dict[str, str]:
    """Settings or provenance as labelled text, without those that are empty."""
    stated = {key: value for key, value in jsonable(values).items() if value not in (None, "", [], {})}
    return {
        key.replace("_", " "): f"{value:g}" if type(value) is float else readable(value)
        for key, value in stated.items()
    }
