"""One question of a report, and its answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd
from markupsafe import Markup

from chessdask.report.plots import Plot


class Answer(NamedTuple):
    """A finding for a reader who knows none of the methods, and so without symbols.

    verdict:  a few words, such as "Yes, slightly."
    evidence: the number behind it, with its uncertainty and its null.
    player:   whom it is about, if one player. Such answers come first.
    """

    question: str
    verdict: str
    evidence: str
    player: str | None = None

    def __str__(self) -> str:
        question = self.question if self.question.endswith("?") else f"{self.question}:"
        return " ".join(filter(None, (question, self.verdict, self.evidence)))


@dataclass
class Section:
    """All text is plain text, and is escaped on the page.

    finding:  one to three plain sentences: the answer, with its uncertainty and its null, or why there is none.
    notes:    paragraphs on method and limits, shown under the figures.
    tables:   a caption for each table of a few rows. Name the columns for a reader; numbers are rounded for you.
    headline: whether the finding is among those that open the page.
    widget:   a function that renders HTML, by a template that escapes its values.
    answer:   stands for a headline finding at the top of the page. A study opens with its analyses' answers alone.
    """

    title: str
    finding: str
    notes: Sequence[str] = ()
    plots: Sequence[Plot] = ()
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    headline: bool = True
    widget: Callable[[], Markup] | None = None
    answer: Answer | None = None
