"""The decision: is there memory that players with fixed repertoires, coming and going, would not produce?

Permuting each White player's openings cannot decide that, because it also breaks up who had Black: turnover among
Black's players alone would then pass for memory. This test allows for both sides; see `stats.departures`.
"""

from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
import pyarrow as pa

from chessdask.analyses.line_blocks import (
    Block,
    Placed,
    block_starts,
    game_count,
    line_blocks,
    lines_by_player,
    to_blocks,
)
from chessdask.columns import numbers
from chessdask.engine.ordering import distinct_values
from chessdask.engine.regroup import Bucket
from chessdask.engine.tasks import fold
from chessdask.stats import departures
from chessdask.stats.dfa import Windows, default_scales
from chessdask.store.games import Games
from chessdask.store.identity import SIDES
from chessdask.store.line_ids import PLIES_PER_WORD

SIGNIFICANCE = 0.01
FEWEST_DEPARTURES = 200


@dataclass(frozen=True)
class OwnMemory:
    """The test on the first `plies` plies. `games` of them depart from a player's past; too few give no `verdict`."""

    plies: int
    games: int
    verdict: departures.Verdict | None

    @property
    def found(self) -> bool | None:
        return self.verdict and self.verdict.p_value < SIGNIFICANCE


def find_own_memory(games: Games, depth: int, order: int, seed: int) -> OwnMemory:
    """Test the departures of both players' moves from their own earlier ones for long-range memory."""
    plies = min(depth, PLIES_PER_WORD)  # a longer line's id no longer spells out its moves
    total = game_count(line_blocks(games, plies, seed))
    by_side = [
        to_blocks(
            games,
            block_starts(total),
            partial(_departures_of_side, range(first_ply, plies + 1, 2), plies, seed),
            lines_by_player(games, side, plies, seed),
            f"Comparing {side.title()}'s moves",
        )
        for first_ply, side in enumerate(SIDES[:plies], 1)
    ]
    windows, departing = fold(partial(_measure, total, seed), zip(*by_side, strict=True), _merge, "Testing for memory")
    enough = departing >= FEWEST_DEPARTURES
    return OwnMemory(plies, departing, departures.judge(windows.fluctuations(order)) if enough else None)


def _departures_of_side(own_plies: range, depth: int, seed: int, bucket: Bucket) -> Placed:
    table = bucket.read(["ordinal", "player", "line"])
    players, lines = numbers(table["player"]), numbers(table["line"])
    summed = np.zeros((bucket.rows, departures.ASSIGNMENTS))
    for ply in own_plies:
        after = lines >> np.uint64(8 * (depth - ply))
        before, moves = after >> np.uint64(8), after.astype(np.uint8)
        _, situations = distinct_values(players + before)  # players' ids are hashes, so these sums differ
        departures.add_departures(situations, moves, departures.move_values(ply, seed), summed)
    packed = pa.FixedSizeListArray.from_arrays(summed.astype(np.float32).ravel(), departures.ASSIGNMENTS)
    return numbers(table["ordinal"]), {"departures": packed}


def _measure(total: int, seed: int, sides: tuple[Block, ...]) -> tuple[Windows, int]:
    both = reduce(np.add, (block.read("departures")["departures"] for block in sides))
    start = sides[0].start
    windows = Windows(departures.SERIES, default_scales(total), np.array([total]), start)
    windows.extend(len(both), lambda rows: departures.with_sign_flips(both[rows], start + rows.start, seed))
    return windows, int(np.count_nonzero(both[:, 0]))


def _merge(earlier: tuple[Windows, int], later: tuple[Windows, int]) -> tuple[Windows, int]:
    return earlier[0].merge(later[0]), earlier[1] + later[1]
