"""The pieces from which a growth result is put together."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from chessdask.report import Section


@dataclass(frozen=True)
class Chapter:
    """One section of the report, with the summary's fields and the tables that stand behind it."""

    section: Section
    summary: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
