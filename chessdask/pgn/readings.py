"""Clocks and evaluations, packed as small differences.

A game's readings are a header byte and then one varint for each ply. The header
is the number of decimal digits dropped from every value. A varint is 0 for a ply with no reading; otherwise it is 1
plus the zigzag code of the change since the last reading, which for clocks is the same side's. Clocks are in
milliseconds. Evaluations are in centipawns for White, with mate in n as plus or minus (MATE - n).
"""

import numpy as np
import pyarrow as pa

from chessdask.columns import Column, byte_spans, numbers, whole
from chessdask.jit import hot_step, kernel, step
from chessdask.pgn.bits import at, never_inline, put

MISSING = -(1 << 62)
MATE = 1_000_000
MAX_MATE_DISTANCE = 10_000
MAX_BYTES_PER_READING = 10
BY_PLY, BY_SIDE = np.int64(1), np.int64(2)
_UNITS = np.array([1, 10, 100, 1000])


@step(_nrt=False)
def pack(values: np.ndarray, count: int, lag: int, packed: np.ndarray, end: int) -> int:
    """Append the readings of `count` plies at `packed[end]`, and give the new end. Nothing is written for none.

    `lag` is BY_SIDE or BY_PLY: how many plies back the reading lies that each one is compared with.
    """
    never_inline()
    present = _count_present(values, count)
    if not present:
        return end
    digits = _common_zeros(values, count)
    put(packed, end, digits)
    per_unit = 1 / at(_UNITS, digits)
    end += 1
    if present == count and count > 2 * lag:
        # Usually only the first changes need more than a byte, and a loop that assumes so compiles to vectors.
        rest = _pack_varints(values, lag, lag, per_unit, packed, end)
        if _pack_bytes(values, count, lag, per_unit, packed, rest) < 128:
            return rest + count - lag
    return _pack_varints(values, count, lag, per_unit, packed, end)


@hot_step
def _code(change: int, per_unit: float) -> int:
    units = int(np.rint(change * per_unit))  # a division would take several times longer
    return (units << 1 ^ units >> 63) + 1


@hot_step
def _pack_varints(values: np.ndarray, count: int, lag: int, per_unit: float, packed: np.ndarray, end: int) -> int:
    previous = waiting = 0
    for ply in range(count):
        value, code = at(values, ply), 0
        if value != MISSING:
            code, previous = _code(value - previous, per_unit), value
        while code >= 128:
            put(packed, end, code & 127 | 128)
            code, end = code >> 7, end + 1
        put(packed, end, code)
        end += 1
        if lag == BY_SIDE:
            previous, waiting = waiting, previous
    return end


@hot_step
def _pack_bytes(values: np.ndarray, count: int, lag: int, per_unit: float, packed: np.ndarray, end: int) -> int:
    """Write a byte for each ply from `lag` on, and give the bits that any of their codes has."""
    bits = 0
    for ply in range(count - lag):
        code = _code(at(values, ply + lag) - at(values, ply), per_unit)
        put(packed, end + ply, code)
        bits |= code
    return bits


@hot_step
def _count_present(values: np.ndarray, count: int) -> int:
    present = 0
    for ply in range(count):
        present += at(values, ply) != MISSING
    return present


@hot_step
def _common_zeros(values: np.ndarray, count: int) -> int:
    """How many decimal zeros, up to 3, every reading ends in. In floats, which compile to vector instructions."""
    for digits in range(3, 0, -1):
        unit = np.float64(_UNITS[digits])
        per_unit, misfits = 1 / unit, 0
        for ply in range(count):
            value = at(values, ply)
            misfits += (value != MISSING) & (np.rint(value * per_unit) * unit != value)
        if not misfits:
            return digits
    return 0


def clock_lists(clocks: Column, plies: Column) -> pa.ListArray:
    """The seconds on the mover's clock after each ply; null where there is no reading."""
    values, offsets = _unpack_column(clocks, plies, by_side=True)
    return _lists(clocks, offsets, values / 1000, values == MISSING)


def eval_lists(evals: Column, plies: Column) -> tuple[pa.ListArray, pa.ListArray]:
    """White's advantage after each ply: a list in pawns, and a list of moves to mate, negative if Black mates.

    At each ply at most one of the two is not null. A game that is already over has mate in 0.
    """
    values, offsets = _unpack_column(evals, plies, by_side=False)
    is_mate = (values != MISSING) & (np.abs(values) >= MATE - MAX_MATE_DISTANCE)
    mate_in = (np.sign(values) * (MATE - np.abs(values))).astype(np.int16)
    return _lists(evals, offsets, values / 100, is_mate | (values == MISSING)), _lists(
        evals, offsets, mate_in, ~is_mate
    )


def _lists(column: Column, offsets: np.ndarray, values: np.ndarray, missing: np.ndarray) -> pa.ListArray:
    return pa.ListArray.from_arrays(offsets, pa.array(values, mask=missing), mask=whole(column).is_null())


def _unpack_column(column: Column, plies: Column, by_side: bool) -> tuple[np.ndarray, np.ndarray]:
    counts = np.where(numbers(column.is_valid()), numbers(plies), 0)
    offsets = np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)
    values = np.full(offsets[-1], MISSING)
    _unpack(*byte_spans(column), by_side, values, offsets)
    return values, offsets


@kernel
def _unpack(packed: np.ndarray, spans: np.ndarray, by_side: bool, values: np.ndarray, offsets: np.ndarray) -> None:
    for game in range(len(spans) - 1):
        ply, previous, waiting, code, shift = np.int64(offsets[game]), 0, 0, 0, 0
        for index in range(spans[game] + 1, spans[game + 1]):
            code |= (at(packed, index) & 127) << (shift & 63)
            shift += 7
            if packed[index] < 128 and ply < offsets[game + 1]:
                if code:
                    previous += (code - 1 >> 1 ^ -(code - 1 & 1)) * _UNITS[packed[spans[game]] & 3]
                    values[ply] = previous
                if by_side:
                    previous, waiting = waiting, previous
                ply, code, shift = ply + 1, 0, 0
