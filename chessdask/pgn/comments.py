"""The clocks and evaluations inside comments."""

import numpy as np

from chessdask.jit import hot_step, step
from chessdask.pgn.bits import at, bits_below, char, load_word
from chessdask.pgn.readings import MATE, MAX_MATE_DISTANCE, MISSING
from chessdask.pgn.searching import find, skip_blanks

LICHESS_CLOCK_BYTES = len("{ [%clk 0:03:00] }")
_MAX_DIGITS = 9


def _word(text: bytes) -> int:
    return int.from_bytes(text, "little", signed=True)


_OPENING, _CLOSING = _word(b"{ [%clk "), _word(b" }")
_ZERO_CLOCK, _DIGIT_LANES = _word(b"0:00:00]"), _word(b"\x0f\0\x0f\x0f\0\x0f\x0f\0")
_CLK, _CLKC, _EVAL = _word(b"[%clk"), _word(b"[%clkc"), _word(b"[%eval")


@hot_step
def lichess_clock(text: np.ndarray, brace: int) -> int:
    """The milliseconds in a comment shaped exactly like `{ [%clk 0:03:00] }`, else MISSING.

    That shape is two thirds of a dump, so it is matched as three words. `read_commands` would give the same.
    """
    digits = load_word(text, brace + 8) ^ _ZERO_CLOCK
    mismatch = (load_word(text, brace) ^ _OPENING) | (load_word(text, brace + 16) ^ _CLOSING) & 0xFFFF
    over_nine = (digits & _DIGIT_LANES) + (_DIGIT_LANES & 0x0606060606060606) & ~_DIGIT_LANES
    if mismatch | digits & ~_DIGIT_LANES | over_nine:
        return MISSING
    pairs = 10 * digits + (digits >> 8)  # each byte now holds the two-digit number that starts there
    return 1000 * (3600 * (digits & 15) + 60 * (pairs >> 16 & 255) + (pairs >> 40 & 255))


@step(_nrt=False)
def read_commands(text: np.ndarray, index: int, stop: int) -> tuple[int, int]:
    """The first clock, in milliseconds, and the first evaluation in `text[index:stop]`; each may be MISSING."""
    clock = evaluation = MISSING
    index = find(text, index, stop, char("["))
    while index < stop:
        name = load_word(text, index)
        if name & bits_below(48) == _EVAL and evaluation == MISSING:
            evaluation = _read_evaluation(text, skip_blanks(text, index + 6, stop))
        elif name & bits_below(48) == _CLKC and clock == MISSING:
            centiseconds, _ = _read_digits(text, skip_blanks(text, index + 6, stop))
            clock = 10 * centiseconds if centiseconds >= 0 else MISSING
        elif name & bits_below(40) == _CLK and clock == MISSING:
            clock = _read_clock(text, skip_blanks(text, index + 5, stop))
        index = find(text, index + 1, stop, char("["))
    return clock, evaluation


@hot_step
def _read_digits(text: np.ndarray, start: int) -> tuple[int, int]:
    """A whole number, -1 if there is none or it is absurdly long, and where it ends."""
    value, index = 0, start
    while char("0") <= at(text, index) <= char("9"):
        if index - start == _MAX_DIGITS:
            return -1, index
        value, index = 10 * value + at(text, index) - char("0"), index + 1
    return value if index > start else -1, index


@hot_step
def _thousandths(text: np.ndarray, index: int) -> int:
    """The decimal fraction at `index`, if there is one."""
    value, weight = 0, 100
    if at(text, index) == char("."):
        while weight and char("0") <= at(text, index + 1) <= char("9"):
            value, weight, index = value + weight * (at(text, index + 1) - char("0")), weight // 10, index + 1
    return value


@hot_step
def _read_clock(text: np.ndarray, index: int) -> int:
    """H:MM:SS, MM:SS or plain seconds, with any fraction."""
    seconds = 0
    for _ in range(3):
        value, index = _read_digits(text, index)
        if value < 0:
            return MISSING
        seconds = 60 * seconds + value
        if at(text, index) != char(":"):
            ends_well = at(text, index) <= char(".") or at(text, index) == char("]")
            return 1000 * seconds + _thousandths(text, index) if ends_well else MISSING
        index += 1
    return MISSING


@hot_step
def _read_evaluation(text: np.ndarray, index: int) -> int:
    """Pawns such as -0.17, or a mate such as #-3."""
    is_mate = at(text, index) == char("#")
    index += is_mate
    sign = -1 if at(text, index) == char("-") else 1
    index += sign < 0 or at(text, index) == char("+")
    whole, stop = _read_digits(text, index)
    if whole < 0 and (is_mate or at(text, index) != char(".")):
        return MISSING
    if is_mate:
        return sign * (MATE - min(whole, MAX_MATE_DISTANCE))
    return sign * min(100 * max(whole, 0) + (_thousandths(text, stop) + 5) // 10, MATE - MAX_MATE_DISTANCE - 1)
