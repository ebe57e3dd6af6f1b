"""The inner loops of detrended fluctuation analysis: every scale, orders 1 and 2, and eight series in one pass.

Running sums give any window's fit in constant time, but over a long series their differences lose every digit. So
they restart in each short tile, and a window that crosses tiles is assembled from `Piece`s. Joining two pieces only
adds squares to their residuals, so nothing cancels.
"""

from typing import NamedTuple

import numpy as np

from chessdask.jit import hot_step, kernel
from chessdask.stats.lanes import WIDTH, Lanes, aligned_zeros, load, repeat, store

PIECE_FIELDS = 6
_TILE, _CAREFUL_TILE = 256, 8
_SAFE_RATIO = 1e3
_PROFILE, _SUM, _FIRST_MOMENT, _SECOND_MOMENT, _SQUARES = range(5)


class Piece(NamedTuple):
    """A stretch of the cumulated series, counted from zero at its own start, and the parabola that fits it best.

    With u the distance from the middle, that is level + slope u + bend (u^2 - mean of u^2): three orthogonal terms.
    """

    length: float
    rise: Lanes  # the last cumulated value
    level: Lanes
    slope: Lanes
    bend: Lanes
    residual: Lanes  # the sum of squares about the parabola


class Tile(NamedTuple):
    """Running `sums[point, kind, lane]` of a few points' profile: their cumulated differences from their `mean`."""

    sums: np.ndarray
    size: int
    mean: Lanes


class Ends(NamedTuple):
    """The windows that a stretch of series cuts through, each as [group of series, scale, field of Piece, lane]."""

    heads: np.ndarray  # the end of a window that began before the stretch
    tails: np.ndarray  # what follows the last end of a window, which may be the whole stretch


def room_for_sums(smallest_scale: int) -> np.ndarray:
    """Working space for `scan`, which takes the length of its tiles from it."""
    usual_tile = min(_TILE, 4 * min(smallest_scale, _TILE) ** 2)  # a tiny window loses digits in a long tile
    return aligned_zeros(usual_tile + 1, 5, WIDTH)


@kernel
def scan(values: np.ndarray, start: int, scales: np.ndarray, ends: Ends, closed: np.ndarray, sums: np.ndarray) -> None:
    """Take in `values[position - start, group, lane]`.

    Each window that they complete adds its squared residuals to `closed[group, scale, order - 1, lane]`.
    """
    usual_tile = len(sums) - 1
    missing = np.empty(len(scales), np.int64)  # the points that each scale's open window still lacks
    for group in range(values.shape[1]):
        for index in range(len(scales)):
            missing[index] = scales[index] - start % scales[index]
        first = careful_until = 0
        while first < len(values):
            size = min(_CAREFUL_TILE if first < careful_until else usual_tile, len(values) - first)
            tile = Tile(sums, size, _sum_tile(values, first, size, group, sums))
            if size > _CAREFUL_TILE and _would_lose_digits(tile, closed, group):
                careful_until = first + size
                continue
            whole = _cut(tile, 0, size)
            for index in range(len(scales)):
                slot, scale, edge = (group, index), scales[index], missing[index]
                piece = _join(_read(ends.tails, slot), whole if edge > size else _cut(tile, 0, edge))
                if edge <= size:
                    _close(piece, scale, slot, ends.heads, closed)
                    edge = _close_inner_windows(tile, edge, scale, slot, closed)
                    piece = _cut(tile, edge, size)
                    edge += scale
                _write(ends.tails, slot, piece)
                missing[index] = edge - size
            first += size


@kernel
def splice(ends: Ends, later: Ends, scales: np.ndarray, closed: np.ndarray) -> None:
    """Extend `ends` by those of the next stretch. Windows completed at the seam are added to `closed`."""
    for group in range(len(closed)):
        for index in range(len(scales)):
            slot = (group, index)
            head, tail = _read(later.heads, slot), _read(later.tails, slot)
            piece = _join(_read(ends.tails, slot), head if head.length else tail)
            if head.length:
                _close(piece, scales[index], slot, ends.heads, closed)
                piece = tail
            _write(ends.tails, slot, piece)


@hot_step
def _sum_tile(values: np.ndarray, first: int, size: int, group: int, sums: np.ndarray) -> Lanes:
    """Fill `sums[1:]` and return the mean. Moments count time from the tile's middle, which keeps them small."""
    mean = profile = total = first_moment = second_moment = squares = repeat(0.0)
    for row in range(first, first + size):
        mean = mean + load(values, (row, group))
    mean = mean * (1.0 / size)
    for row in range(size):
        time = row - size * 0.5
        profile = profile + (load(values, (first + row, group)) - mean)
        total = total + profile
        first_moment = first_moment + profile * time
        second_moment = second_moment + profile * (time * time)
        squares = squares + profile * profile
        store(sums, (row + 1, _PROFILE), profile)
        store(sums, (row + 1, _SUM), total)
        store(sums, (row + 1, _FIRST_MOMENT), first_moment)
        store(sums, (row + 1, _SECOND_MOMENT), second_moment)
        store(sums, (row + 1, _SQUARES), squares)
    return mean


@hot_step
def _would_lose_digits(tile: Tile, closed: np.ndarray, group: int) -> bool:
    """Whether a step or a steep trend makes the tile's sums dwarf the smallest total of residuals that they add to."""
    too_large = False
    for lane in range(WIDTH):
        too_large |= tile.sums[tile.size, _SQUARES, lane] > _SAFE_RATIO * closed[group, 0, 1, lane]
    return too_large


@hot_step
def _norms(length: float) -> tuple[float, float]:
    """The sums of squares of the slope's and the bend's polynomial over so many points."""
    slope_norm = length * (length * length - 1.0) * (1 / 12)
    return slope_norm, slope_norm * (length * length - 4.0) * (1 / 15)


@hot_step
def _inverse_norms(length: float) -> tuple[float, float, float]:
    """What turns projections into a level, slope and bend; 0 for a term that so few points do not determine."""
    slope_norm, bend_norm = _norms(length)
    return (
        1.0 / length if length > 0.0 else 0.0,
        1.0 / slope_norm if length > 1.0 else 0.0,
        1.0 / bend_norm if length > 2.0 else 0.0,
    )


@hot_step
def _between(sums: np.ndarray, field: int, start: int, stop: int) -> Lanes:
    return load(sums, (stop, field)) - load(sums, (start, field))


@hot_step
def _fit(tile: Tile, start: int, size: int) -> Piece:
    """Fit `size` points of the tile's profile as it stands: without its mean, and from the tile's start."""
    sums, length, stop = tile.sums, float(size), start + size
    middle = start + (length - 1.0 - tile.size) * 0.5
    total, first_moment = _between(sums, _SUM, start, stop), _between(sums, _FIRST_MOMENT, start, stop)
    on_slope = first_moment - total * middle
    on_bend = _between(sums, _SECOND_MOMENT, start, stop) - (first_moment + on_slope) * middle
    on_bend = on_bend - total * ((length * length - 1.0) * (1 / 12))
    per_level, per_slope, per_bend = _inverse_norms(length)
    level, slope, bend = total * per_level, on_slope * per_slope, on_bend * per_bend
    residual = _between(sums, _SQUARES, start, stop) - level * total - slope * on_slope - bend * on_bend
    return Piece(length, _between(sums, _PROFILE, start, stop), level, slope, bend, residual)


@hot_step
def _cut(tile: Tile, start: int, stop: int) -> Piece:
    """Points `start:stop` of the tile as a piece that can be joined to others."""
    length, rise, level, slope, bend, residual = _fit(tile, start, stop - start)
    level = level - load(tile.sums, (start, _PROFILE)) + tile.mean * ((length + 1.0) * 0.5)
    return Piece(length, rise + tile.mean * length, level, slope + tile.mean, bend, residual)


@hot_step
def _close_inner_windows(tile: Tile, start: int, scale: int, slot: tuple[int, int], closed: np.ndarray) -> int:
    """Count the windows from `start` on that lie wholly in the tile, and return where the last one ends."""
    residual = squared_bend = repeat(0.0)
    while start + scale <= tile.size:
        window = _fit(tile, start, scale)
        residual = residual + window.residual
        squared_bend = squared_bend + window.bend * window.bend
        start += scale
    _count(residual, squared_bend, scale, slot, closed)
    return start


@hot_step
def _close(piece: Piece, scale: int, slot: tuple[int, int], heads: np.ndarray, closed: np.ndarray) -> None:
    if piece.length < scale:
        _write(heads, slot, piece)
    else:
        _count(piece.residual, piece.bend * piece.bend, scale, slot, closed)


@hot_step
def _count(residual: Lanes, squared_bend: Lanes, scale: int, slot: tuple[int, int], closed: np.ndarray) -> None:
    """What a straight line leaves is what the parabola leaves, plus the bend."""
    linear, quadratic = (slot[0], slot[1], 0), (slot[0], slot[1], 1)
    store(closed, linear, load(closed, linear) + residual + squared_bend * _norms(float(scale))[1])
    store(closed, quadratic, load(closed, quadratic) + residual)


@hot_step
def _join(left: Piece, right: Piece) -> Piece:
    """One piece made of two neighbours. Either may be empty."""
    length = left.length + right.length
    per_level, per_slope, per_bend = _inverse_norms(length)
    left_slope_norm, left_bend_norm = _norms(left.length)
    right_slope_norm, right_bend_norm = _norms(right.length)
    left_slope, right_slope = left.slope * left_slope_norm, right.slope * right_slope_norm
    jump = right.level + left.rise - left.level
    half_product = left.length * right.length * 0.5

    lift = jump * (right.length * per_level)
    slope = (left_slope + right_slope + jump * half_product) * per_slope
    on_bend = left.bend * left_bend_norm + right.bend * right_bend_norm
    on_bend = on_bend + right_slope * left.length - left_slope * right.length
    bend = (on_bend + jump * (half_product * (left.length - right.length) * (1 / 3))) * per_bend

    residual = _misfit(left, lift, slope, bend, right.length * -0.5, length)
    residual = residual + _misfit(right, lift - jump, slope, bend, left.length * 0.5, length)
    return Piece(length, left.rise + right.rise, left.level + lift, slope, bend, residual)


@hot_step
def _misfit(part: Piece, lift: Lanes, slope: Lanes, bend: Lanes, offset: float, length: float) -> Lanes:
    """A part's squared residuals about the parabola of the whole, whose level is `lift` above its own.

    The whole has `length` points, and the part's middle is `offset` points after its middle.
    """
    slope_norm, bend_norm = _norms(part.length)
    level_gap = lift + slope * offset + bend * (offset * offset + (part.length**2 - length**2) * (1 / 12))
    slope_gap = slope + bend * (2.0 * offset) - part.slope
    bend_gap = bend - part.bend
    gaps = level_gap * level_gap * part.length + slope_gap * slope_gap * slope_norm + bend_gap * bend_gap * bend_norm
    return part.residual + gaps


@hot_step
def _read(pieces: np.ndarray, slot: tuple[int, int]) -> Piece:
    group, index = slot
    return Piece(
        pieces[group, index, 0, 0],
        load(pieces, (group, index, 1)),
        load(pieces, (group, index, 2)),
        load(pieces, (group, index, 3)),
        load(pieces, (group, index, 4)),
        load(pieces, (group, index, 5)),
    )


@hot_step
def _write(pieces: np.ndarray, slot: tuple[int, int], piece: Piece) -> None:
    group, index = slot
    pieces[group, index, 0, 0] = piece.length
    store(pieces, (group, index, 1), piece.rise)
    store(pieces, (group, index, 2), piece.level)
    store(pieces, (group, index, 3), piece.slope)
    store(pieces, (group, index, 4), piece.bend)
    store(pieces, (group, index, 5), piece.residual)
