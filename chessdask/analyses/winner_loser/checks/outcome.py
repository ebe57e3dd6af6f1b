"""What a check hands back."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from chessdask.report import Section


@dataclass(frozen=True)
class Checked:
    section: Section
    tables: dict[str, pd.DataFrame]
    summary: Any


def labelled(rows: pd.DataFrame, labels: dict[str, str]) -> pd.DataFrame:
    """The rows, behind columns that say which fit they belong to."""
    return rows.assign(**labels)[[*labels, *rows.columns]]
