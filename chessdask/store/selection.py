"""Which games to use: the options that users type, and the rows and parts that they match."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from datetime import date, datetime
from typing import Any

import numpy as np
import pyarrow as pa

from chessdask.columns import codes, numbers
from chessdask.errors import ChessdaskError
from chessdask.pgn.schema import PRECISIONS, SPEEDS
from chessdask.pgn.time_control import parse_time_control
from chessdask.store.identity import SIDES, Identities
from chessdask.store.name_lists import read_players

_NO_LIMIT = 32767


@dataclass(frozen=True)
class Selection:
    """Conditions that a game must all meet; None leaves one open. Times are milliseconds since 1970, in UTC."""

    since: int | None = None
    until: int | None = None  # the first instant that is left out
    speed: tuple[str, ...] | None = None
    time_control: tuple[str, ...] | None = None
    rating: tuple[float, float] | None = None  # both ends count
    title: tuple[str, ...] | None = None
    player: tuple[str, ...] | None = None
    exclude_players: tuple[str, ...] | None = None

    @classmethod
    def parse(cls, **options: Any) -> "Selection":
        """Read options as users give them; see `Games.select`."""
        if unknown := options.keys() - _PARSERS.keys():
            raise ChessdaskError(f"There is no option {unknown.pop()!r}. Games are selected by {', '.join(_PARSERS)}.")
        given = {name: value for name, value in options.items() if value is not None}
        selection = cls(**{name: _PARSERS[name](value) for name, value in given.items()})
        for name in given.keys() - {"exclude_players"}:
            if getattr(selection, name) == ():
                raise ChessdaskError(f"The {name.replace('_', ' ')} to select is empty.")
        return selection

    def __bool__(self) -> bool:
        return self != Selection()

    def __and__(self, other: "Selection") -> "Selection":
        merged = {}
        for name in (field.name for field in fields(self)):
            mine, theirs = getattr(self, name), getattr(other, name)
            if mine is None or theirs is None or mine == theirs:
                merged[name] = theirs if mine is None else mine
            elif name in _NARROWERS:
                merged[name] = _NARROWERS[name](mine, theirs)
            else:
                raise ChessdaskError(f"These games are already selected by {name}; select from the whole dataset.")
        return Selection(**merged)

    def without_players(self) -> "Selection":
        """The conditions on games alone, for analyses in which the others choose focal players."""
        return replace(self, rating=None, title=None, player=None, exclude_players=None)

    def describe(self) -> dict[str, Any]:
        """The conditions that are set, for summaries and manifests."""
        shown = {name: value for name, value in vars(self).items() if value is not None}
        for name, last_second in (("since", 0), ("until", 1000)):
            if name in shown:
                moment = str(np.datetime64(shown[name] - last_second, "ms").astype("M8[s]"))
                shown[name] = moment.removesuffix("T23:59:59" if last_second else "T00:00:00")
        return {name: list(value) if isinstance(value, tuple) else value for name, value in shown.items()}

    def __str__(self) -> str:
        def words(name: str, value: Any) -> str:
            if name == "rating":
                return f"{value[0]:g}-{value[1]:g}".removesuffix(str(_NO_LIMIT))
            if isinstance(value, list):
                return " or ".join(value) if len(value) <= 5 else f"({len(value):,} names)"
            return value

        return ", ".join(f"{name.replace('_', ' ')} {words(name, value)}" for name, value in self.describe().items())

    def why_none_of(self, count: int) -> str:
        """What to tell a user when none of that many games is selected."""
        hint = " Time controls are in seconds, like 180+2." if self.time_control else ""
        hint += " `chessdask players` lists names." if self.player else ""
        return f"None of the {count:,} games matches the selection: {self}.{hint}"

    def columns(self) -> set[str]:
        """The columns that `matches` reads."""
        return {column for name in self.describe() for column in _COLUMNS[name]}

    def may_match(self, first_time: int | None, last_time: int | None) -> bool:
        """Whether games that start in this span, which is None if none has a date, could be selected."""
        if first_time is None or last_time is None:
            return self.since is None and self.until is None
        return (self.since is None or last_time >= self.since) and (self.until is None or first_time < self.until)

    def matches(self, games: pa.Table, identities: Identities) -> np.ndarray:
        """Which rows are selected. A partial date must lie wholly between `since` and `until`."""
        chosen = np.ones(len(games), bool)
        if self.since is not None:
            chosen &= numbers(games["time"].is_valid()) & (numbers(games["time"]) >= self.since)
        if self.until is not None:
            chosen &= numbers(games["time"].is_valid()) & (period_ends(games) <= self.until)
        if self.speed is not None:
            chosen &= codes(games["speed"], self.speed) >= 0
        if self.time_control is not None:
            chosen &= _has_time_control(games, self.time_control)
        if self.rating is not None:
            white, black = (numbers(games[f"{side}_rating"]).astype(np.float32) for side in SIDES)
            mean = (white + black) // 2  # rounded down, or 1799.5 would fall between 0-1799 and 1800-
            chosen &= (white > 0) & (black > 0) & (self.rating[0] <= mean) & (mean <= self.rating[1])
        if self.title is not None:
            chosen &= (codes(games["white_title"], self.title) >= 0) | (codes(games["black_title"], self.title) >= 0)
        if self.player is not None:
            chosen &= _involves(games, identities.named(self.player))
        if self.exclude_players is not None:
            chosen &= ~_involves(games, identities.named(self.exclude_players))
        return chosen


def period_ends(games: pa.Table) -> np.ndarray:
    """The first instant after the year, month, day or second that each game's `time` stands for."""
    starts, precisions = numbers(games["time"]), codes(games["time_precision"], PRECISIONS)
    ends = starts + 1000
    for code, unit in enumerate("YMD"):  # as PRECISIONS begins
        rows = np.flatnonzero(precisions == code)
        ends[rows] = (starts[rows].view("M8[ms]").astype(f"M8[{unit}]") + 1).astype("M8[ms]").view(np.int64)
    return ends


def _involves(games: pa.Table, ids: np.ndarray) -> np.ndarray:
    return np.isin(numbers(games["white_id"]), ids) | np.isin(numbers(games["black_id"]), ids)


def _has_time_control(games: pa.Table, wanted: tuple[str, ...]) -> np.ndarray:
    chosen = codes(games["time_control"], wanted) >= 0
    base, increment = (numbers(games[name], missing=-1) for name in ("base_seconds", "increment_seconds"))
    for control in map(parse_time_control, wanted):
        if control.base_seconds is not None:
            chosen |= (base == control.base_seconds) & (increment == control.increment_seconds)
    return chosen


def _period(value: Any) -> np.datetime64:
    """The year, month, day or moment that a user named."""
    if isinstance(value, datetime):
        offset = value.utcoffset()
        return np.datetime64(value.replace(tzinfo=None) - offset if offset is not None else value, "s")
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    if match := re.fullmatch(r"(\d{4})(?:[-./](\d\d?)(?:[-./](\d\d?)(?:[T ](\d\d:\d\d(?::\d\d)?)Z?)?)?)?", text):
        day = "-".join(part.zfill(2) for part in match.groups()[:3] if part)
        try:
            return np.datetime64(f"{day}T{match[4]}" if match[4] else day)
        except ValueError:
            pass
    raise ChessdaskError(f"{text!r} is not a date. Write it like 2025, 2025-05 or 2025-05-31.")


def _milliseconds(moment: np.datetime64) -> int:
    return int(moment.astype("M8[ms]").astype(np.int64))


def _words(value: str | Iterable[str]) -> list[str]:
    items = [value] if isinstance(value, str | int) else value
    return sorted({word.strip() for item in items for word in str(item).split(",")} - {""})


def _speeds(value: str | Iterable[str]) -> tuple[str, ...]:
    speeds = tuple(word.lower() for word in _words(value))
    if unknown := set(speeds) - set(SPEEDS):
        raise ChessdaskError(f"There is no speed {unknown.pop()!r}. The speeds are {', '.join(SPEEDS)}.")
    return speeds


def _time_controls(value: str | Iterable[str]) -> tuple[str, ...]:
    def spelled_one_way(text: str) -> str:
        _, base, increment = parse_time_control(text)
        return text if base is None else f"{base}+{increment}"

    return tuple(map(spelled_one_way, _words(value)))


def _rating_band(value: Any) -> tuple[float, float]:
    ends = re.split(r"\s*(?:[-+\N{EN DASH}]|\.\.)\s*", value.strip()) if isinstance(value, str) else value
    try:
        low, high = (float(end or limit) for end, limit in zip(ends, (0, _NO_LIMIT), strict=True))
    except (TypeError, ValueError):
        raise ChessdaskError(f"{value!r} is not a rating band. Write it like 1700-1900, 2200- or -1200.") from None
    if not low <= high:
        raise ChessdaskError(f"The rating band {value!r} ends below its start.")
    return low, high


def _names(value: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({name.strip() for name in ([value] if isinstance(value, str) else value)} - {""}))


def _names_or_file(value: str | os.PathLike[str] | Iterable[str]) -> tuple[str, ...]:
    if isinstance(value, str | os.PathLike):
        return _names(read_players(value))
    return _names(value)


def _common(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(word for word in first if word in second)


_PARSERS: dict[str, Callable[[Any], Any]] = {
    "since": lambda value: _milliseconds(_period(value)),
    "until": lambda value: _milliseconds(_period(value) + 1),
    "speed": _speeds,
    "time_control": _time_controls,
    "rating": _rating_band,
    "title": lambda value: tuple(word.upper() for word in _words(value)),
    "player": _names,
    "exclude_players": _names_or_file,
}
_NARROWERS: dict[str, Callable[[Any, Any], Any]] = {
    "since": max,
    "until": min,
    "speed": _common,
    "time_control": _common,
    "rating": lambda first, second: (max(first[0], second[0]), min(first[1], second[1])),
    "exclude_players": lambda first, second: _names(first + second),
}
_COLUMNS = {
    "since": ("time",),
    "until": ("time", "time_precision"),
    "speed": ("speed",),
    "time_control": ("time_control", "base_seconds", "increment_seconds"),
    "rating": ("white_rating", "black_rating"),
    "title": ("white_title", "black_title"),
    "player": ("white_id", "black_id"),
    "exclude_players": ("white_id", "black_id"),
}
