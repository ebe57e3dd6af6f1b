"""One question of a report, and its answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd
from markupsafe import Markup

from chessdask.report.plots import Plot


@dataclass
class Section:
    """All text is plain text, and is escaped on the page.

    finding:  one to three plain sentences: the answer, with its uncertainty and its null, or why there is none.
    notes:    paragraphs on method and limits, shown under the figures.
    tables:   a caption for each table of a few rows. Name the columns for a reader; numbers are rounded for you.
    headline: whether the finding is among those that open the page.
    widget:   a function that renders HTML, by a template that escapes its values.
    """

    title: str
    finding: str
    notes: Sequence[str] = ()
    plots: Sequence[Plot] = ()
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    headline: bool = True
    widget: Callable[[], Markup] | None = None
