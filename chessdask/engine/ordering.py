"""Sorting, grouping and gathering the rows of one task, several times faster than NumPy's general routines."""

import numpy as np
from numpy.typing import DTypeLike

from chessdask.columns import pooled
from chessdask.hashing import combine, mix
from chessdask.jit import hot_step, kernel

_FIRST_TABLE_SIZE = 1 << 15


def gather(values: np.ndarray, rows: np.ndarray, dtype: DTypeLike | None = None) -> np.ndarray:
    """`values[rows].astype(dtype)` for a flat array. The rows are not checked, so take them from an order."""
    gathered, kind = pooled(len(rows), values.dtype), f"u{values.itemsize}"
    _gather(_read_only(values.view(kind)), _read_only(rows.astype(np.int32, copy=False)), gathered.view(kind))
    if dtype is None or dtype == values.dtype:
        return gathered
    converted = pooled(len(rows), dtype)
    converted[:] = gathered
    return converted


def inverse_order(order: np.ndarray) -> np.ndarray:
    """The place of each row in an order of all the rows."""
    places = pooled(len(order), np.int32)
    _invert(_read_only(order.astype(np.int32, copy=False)), places)
    return places


def group_order(groups: np.ndarray, group_count: int) -> tuple[np.ndarray, np.ndarray]:
    """A stable order of rows by small group number, and the bounds of each group in it. Negative groups are dropped."""
    groups = _read_only(groups.astype(np.int32, copy=False))
    if groups.max(initial=-1) >= group_count:
        raise IndexError(f"a row was routed past the last of {group_count} groups")
    order, bounds = pooled(len(groups), np.int32), np.zeros(group_count + 1, np.int64)
    _counting_sort(groups, order, bounds)
    return order[: bounds[-1]], bounds


def stable_order(keys: np.ndarray) -> np.ndarray:
    """`np.argsort(keys, kind="stable")` for integers. It is fast when a key and a row number share a word."""
    row_bits = len(keys).bit_length()
    if _span_bits(keys) + row_bits > 63:
        return np.argsort(keys, kind="stable")
    packed = (keys - keys.min()).astype(np.int64, copy=False) << row_bits
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= (1 << row_bits) - 1
    return packed


def order_by_draw_within(keys: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """`np.lexsort((draws, keys))` for random 64-bit draws, whose leading bits break nearly every tie."""
    draw_bits = 63 - _span_bits(keys) - len(keys).bit_length()
    if draw_bits < 1:
        return np.lexsort((draws, keys))
    leading = (keys - keys.min()) << draw_bits | (draws >> np.uint64(64 - draw_bits)).view(np.int64)
    order = stable_order(leading)
    ordered = gather(leading, order)
    break_ties(order, np.append(False, ordered[1:] == ordered[:-1]), draws)
    return order


def break_ties(order: np.ndarray, ties_previous: np.ndarray, tie_breaks: np.ndarray) -> None:
    """Sort each run of tied places in `order` by its rows' `tie_breaks`, stably and in place."""
    tied = np.flatnonzero(ties_previous | np.roll(ties_previous, -1))
    runs, rows = np.cumsum(~ties_previous[tied]), order[tied]
    order[tied] = rows[np.lexsort((tie_breaks[rows], runs))]


def distinct_values(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct integers in order of first appearance, and each row's index among them, without sorting."""
    keys = _read_only(values.astype(np.uint64, copy=False))
    distinct, indices = pooled(len(keys), np.uint64), pooled(len(keys), np.int32)
    done, count, table_size = 0, 0, _FIRST_TABLE_SIZE
    while done < len(keys):
        table = np.zeros(table_size, np.uint32)
        _number_keys(_read_only(distinct[:count]), table, distinct, 0, np.empty(count, np.int32))
        rows, count = _number_keys(keys[done:], table, distinct, count, indices[done:])
        done, table_size = done + rows, 8 * table_size
    return distinct[:count].astype(values.dtype), indices


def places_in(distinct: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each value's index in `distinct`, or -1 for one that is not there. Neither may have repeats."""
    both = np.concatenate([distinct, values])
    order = stable_order(both)  # with so many different keys, hashing would miss the cache at every one
    ordered = gather(both, order)
    repeats = np.flatnonzero(ordered[1:] == ordered[:-1])
    if (order[repeats] >= len(distinct)).any():
        raise ValueError("a value is repeated")
    places = np.full(len(both), -1, np.int32)
    places[order[repeats + 1]] = order[repeats]
    return places[len(distinct) :]


def first_rows(indices: np.ndarray) -> np.ndarray:
    """The row at which each value first appears, from the indices that `distinct_values` gave."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(indices), prepend=-1))


def buckets_by_hash(ids: np.ndarray, bucket_count: int) -> np.ndarray:
    """A bucket number for each 64-bit id, evenly spread whatever the ids are."""
    buckets = pooled(len(ids), np.int32)
    _hash_to_buckets(_read_only(ids.view(np.uint64)), np.uint64(bucket_count), buckets)
    return buckets


def _span_bits(keys: np.ndarray) -> int:
    return (int(keys.max()) - int(keys.min())).bit_length() if len(keys) else 64


def _read_only(values: np.ndarray) -> np.ndarray:
    """One array type for every caller, so that each kernel compiles once."""
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view


@kernel
def _gather(values: np.ndarray, rows: np.ndarray, gathered: np.ndarray) -> None:
    for place in range(len(rows)):
        gathered[place] = values[np.uint32(rows[place])]


@kernel
def _invert(order: np.ndarray, places: np.ndarray) -> None:
    for place in range(len(order)):
        places[np.uint32(order[place])] = place


@kernel
def _counting_sort(groups: np.ndarray, order: np.ndarray, bounds: np.ndarray) -> None:
    for group in groups:
        if group >= 0:
            bounds[group + 1] += 1
    next_place = np.empty_like(bounds)
    for group in range(len(bounds) - 1):
        next_place[group] = bounds[group]
        bounds[group + 1] += bounds[group]
    for row, group in enumerate(groups):
        if group >= 0:
            order[np.uint64(next_place[group])] = row
            next_place[group] += 1


@kernel(_nrt=False)
def _number_keys(
    keys: np.ndarray, table: np.ndarray, distinct: np.ndarray, count: int, indices: np.ndarray
) -> tuple[int, int]:
    """Go on until the table, of indices plus one, is a quarter full. Give the rows done and the new `count`."""
    for row in range(len(keys)):
        slot = _slot_for(keys[row], table, distinct)
        if not table[slot]:
            if 4 * count == len(table):
                return row, count
            distinct[count], table[slot] = keys[row], count + 1
            count += 1
        indices[row] = table[slot] - 1
    return len(keys), count


@hot_step
def _slot_for(key: np.uint64, table: np.ndarray, distinct: np.ndarray) -> np.uint64:
    """The slot that holds the key, or else the empty one in which it belongs."""
    last = np.uint64(len(table) - 1)
    slot = mix(key) & last
    while table[slot] and distinct[np.uint64(table[slot] - 1)] != key:
        slot = slot + np.uint64(1) & last
    return slot


@kernel
def _hash_to_buckets(ids: np.ndarray, bucket_count: np.uint64, buckets: np.ndarray) -> None:
    for row in range(len(ids)):
        buckets[row] = (combine(np.uint64(0), ids[row]) >> np.uint64(32)) * bucket_count >> np.uint64(32)
