"""How one line's burstiness changes as the database grows: by players, the most active first, and in time.

Each game is given the step at which it enters. One pass over the games then serves every step, since a further step
costs only as much as the line has events.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, count, pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from chessdask.analyses.bursts.lines import describe_gaps
from chessdask.engine.key_counts import Totals, count_keys
from chessdask.engine.ordering import distinct_values, group_order
from chessdask.engine.scratch import Scratch
from chessdask.engine.tasks import fold
from chessdask.errors import ChessdaskError
from chessdask.stats.gaps import MIN_EVENTS, Gaps
from chessdask.stats.tally import Tally
from chessdask.store.line_counts import TopLine
from chessdask.store.ordinal import LinePiece, OrderedLines

_USUAL_STEPS = 30  # at most; this gives the paper's 50,000 games a step for its 1.4 million
_MOST_STEPS = 1000


@dataclass(frozen=True)
class Stage:
    """Some games of a stretch of ordinal time, and the line's gaps among them. `earlier + later` joins stretches."""

    games: int
    players: int  # who are first seen in this stretch
    renumbered: Gaps  # with time counted in these games alone
    database: Gaps  # with time counted in all games

    def __add__(self, later: Self) -> Self:
        renumbered = self.renumbered + later.renumbered.delayed(self.games)
        return type(self)(
            self.games + later.games, self.players + later.players, renumbered, self.database + later.database
        )


class _Stages(NamedTuple):
    by_players: list[Stage]  # all that has entered by each step
    by_time: dict[int, Stage]  # what enters at each step


@dataclass(frozen=True)
class _Plan:
    line: int
    step: int
    activity: Tally  # how many players have each number of games

    @property
    def player_steps(self) -> int:
        return math.ceil(self.activity.values @ self.activity.counts / self.step)

    def entry_steps(self, ids: np.ndarray, games: np.ndarray) -> np.ndarray:
        """Players queue from the most active, and each step admits players whose games add up to `step`.

        Equally active players queue by id, which is a hash, so their places are known without sorting them.
        """
        level_games = self.activity.values * self.activity.counts
        ahead = np.cumsum(level_games[::-1])[::-1] - level_games
        level = np.searchsorted(self.activity.values, games)
        places = ahead[level] + ids / 2.0**64 * (level_games[level] - games)
        return np.where(ids == 0, self.player_steps - 1, places // self.step).astype(np.int32)


def choose_step(step: int | None, games: int, events: int) -> int:
    """The user's step, or a round number of games that gives a curve its points and each point its events."""
    if step is None:
        least = max(games / _USUAL_STEPS, MIN_EVENTS * games / events)
        return next(size for power in count() for size in (10**power, 2 * 10**power, 5 * 10**power) if size >= least)
    if games > _MOST_STEPS * step:
        least = math.ceil(games / _MOST_STEPS)
        raise ChessdaskError(f"A step of {step:,} is too small for {games:,} games. Use {least:,} or more.")
    return step


def aggregate(lines: OrderedLines, top: TopLine, step: int, paper: bool, scratch: Scratch) -> pd.DataFrame:
    """A row for each step of each curve: `order` ("players" or "time"), `clock`, `games`, `players` and the gaps."""
    totals, players = count_keys(_seats, lines.pieces, len(lines.pieces), scratch, "players' games")
    measure = partial(_stages_of_piece, plan=_Plan(top.line, step, players.histogram))
    stages = fold(measure, zip(lines.pieces, totals, strict=True), _join, "Growing the database")
    # A step may bring no game, as when one player fills several, or all its players' opponents are in already.
    by_players = {stage.games: stage for stage in stages.by_players if stage.games}.values()
    by_time = accumulate(stages.by_time.values())
    return pd.DataFrame(
        [
            *(_row("players", "renumbered", stage, paper) for stage in by_players),
            *(_row("players", "database", stage, paper) for stage in by_players),
            *(_row("time", "database", stage, paper) for stage in by_time),
        ]
    )


def _row(order: str, clock: str, stage: Stage, paper: bool) -> dict[str, Any]:
    size = {"games": stage.games, "players": stage.players}
    return {"order": order, "clock": clock, **size, **describe_gaps(getattr(stage, clock), paper)}


def _seats(piece: LinePiece) -> tuple[int, np.ndarray]:
    """The ids of each game's White and Black in turn, and the number of seats before this piece."""
    return 2 * piece.start, np.column_stack(list(piece.read("white_id", "black_id").values())).ravel()


def _stages_of_piece(item: tuple[LinePiece, Totals], plan: _Plan) -> _Stages:
    piece, totals = item
    ids, seated = distinct_values(_seats(piece)[1])
    players = totals.of(ids)
    entries = plan.entry_steps(ids, players["popularity"])
    first_games = players["first_seen"] // 2
    new = (first_games >= piece.start) & (ids != 0)
    is_event = piece.read("line")["line"] == plan.line

    game_entries = np.minimum(entries.take(seated[0::2]), entries.take(seated[1::2]))
    players_in = np.bincount(entries[new], minlength=plan.player_steps).cumsum()
    by_players = list(_grow_by_players(game_entries, is_event, players_in, piece.start))
    return _Stages(by_players, dict(_grow_in_time(is_event, first_games[new], piece.start, plan.step)))


def _grow_by_players(entries: np.ndarray, is_event: np.ndarray, players_in: np.ndarray, start: int) -> Iterator[Stage]:
    events = np.flatnonzero(is_event)
    event_entries, next_event = entries[events], np.cumsum(is_event) - is_event
    entering, bounds = group_order(entries, len(players_in))
    # Of the games admitted so far, how many lie after the previous event and up to each one.
    games_between = np.zeros(len(events) + 1, np.int64)
    for step, (first, last) in enumerate(pairwise(bounds)):
        games_between += np.bincount(next_event.take(entering[first:last]), minlength=len(games_between))
        admitted = np.flatnonzero(event_entries <= step)
        renumbered, database = games_between.cumsum().take(admitted), events.take(admitted) + start
        yield Stage(int(last), int(players_in[step]), Gaps.of(renumbered), Gaps.of(database))


def _grow_in_time(is_event: np.ndarray, first_games: np.ndarray, start: int, step: int) -> Iterator[tuple[int, Stage]]:
    stop = start + len(is_event)
    new_players = np.bincount(first_games // step, minlength=stop // step + 1)
    for number in range(start // step, math.ceil(stop / step)):
        first, last = max(number * step, start), min((number + 1) * step, stop)
        gaps = Gaps.of(np.flatnonzero(is_event[first - start : last - start]))
        yield number, Stage(last - first, int(new_players[number]), gaps, gaps.delayed(first))


def _join(earlier: _Stages, later: _Stages) -> _Stages:
    by_players = [first + second for first, second in zip(earlier.by_players, later.by_players, strict=True)]
    shared = {step: earlier.by_time[step] + later.by_time[step] for step in earlier.by_time.keys() & later.by_time}
    return _Stages(by_players, earlier.by_time | later.by_time | shared)
