"""The clocks and evaluations inside comments."""

import numpy as np

from chessdask.jit import hot_step, step
from chessdask.pgn.bits import at, bits_below, char, load_word, shape_test, shift_down
from chessdask.pgn.readings import MATE, MAX_MATE_DISTANCE, MISSING
from chessdask.pgn.searching import find, skip_blanks

_CLOCK_COMMENT = b"{ [%clk 0:00:00] } "
_CLOCK_COMMENT_BYTES = len(_CLOCK_COMMENT)
_MAX_DIGITS = 9


def _word(text: bytes) -> int:
    return int.from_bytes(text, "little", signed=True)


_is_clock_comment, _is_clock_after_evaluation = shape_test(_CLOCK_COMMENT), shape_test(b"]" + _CLOCK_COMMENT[1:])
_opens_evaluation = shape_test(b"{ [%eval ")
_DIGIT_LANES, _FIELD_LANES = _word(b"\0\x0f\0\x0f\x0f\0\x0f\x0f"), _word(b"\xff\0\0\xff\0\0\xff\0")
_SECONDS_IN_FIELDS = 3600 << 48 | 60 << 24 | 1  # a product with this adds the fields up in its top 16 bits
_CLK, _CLKC, _EVAL = _word(b"[%clk"), _word(b"[%clkc"), _word(b"[%eval")


@hot_step
def lichess_readings(text: np.ndarray, brace: int) -> tuple[int, int, int]:
    """The clock, evaluation and end of `{ [%clk 0:03:00] } ` or `{ [%eval 0.17] [%clk 0:03:00] } `.

    These shapes are two thirds of a dump, so they are matched whole. `read_commands` would give the same. Any
    other shape gives no clock.
    """
    evaluation, index = MISSING, brace
    if not _is_clock_comment(text, brace):
        if _opens_evaluation(text, brace):
            evaluation, index = _read_evaluation(text, brace + 9)
        if evaluation == MISSING or not _is_clock_after_evaluation(text, index):
            return MISSING, MISSING, brace
    return _milliseconds(load_word(text, index + 7)), evaluation, index + _CLOCK_COMMENT_BYTES


@hot_step
def _milliseconds(clock: int) -> int:
    """Of a word such as ` 0:03:00`."""
    digits = clock & _DIGIT_LANES
    fields = 10 * digits + (digits >> 8) & _FIELD_LANES  # hours, minutes and seconds, 24 bits apart
    return 1000 * shift_down(fields * _SECONDS_IN_FIELDS, 48)


@step(_nrt=False)
def read_commands(text: np.ndarray, index: int, stop: int) -> tuple[int, int]:
    """The first clock, in milliseconds, and the first evaluation in `text[index:stop]`; each may be MISSING."""
    clock = evaluation = MISSING
    index = find(text, index, stop, char("["))
    while index < stop:
        name = load_word(text, index)
        if name & bits_below(48) == _EVAL and evaluation == MISSING:
            evaluation, _ = _read_evaluation(text, skip_blanks(text, index + 6, stop))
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
def _thousandths(text: np.ndarray, index: int) -> tuple[int, int]:
    """The decimal fraction at `index`, if there is one, and the end of the digits that were read."""
    value, weight = 0, 100
    if at(text, index) == char("."):
        index += 1
        while weight and char("0") <= at(text, index) <= char("9"):
            value, weight, index = value + weight * (at(text, index) - char("0")), weight // 10, index + 1
    return value, index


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
            return 1000 * seconds + _thousandths(text, index)[0] if ends_well else MISSING
        index += 1
    return MISSING


@hot_step
def _read_evaluation(text: np.ndarray, index: int) -> tuple[int, int]:
    """Pawns such as -0.17, or a mate such as #-3, and where that ends."""
    is_mate = at(text, index) == char("#")
    index += is_mate
    is_negative = at(text, index) == char("-")
    index += is_negative | (at(text, index) == char("+"))
    whole, stop = _read_digits(text, index)
    if whole < 0 and (is_mate or at(text, index) != char(".")):
        return MISSING, stop
    fraction, stop = _thousandths(text, stop)
    centipawns = min(100 * max(whole, 0) + (fraction + 5) // 10, MATE - MAX_MATE_DISTANCE - 1)
    return (1 - 2 * is_negative) * (MATE - min(whole, MAX_MATE_DISTANCE) if is_mate else centipawns), stop
