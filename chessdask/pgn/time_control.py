"""What a TimeControl tag says."""

import re
from bisect import bisect_right
from functools import lru_cache
from typing import NamedTuple

from chessdask.pgn.schema import SPEEDS

_SPEED_LIMITS = (30, 180, 480, 1500, 21600)  # Lichess's, on base seconds + 40 x increment
_SECONDS = re.compile(r"(\d{1,8})(?:\.\d+)?(?: ?\+ ?(\d{1,6})(?:\.\d+)?)?", re.ASCII)
_MINUTES = re.compile(r"(\d{1,4}) ?\| ?(\d{1,4})", re.ASCII)  # chess.com until 2016
_PERIODS = re.compile(r"(\d{1,3})/(\d{1,8})(?:\+(\d{1,6}))?(?::[\d/+:]+)?", re.ASCII)


class TimeControl(NamedTuple):
    speed: str | None = None
    base_seconds: int | None = None
    increment_seconds: int | None = None


@lru_cache(maxsize=4096)
def parse_time_control(text: str) -> TimeControl:
    """Read `180+2`, `180`, `5|5`, `40/7200:3600` or `1/86400`. Anything else has no speed."""
    if text in ("0", "0+0"):  # how some programs say that there was no clock
        return TimeControl()
    if match := _SECONDS.fullmatch(text):
        base, increment = int(match[1]), int(match[2] or 0)
    elif match := _MINUTES.fullmatch(text):
        base, increment = 60 * int(match[1]), int(match[2])
    elif match := _PERIODS.fullmatch(text):
        # The clock is refilled along the way, so the game has a speed but no one base time.
        seconds_for_40_moves = 40 * int(match[2]) // max(1, int(match[1])) + 40 * int(match[3] or 0)
        return TimeControl(_speed(seconds_for_40_moves))
    else:
        return TimeControl()
    return TimeControl(_speed(base + 40 * increment), base, increment)


def _speed(seconds: int) -> str:
    return SPEEDS[bisect_right(_SPEED_LIMITS, seconds)]
