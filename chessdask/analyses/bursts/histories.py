"""From a bucket of timelines to each player's three series of events.

database: games on the player's favourite line, at their ordinal times in the whole database
own:      the same games, numbered among all the games of that player
real:     all the player's games, at the times when they started
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from chessdask.analyses.bursts.permutations import Calendar
from chessdask.analyses.timelines import Players, TimelineBucket
from chessdask.engine.ordering import distinct_values, stable_order
from chessdask.jit import kernel
from chessdask.pgn.schema import DAY, SECOND
from chessdask.stats.gaps import MIN_EVENTS

LINE_CLOCKS = ("database", "own")
CLOCKS = (*LINE_CLOCKS, "real")
LINE_COLUMNS = ("line", "ordinal", "white")
ALL_COLUMNS = (*LINE_COLUMNS, "second", "timed", "stretch")


class Favourites(NamedTuple):
    """Each player's most played line, of their selected games that have one. Ties go to the lower line id."""

    row: np.ndarray  # one of the games on it, or -1
    events: np.ndarray
    games_with_line: np.ndarray
    distinct_lines: np.ndarray


class RealTimes(NamedTuple):
    """Start times in each player's own unit, cut into runs wherever the time since the last game is not a gap."""

    ticks: np.ndarray
    run_offsets: np.ndarray  # into the rows
    player_offsets: np.ndarray  # into the runs
    unit_seconds: np.ndarray  # for each player: a second, or a day

    def measurable(self) -> np.ndarray:
        """Who has enough gaps, of a unit or more on average. Shorter ones round to 0, which looks like bursts."""
        spans = self.ticks[self.run_offsets[1:] - 1] - self.ticks[self.run_offsets[:-1]]
        gaps = np.diff(self.run_offsets[self.player_offsets]) - np.diff(self.player_offsets)
        return (gaps + 1 >= MIN_EVENTS) & (np.add.reduceat(spans, self.player_offsets[:-1]) >= gaps)


@dataclass(frozen=True)
class Histories:
    """The whole timelines of some players. Player i has rows `offsets[i]:offsets[i + 1]`."""

    ids: np.ndarray
    games: np.ndarray  # how many of each player's rows are selected
    offsets: np.ndarray
    rows: dict[str, np.ndarray]
    has_line: np.ndarray
    favourites: Favourites
    on_favourite: np.ndarray

    @classmethod
    def of_focal(cls, bucket: TimelineBucket, min_games: int) -> Self:
        """The focal players who have at least `min_games` selected games."""
        players = bucket.players()
        histories = cls._read(bucket, players, players.focal & (np.diff(players.starts) >= min_games), ALL_COLUMNS)
        enough = histories.games >= min_games  # a selection may leave fewer than the timeline holds
        return histories if enough.all() else cls.of_ids(bucket, histories.ids[enough])

    @classmethod
    def of_ids(cls, bucket: TimelineBucket, ids: np.ndarray, columns: tuple[str, ...] = ALL_COLUMNS) -> Self:
        """Those of `ids` who are in the bucket and have a selected game."""
        players = bucket.players()
        return cls._read(bucket, players, np.isin(players.id, ids) & players.active, columns)

    @classmethod
    def _read(cls, bucket: TimelineBucket, players: Players, wanted: np.ndarray, columns: tuple[str, ...]) -> Self:
        sizes = np.diff(players.starts)
        rows = bucket.read("selected", *columns, rows=np.repeat(wanted, sizes))
        offsets = np.append(0, np.cumsum(sizes[wanted]))
        has_line = rows["selected"] & (rows["ordinal"] >= 0)
        favourites = _favourites(rows["line"], has_line, offsets)
        on_favourite = has_line & (rows["line"] == np.repeat(rows["line"][favourites.row], sizes[wanted]))
        games = _count_each(rows["selected"], offsets)
        return cls(players.id[wanted], games, offsets, rows, has_line, favourites, on_favourite)

    def for_each_row(self, values: np.ndarray) -> np.ndarray:
        return np.repeat(values, np.diff(self.offsets))

    def calendars(self, chosen: np.ndarray) -> dict[str, Calendar]:
        """On each of the LINE_CLOCKS, the games among which the chosen players' openings can be permuted."""
        rows = np.flatnonzero(self.has_line & self.for_each_row(chosen))
        sizes = self.favourites.games_with_line[chosen]
        offsets = np.append(0, np.cumsum(sizes))
        # Row numbers serve as the own clock, since only differences within a player matter.
        own = Calendar(rows, self.rows["white"][rows], self.on_favourite[rows], offsets)
        ordinals = self.rows["ordinal"][rows]
        # A timeline puts the games of one day in order of rounds, which the database's clock does not.
        keys = ordinals + np.repeat(np.arange(len(sizes)) * (ordinals.max(initial=0) + 1), sizes)
        order = slice(None) if (keys[1:] > keys[:-1]).all() else stable_order(keys)
        return {"database": Calendar(ordinals[order], own.white[order], own.favourite[order], offsets), "own": own}

    def real_times(self) -> RealTimes:
        """A selected game's gap is the time since the player's previous game, selected or not.

        Gaps in seconds and in days are never mixed: a player has the kind that they have more of.
        """
        stretch, timed = self.rows["stretch"], self.rows["timed"]
        has_gap = self.rows["selected"] & (stretch == np.roll(stretch, 1))
        has_gap[self.offsets[:-1]] = False
        in_seconds = 2 * _count_each(has_gap & timed, self.offsets) >= _count_each(has_gap, self.offsets)
        has_gap &= timed == self.for_each_row(in_seconds)
        ticks = self.rows["second"]
        if not timed.all():
            ticks = np.where(timed, ticks, ticks // (DAY // SECOND))
        run_offsets = np.append(np.flatnonzero(~has_gap), len(ticks))
        unit_seconds = np.where(in_seconds, 1, DAY // SECOND)
        return RealTimes(ticks, run_offsets, np.searchsorted(run_offsets, self.offsets), unit_seconds)


def _count_each(marked: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    return np.diff(offsets) if marked.all() else np.add.reduceat(marked, offsets[:-1], dtype=np.int64)


def _favourites(line: np.ndarray, has_line: np.ndarray, offsets: np.ndarray) -> Favourites:
    lines, numbered = map(np.array, distinct_values(line))
    return Favourites(*_find_favourites(lines, numbered, has_line, offsets, np.zeros(len(lines), np.int64)))


@kernel
def _find_favourites(
    lines: np.ndarray, numbered: np.ndarray, has_line: np.ndarray, offsets: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """The fields of `Favourites`. Row r is on `lines[numbered[r]]`; `counts` is zeroed working space."""
    found = np.empty((4, len(offsets) - 1), np.int64)
    for player in range(len(offsets) - 1):
        best_row, most, games, distinct = -1, 0, 0, 0
        for row in range(offsets[player], offsets[player + 1]):
            counts[numbered[row]] += has_line[row]
            games += has_line[row]
        for row in range(offsets[player], offsets[player + 1]):
            if has_line[row]:
                count, counts[numbered[row]] = counts[numbered[row]], 0
                distinct += count > 0
                if count > most or (count == most and lines[numbered[row]] < lines[numbered[best_row]]):
                    best_row, most = row, count
        found[0, player], found[1, player], found[2, player], found[3, player] = best_row, most, games, distinct
    return found
