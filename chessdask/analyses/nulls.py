"""The same lines in orders that have lost some of their memory, to set beside the order in which they were played."""

from functools import partial

import numpy as np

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
from chessdask.engine.ordering import distinct_values, group_order
from chessdask.engine.regroup import Bucket
from chessdask.engine.tasks import fold
from chessdask.hashing import salted
from chessdask.pgn.schema import DAY
from chessdask.stats.permutation import shuffled_positions
from chessdask.stats.tally import Tally
from chessdask.store.games import Games

# Each null's name in tables and summaries, and in prose.
NULLS = {
    "shuffled": "all games shuffled",
    "within_day": "each day shuffled",
    "within_player": "each White player's openings permuted",
}
# The legend's label and the style's role for the games and each null, the same in every figure.
PLAYED_LOOK = ("as played", "data")
NULL_LOOKS = {
    "within_day": ("days shuffled", "third_null"),
    "within_player": ("own openings permuted", "second_null"),
    "shuffled": ("all shuffled", "null"),
}
_MOVED = ("line", "popularity")


def null_blocks(games: Games, null: str, depth: int, seed: int, length: int | None = None) -> list[Block]:
    """`line` and `popularity` under one of NULLS, block for block beside `line_blocks`, and kept with `games`.

    `shuffled` keeps only how popular each line is. `within_day` also keeps what was played on each day (UTC).
    `within_player` keeps when each player had White and what they played, but not which they played when.
    With `length`, only the blocks that hold the first so many games are made.
    """
    starts = block_starts(game_count(line_blocks(games, depth, seed)))
    starts = range(0, min(starts.stop, length or starts.stop), starts.step)
    with games.kept(("null blocks", null, depth, seed)) as built:
        if len(built) < len(starts):
            built[:] = _build(games, null, depth, seed, starts)
        return built[: len(starts)]


def _build(games: Games, null: str, depth: int, seed: int, starts: range) -> list[Block]:
    blocks, label = line_blocks(games, depth, seed), f"Null: {NULLS[null]}"
    salt = int(salted(np.array([list(NULLS).index(null)]), seed)[0])
    if null == "within_player":
        buckets = lines_by_player(games, "white", depth, seed)
        return to_blocks(games, starts, partial(_permute_own_games, salt), buckets, label)
    bounds = _day_bounds(blocks) if null == "within_day" else np.array([0, game_count(blocks)])
    jobs = [(block, _bounds_around(block, bounds)) for block in blocks]
    reaching = [(block, spans) for block, spans in jobs if spans[0] < starts[-1] + starts.step]
    return to_blocks(games, starts, partial(_shuffle_spans, salt), reaching, label)


def _day_bounds(blocks: list[Block]) -> np.ndarray:
    """The ordinal time at which each day starts, and last the number of games."""
    return np.append(0, fold(_games_a_day, blocks, Tally.__add__, "Counting days").counts.cumsum())


def _games_a_day(block: Block) -> Tally:
    return Tally.of(block.read("time")["time"] // DAY)


def _bounds_around(block: Block, bounds: np.ndarray) -> np.ndarray:
    return bounds[bounds.searchsorted(block.start, "right") - 1 : bounds.searchsorted(block.start + block.rows) + 1]


def _shuffle_spans(salt: int, job: tuple[Block, np.ndarray]) -> Placed:
    block, bounds = job
    ordinals = range(block.start, block.start + block.rows)
    return shuffled_positions(ordinals, bounds, salted(bounds, salt)), block.read(*_MOVED)


def _permute_own_games(salt: int, bucket: Bucket) -> Placed:
    table = bucket.read()
    players, player_of_row = distinct_values(numbers(table["player"]))
    by_player, bounds = group_order(player_of_row, len(players))
    partners = by_player[shuffled_positions(range(len(by_player)), bounds, salted(players, salt))]
    targets = np.empty(len(by_player), np.int64)
    targets[by_player] = numbers(table["ordinal"])[partners]
    return targets, {name: table[name] for name in _MOVED}
