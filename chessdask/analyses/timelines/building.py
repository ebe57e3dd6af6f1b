"""Building timelines: the unfiltered games in time order, then regrouped by player."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Flag, auto
from functools import partial

import numpy as np

from chessdask.analyses.timelines.buckets import TimelineBucket, sort_bucket
from chessdask.analyses.timelines.focal import FocalRule
from chessdask.analyses.timelines.rows import cargo_for, rows_of_piece
from chessdask.engine.branches import together
from chessdask.engine.ordering import buckets_by_hash
from chessdask.engine.regroup import regroup
from chessdask.engine.tasks import run
from chessdask.errors import NotEnoughDataError
from chessdask.pgn.schema import DAY
from chessdask.store.chunks import Chunk
from chessdask.store.games import Games
from chessdask.store.line_ids import moves_of_lines
from chessdask.store.ordinal import OrderedLines, lines_in_order
from chessdask.store.players import spellings_by_player
from chessdask.store.selection import Selection
from chessdask.store.time_order import USUAL_REACH, TimeOrder, planned_piece_rows, time_order

LOOK_BACK = 31 * DAY  # how much history before `since` the timelines hold
_USUAL_DEPTH = 4


class Extras(Flag):
    """What timelines can hold beyond who played which line when. Together they double the cost."""

    NONE = 0
    NAMES = auto()
    OUTCOMES = auto()
    ALL = NAMES | OUTCOMES


@dataclass(frozen=True)
class Timelines:
    """The games of every known player, focal or not, in buckets of whole players. Pass buckets to tasks, not this."""

    depth: int
    extras: Extras
    by_number: dict[int, TimelineBucket]
    bucket_count: int
    _order: TimeOrder
    _chunks: list[Chunk]

    @property
    def buckets(self) -> list[TimelineBucket]:
        """The buckets, none of which is empty."""
        return list(self.by_number.values())

    @property
    def games(self) -> int:
        """The fully dated games that the timelines were made from, selected or not."""
        return self._order.starts(0)[-1]

    @property
    def left_out(self) -> dict[str, int]:
        """The games that have no place in time."""
        return {"no full date": self._order.undated} if self._order.undated else {}

    @property
    def players(self) -> int:
        return sum(bucket.player_count for bucket in self.buckets)

    @property
    def focal_players(self) -> int:
        return sum(bucket.focal_count for bucket in self.buckets)

    @property
    def lines(self) -> OrderedLines:
        """The lines on whose clock the `ordinal` column is. Raises NotEnoughDataError if there are none."""
        return lines_in_order(self._order, self.depth)

    def bucket_of(self, player_id: int) -> TimelineBucket | None:
        """The only bucket that could hold this player."""
        return self.by_number.get(int(buckets_by_hash(np.array([player_id], np.uint64), self.bucket_count)[0]))

    def moves(self, ids: Sequence[int] | np.ndarray) -> list[bytes]:
        """The move codes of some values of the `line` column."""
        return moves_of_lines(self._chunks, ids, self.depth)


def player_timelines(games: Games, seed: int = 0, depth: int | None = None, extras: Extras = Extras.ALL) -> Timelines:
    """Every known player's fully dated games in order of start, end, round and seeded hash.

    The selection removes no game from a timeline, except those after `until` or long before `since`. It marks games
    as `selected` and players as focal. Timelines are kept with `games`, and serve any later call that asks no more of
    them; with no `depth`, any will do.
    """
    with games.kept(("timelines", seed)) as built:
        for timelines in built:
            if depth in (None, timelines.depth) and extras in timelines.extras:
                return timelines
        built.append(_build(games, _USUAL_DEPTH if depth is None else depth, seed, extras))
        return built[-1]


def _build(games: Games, depth: int, seed: int, extras: Extras) -> Timelines:
    rule, window, outcomes = FocalRule.of(games), games.selection.without_players(), Extras.OUTCOMES in extras
    games.with_selection(window).chunks()  # says why, if the window is empty
    since = None if window.since is None else window.since - LOOK_BACK
    history = games.with_selection(Selection(since=since, until=window.until))
    # A study builds timelines with outcomes first, and its other analyses reuse their sort.
    order = time_order(history, depth, seed, cargo_for(window, outcomes), USUAL_REACH if outcomes else depth)
    *game_starts, dated = order.starts(0)
    if not dated:
        raise NotEnoughDataError(f"None of the {order.undated:,} games has a full date, so they have no order.")

    bucket_count, scratch = -(-dated // planned_piece_rows(dated)), games.scratch()
    pieces = zip(order.pieces, game_starts, order.starts(depth), strict=False)
    route = partial(rows_of_piece, depth=depth, outcomes=outcomes, bucket_count=bucket_count)
    rows, names = together(
        partial(regroup, route, pieces, bucket_count, scratch, "Grouping games by player"),
        lambda: spellings_by_player(history, bucket_count) if Extras.NAMES in extras else None,
    )
    filled = [number for number in range(bucket_count) if rows[number].rows]
    if not filled:
        raise NotEnoughDataError(f"None of the {dated:,} games with a full date names a player.")
    sort = partial(sort_bucket, rule=rule, resumptions=_resumptions(order.months), scratch=scratch)
    items = [(number, rows[number], names[number] if names else None) for number in filled]
    buckets = run(sort, items, "Ordering players' games")
    return Timelines(depth, extras, dict(zip(filled, buckets, strict=True)), bucket_count, order, history.chunks())


def _resumptions(months: np.ndarray) -> np.ndarray:
    """The first second of each month with games that follows a month without."""
    return months[1:][np.diff(months) > 1].astype("M8[M]").astype("M8[s]").view(np.int64)
