"""Python, NumPy and pandas values as JSON, and as text for a reader."""

import dataclasses
import datetime
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

_LONGEST_LIST = 12
_MOST_DECIMALS = 3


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


def readable_column(values: pd.Series) -> list[str]:
    """`readable`, but fractions all have the decimals that give the typical one three figures, so that they line up."""
    if not pd.api.types.is_float_dtype(values):
        return list(map(readable, values))
    numbers = jsonable(values)
    sizes = [abs(number) for number in numbers if number]
    if all(size.is_integer() for size in sizes):
        return list(map(readable, numbers))
    decimals = min(max(2 - math.floor(math.log10(np.median(sizes))), 0), _MOST_DECIMALS)
    return [_rounded(number, decimals) for number in numbers]


def _rounded(number: float | None, decimals: int) -> str:
    if number is None or abs(number) >= 1000:
        return readable(number)
    return f"{number:z,.{decimals}f}" if round(number, decimals) or not number else f"{number:.1g}"


def with_error(value: float, error: float) -> str:
    """Like "1.53 ± 0.04", with a third decimal if the error needs it."""
    decimals = 3 if error < 0.01 else 2
    return readable(None) if math.isnan(value) else f"{value:.{decimals}f} ± {max(error, 0.001):.{decimals}f}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """For findings: "1 game", "5,297 games", `counted(2, "ply", "plies")`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def numbered(san: str) -> str:
    """A line as players write it: "e4 e5 Nf3" becomes "1.e4 e5 2.Nf3"."""
    return " ".join(move if ply % 2 else f"{ply // 2 + 1}.{move}" for ply, move in enumerate(san.split()))
