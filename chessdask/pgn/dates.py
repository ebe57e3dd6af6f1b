"""When a game was played, to the precision that its tags give."""

import re
from contextlib import suppress
from datetime import date
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from chessdask.columns import numbers
from chessdask.pgn.schema import DAY as DAY_MS
from chessdask.pgn.schema import PRECISIONS, Flag
from chessdask.pgn.tags import Tag, Tags

DATE_ORDERS = ("dmy", "mdy", "unknown")
NO_DATE, YEAR, MONTH, DAY, SECOND = range(5)  # one more than the place in PRECISIONS
_EPOCH = date(1970, 1, 1).toordinal()
_PART = r"(\d\d?|\?\??)"
_YEAR_FIRST = re.compile(rf"(\d{{4}})(?:[-./] ?{_PART}(?:[-./] ?{_PART})?)?\.?", re.ASCII)
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)", re.ASCII)
_YEAR_LAST = re.compile(rf"(?:{_PART}[-./] ?)?{_PART}[-./] ?(\d{{4}})", re.ASCII)
_NO_YEAR = re.compile(r"[-./?0 ]*|[\d?]{0,3}\?.*")
_TIME_OF_DAY = (
    r"^(?P<h>[01]?\d|2[0-3]):(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d))?(?:\.\d+)? ?"
    r"(?:[A-Z]{3,4}|Z|(?:GMT|UTC)?[-+]\d\d?(?::?\d\d)?)?$"
)
_OFFSET = re.compile(r"([-+])(\d\d?):?(\d\d)?$")
_ZONE_HOURS = {"PST": -8, "PDT": -7, "EST": -5, "EDT": -4, "CET": 1, "CEST": 2}


@lru_cache(maxsize=1 << 16)
def parse_date(text: str | None, order: str | None) -> tuple[int, int, int]:
    """The first instant of a date in milliseconds since 1970, its precision, and its flags."""
    if text is None:
        return 0, NO_DATE, 0
    if match := _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text):
        return _sound_part(*map(_number, match.groups()))
    if not (match := _YEAR_LAST.fullmatch(text)):
        return 0, NO_DATE, 0 if _NO_YEAR.fullmatch(text) else Flag.IMPOSSIBLE_DATE
    first, second, year = map(_number, match.groups())
    if match[1] is None:
        return _sound_part(year, second, 0)
    if order not in ("dmy", "mdy"):
        order = _evident_order(first, second)
    if order is None:
        return *_sound_part(year, 0, 0)[:2], Flag.AMBIGUOUS_DATE
    return _sound_part(year, second, first) if order == "dmy" else _sound_part(year, first, second)


def _evident_order(first: int, second: int) -> str | None:
    """Which of a date's numbers must be the day: one past 12, or one left out (0). None if either could be."""
    if first == second or not 1 <= first <= 12:
        return "dmy"
    return None if 1 <= second <= 12 else "mdy"


def _number(digits: str | None) -> int:
    return int(digits) if digits and digits.isdigit() else 0


def _sound_part(year: int, month: int, day: int) -> tuple[int, int, int]:
    """As much of a date as is both given (0 is not) and possible."""
    given = NO_DATE if not year else YEAR if not month else MONTH if not day else DAY
    for precision in range(given, NO_DATE, -1):
        with suppress(ValueError):
            start = date(year, month if precision > YEAR else 1, day if precision > MONTH else 1)
            if 1000 <= year <= 2200:
                return (start.toordinal() - _EPOCH) * DAY_MS, precision, Flag.IMPOSSIBLE_DATE * (precision < given)
    return 0, NO_DATE, Flag.IMPOSSIBLE_DATE * (given > NO_DATE)


def _dates(tag: Tag, order: str | None) -> np.ndarray:
    """Rows of every game's start, precision and flags."""
    return tag.spread(np.array([parse_date(text, order) for text in tag.values.to_pylist()], np.int64)).T


def _times_of_day(tag: Tag) -> np.ndarray:
    """Milliseconds since midnight, or -1."""
    if tag.is_absent:
        return np.full(len(tag.index), -1)
    parts = pc.extract_regex(tag.values, _TIME_OF_DAY)
    hours, minutes, seconds = (numbers(pc.ascii_lpad(part, 1, "0").cast(pa.int64())) for part in parts.flatten())
    return tag.spread(np.where(numbers(parts.is_valid()), 1000 * (3600 * hours + 60 * minutes + seconds), -1))


def _zone_offsets(tag: Tag) -> np.ndarray:
    """The milliseconds by which each time of day says that it is ahead of UTC."""
    zones = pc.replace_substring_regex(tag.values, r"^[\d:. ]*", "").fill_null("").dictionary_encode()
    offsets = np.array([_zone_offset(zone) for zone in zones.dictionary.to_pylist()])
    return tag.spread(offsets[numbers(zones.indices)])


def _zone_offset(zone: str) -> int:
    if match := _OFFSET.search(zone):
        return 60_000 * (60 * int(match[2]) + _number(match[3])) * (-1 if match[1] == "-" else 1)
    return 3_600_000 * _ZONE_HOURS.get(zone, 0)


def time_columns(tags: Tags, order: str | None) -> tuple[dict[str, pa.Array], np.ndarray]:
    """The columns time, time_precision and end_time, and each game's flags. UTC tags win; no zone means UTC."""
    local_date, utc_date = tags["Date"], tags["UTCDate"]
    local, utc = _dates(local_date, order), _dates(utc_date, order)
    day, precision, _ = np.where((utc[1] >= local[1]) & (utc[1] > NO_DATE), utc, local)
    for name, tag, (start, given, flags) in (("Date", local_date, local), ("UTCDate", utc_date, utc)):
        tags.keep(name, tag, (flags != 0) | ((given > NO_DATE) & (start != day)))

    time_of_day, offset = np.full(len(day), -1), np.zeros(len(day), np.int64)
    for name in ("UTCTime", "StartTime", "Time"):
        if not (tag := tags[name]).is_absent:
            times = np.where(precision == DAY, _times_of_day(tag), -1)
            is_first = (time_of_day < 0) & (times >= 0)
            time_of_day, offset = np.where(is_first, times, time_of_day), np.where(is_first, _zone_offsets(tag), offset)
            tags.keep(name, tag, ((times < 0) | (times != time_of_day)) & ~tag.matches(r"^[?:]*$"))
    time = day + time_of_day.clip(min=0) - offset
    precision = np.where(time_of_day >= 0, SECOND, precision)

    timestamp = pa.timestamp("ms", "UTC")
    end, has_end = _end_times(tags, order, time, precision)
    columns = {
        "time": pa.array(time, timestamp, mask=precision == NO_DATE),
        "time_precision": Tag(pa.array([None, *PRECISIONS]), precision).column(),
        "end_time": pa.array(end, timestamp, mask=~has_end),
    }
    return columns, local[2] | utc[2]


def _end_times(
    tags: Tags, order: str | None, start: np.ndarray, precision: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    date_tag, time_tag = tags["EndDate"], tags["EndTime"]
    if date_tag.is_absent and time_tag.is_absent:
        return start, np.zeros(len(start), bool)
    (day, day_precision, _), time_of_day = _dates(date_tag, order), _times_of_day(time_tag)
    end = np.where(day_precision == DAY, day, start - start % DAY_MS) + time_of_day - _zone_offsets(time_tag)
    # With no date of its own, the end is within a day of a known start, though perhaps past midnight.
    end = np.where((day_precision < DAY) & (precision == SECOND), start + (end - start) % DAY_MS, end)
    # Old chess.com archives repeat the start as the end.
    is_sound = (time_of_day >= 0) & (precision >= DAY) & (end > start)
    tags.keep("EndDate", date_tag, ~is_sound)
    tags.keep("EndTime", time_tag, ~is_sound)
    return end, is_sound
