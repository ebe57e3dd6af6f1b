"""What a check hands back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import pandas as pd

from chessdask.analyses.winner_loser.fits import Fit
from chessdask.errors import NotEnoughDataError
from chessdask.report import Section

Value = TypeVar("Value")


@dataclass(frozen=True)
class Checked:
    section: Section
    tables: dict[str, pd.DataFrame]
    summary: Any


def on_each(check: Callable[[Fit], Value], fits: list[Fit]) -> tuple[list[tuple[int, Fit, Value]], list[str]]:
    """Each fit that can be checked, with its number and the outcome; and a note on each that cannot. One must be."""
    done, notes = [], []
    for number, fit in enumerate(fits, 1):
        try:
            done.append((number, fit, check(fit)))
        except NotEnoughDataError as error:
            notes.append(f"Not checked in {fit.sample.name}. {error}")
    if not done:
        raise NotEnoughDataError(notes[0])
    return done, notes


def labelled(rows: pd.DataFrame, labels: dict[str, str]) -> pd.DataFrame:
    """The rows, behind columns that say which fit they belong to."""
    return rows.assign(**labels)[[*labels, *rows.columns]]
