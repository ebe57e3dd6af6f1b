"""How long each game lasted."""

import numpy as np
import pyarrow as pa

from chessdask.columns import codes, numbers
from chessdask.jit import hot_step, kernel
from chessdask.pgn.schema import SECOND

_LONGEST = 2**31 - 1


def durations(columns: dict[str, pa.Array], records: np.ndarray) -> pa.Array:
    """Seconds from start to end where both are recorded, else the time that the clocks show as used."""
    base, increment = numbers(columns["base_seconds"], missing=-1), numbers(columns["increment_seconds"])
    forfeits = codes(columns["termination"], ["Time forfeit"]) == 0
    seconds = _from_clocks(records, base.astype(np.int64), increment.astype(np.int64), forfeits)
    if columns["end_time"].null_count < len(records):
        is_recorded = numbers(columns["end_time"].is_valid()) & (codes(columns["time_precision"], ["second"]) == 0)
        recorded = (numbers(columns["end_time"]) - numbers(columns["time"])) // SECOND
        seconds[is_recorded] = recorded[is_recorded].clip(0, _LONGEST)
    return pa.array(seconds, mask=seconds < 0)


@kernel
def _from_clocks(records: np.ndarray, bases: np.ndarray, increments: np.ndarray, forfeits: np.ndarray) -> np.ndarray:
    """-1 for a game that lacks a time control or a side's clock."""
    seconds = np.full(len(records), -1, np.int32)
    for row, game in enumerate(records):
        if min(bases[row], game.white_first_clock, game.black_first_clock) >= 0:
            control = SECOND * bases[row], SECOND * increments[row]
            white = _used(game.white_first_clock, game.white_last_clock, control, np.int64(game.plies), forfeits[row])
            black = _used(game.black_first_clock, game.black_last_clock, control, game.plies - 1, forfeits[row])
            seconds[row] = min((white + black) // SECOND, _LONGEST)
    return seconds


@hot_step
def _used(first: int, last: int, control: tuple[int, int], plies: int, is_forfeit: bool) -> int:
    """One side's milliseconds, from its first and last clock. `plies` counts from its first move on."""
    base, increment = control
    gained = increment * ((plies - 1) >> 1) * (2 * first != base)  # going berserk halves the clock and cancels this
    ran_out = is_forfeit & (plies & 1 == 0)
    return max(0, first - (0 if ran_out else last) + gained)
