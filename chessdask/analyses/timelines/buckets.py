"""A bucket of timelines: some players' games, each player's contiguous and in order."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from chessdask.analyses.timelines.focal import BOT, FocalRule, Players, first_values
from chessdask.analyses.timelines.rows import MARKS, marked, title_in
from chessdask.columns import numbers
from chessdask.engine.batch_files import widened
from chessdask.engine.ordering import break_ties, distinct_values, gather, group_order, inverse_order
from chessdask.engine.regroup import Bucket
from chessdask.engine.scratch import Scratch
from chessdask.engine.sorted_buckets import ALL_ROWS, SavedArrays, SortedBucket
from chessdask.store.players import display_names


@dataclass(frozen=True)
class TimelineBucket:
    """The whole timelines of some players. Small, picklable and readable many times."""

    rows: int
    player_count: int
    focal_count: int
    _rows: SortedBucket
    _players: SavedArrays
    _spellings: Bucket | None
    _resumptions: np.ndarray  # the seconds at which games resume after missing months

    def players(self) -> Players:
        """Who is here, where their rows are, and whether they are focal."""
        arrays = {name: values.copy() for name, values in self._players.load().items()}
        return Players(**arrays | {"starts": np.append(arrays["starts"], self.rows)})

    def names(self, ids: np.ndarray) -> pa.Array:
        """The display names of some of its players: for each, the spelling that most games use."""
        if self._spellings is None:
            raise LookupError("these timelines were built without Extras.NAMES")
        return display_names(self._spellings, ids)

    def read(self, *names: str, rows: np.ndarray | slice = ALL_ROWS) -> dict[str, np.ndarray]:
        """Some columns, by player and then in order of play, as arrays that the caller owns. `rows` indexes them.

        - `player` (uint64), `white`, `rating` (int16; 0 if unknown), `title` (int8 into TITLES, or -1)
        - `second` (int64; the start, since 1970), `timed` (whether the time of day is known)
        - `stretch` (int32): a gap in real time means something only between rows of one stretch, since others
          differ in precision or have a month without games between them
        - `selected`: whether the game meets the selection's dates, speed and time control
        - `line` (uint64) and `ordinal` (int64; the unfiltered database's clock, or -1 for a game with no line)

        With `Extras.OUTCOMES` there are also:

        - `opponent` (uint64), `opponent_rating` and `rating_change` (int16), each 0 if unknown
        - `score` (int8 half points; -1 if unfinished), `played` (a real outcome), `rated` (unless said not to be)
        - `pool` (int8; see `pool_name`), `standard`, `event_kind` (int8 into EVENT_KINDS, or -1)
        - `base_seconds`, `increment_seconds`, `duration` (int32 seconds; -1 if unknown)
        - `key` (uint64) and `game` (int64; its position in time), each the same for both sides
        """
        made_from = {"stretch": ["second", "marks"], "title": ["marks"]}
        made_from |= {name: [column] for name, (column, _) in MARKS.items()}
        columns = self._rows.read((stored for name in names for stored in made_from.get(name, [name])), rows)
        columns |= {name: marked(columns, name) for name in names if name in MARKS}
        if "title" in names:
            columns["title"] = title_in(columns["marks"])
        if "stretch" in names:
            columns["stretch"] = marked(columns, "timed").astype(np.int32)
            if len(self._resumptions):
                columns["stretch"] += 2 * np.searchsorted(self._resumptions, columns["second"], side="right")
        return {name: columns[name] for name in names}


def sort_bucket(
    item: tuple[int, Bucket, Bucket | None], rule: FocalRule, resumptions: np.ndarray, scratch: Scratch
) -> TimelineBucket:
    """Order one bucket of rows, which arrive in time order, and describe its players."""
    number, bucket, spellings = item
    table = bucket.read_narrow(["player", "tie_break", "marks", "rating"])
    tie_breaks, table = numbers(table["tie_break"]), widened(table.drop_columns("tie_break"))
    ids, starts, order = _group_by_player(numbers(table["player"]))
    if tie_breaks.any():  # in a Lichess dump no game has an end or a round
        _order_ties(order, starts, gather(numbers(bucket.read(["second"])["second"]), order), tie_breaks)
    players = _describe(ids, starts, {name: gather(numbers(table[name]), order) for name in ("marks", "rating")})
    players = players._replace(focal=rule.admits(players), starts=starts[:-1])
    return TimelineBucket(
        bucket.rows,
        len(ids),
        int(players.focal.sum()),
        SortedBucket.save(bucket, order, scratch, f"order-{number}"),
        SavedArrays.save(scratch, f"players-{number}", **players._asdict()),
        spellings,
        resumptions,
    )


def _group_by_player(player: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The ids in ascending order, where each one's rows will start, and the stable order that puts them there."""
    ids, indices = distinct_values(player)
    ascending = np.argsort(ids)
    order, starts = group_order(gather(inverse_order(ascending), indices), len(ids))
    return ids[ascending], starts, order


def _order_ties(order: np.ndarray, starts: np.ndarray, ordered_times: np.ndarray, tie_breaks: np.ndarray) -> None:
    """Reorder, in place, a player's games that start together: by end and round, and otherwise as they are."""
    ties_previous = np.append(False, ordered_times[1:] == ordered_times[:-1])
    ties_previous[starts[:-1]] = False
    break_ties(order, ties_previous, tie_breaks)


def _describe(ids: np.ndarray, starts: np.ndarray, rows: dict[str, np.ndarray]) -> Players:
    selected, rating, title = marked(rows, "selected"), rows["rating"], title_in(rows["marks"])
    active = np.logical_or.reduceat(selected, starts[:-1])
    return Players(
        id=ids,
        starts=starts,
        focal=active,
        active=active,
        rating=first_values(rating, selected & (rating > 0), starts, missing=0),
        title=first_values(title, selected & (title >= 0), starts, missing=-1),
        bot=np.logical_or.reduceat(title == BOT, starts[:-1]),
    )
