"""Python, NumPy and pandas values as JSON, and as text for a reader."""

import dataclasses
import datetime
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

_LONGEST_LIST = 12


def jsonable(value: Any) -> Any:
    """The value in JSON's own types. NaN and infinities, which JSON lacks, become None."""
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, np.ndarray | np.generic | pd.Series):
        return jsonable(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str | int):
        return value
    if dataclasses.is_dataclass(value):
        return {field.name: jsonable(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if hasattr(value, "_asdict"):
        return jsonable(value._asdict())
    if isinstance(value, Mapping):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range | set | frozenset):
        return [jsonable(item) for item in (sorted(value) if isinstance(value, set | frozenset) else value)]
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


def readable(value: Any) -> str:
    """Whole numbers with thousands marked, others to three figures, and a dash for what is missing."""
    value = jsonable(value)
    if value is None:
        return "\N{EN DASH}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float) and abs(value) < 100 and not value.is_integer():
        return f"{value:#.3g}".rstrip(".")
    if isinstance(value, int | float):
        return f"{round(value):,}"
    if isinstance(value, dict):
        return "; ".join(f"{key.replace('_', ' ')}: {readable(item)}" for key, item in value.items())
    if isinstance(value, list):
        rest = f" and {len(value) - _LONGEST_LIST:,} more" if len(value) > _LONGEST_LIST else ""
        return ", ".join(map(readable, value[:_LONGEST_LIST])) + rest
    return value


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """For findings: "1 game", "5,297 games", `counted(2, "ply", "plies")`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
