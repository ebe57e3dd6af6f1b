"""Who plays each game: players wait for another game at the same speed, and others start a session when too few do."""

from typing import NamedTuple

import numpy as np

from chessdask.hashing import combine
from chessdask.jit import hot_step, kernel
from chessdask.models.synthetic import players as traits
from chessdask.models.synthetic.plan import Batch
from chessdask.models.synthetic.schedule import TIME_CONTROLS, Schedule

# In seconds. Gaps within a session are at most 180 and those between sessions above 600, so that any threshold between
# the two finds the true sessions.
_SHORTEST_PAUSE, _LONGEST_PAUSE = 3, 60
_PATIENCE = 120
_REST = 600

_PLAYS_ON = 0.85
_PICKS_BEFORE_TAKING_ANYONE = 1000


class Pairing(NamedTuple):
    """Seat 2g is White's in game g, and seat 2g + 1 is Black's."""

    players: np.ndarray  # the numbers of everyone who is active during the batch
    seated: np.ndarray  # by seat: a position in `players`
    previous: np.ndarray  # by seat: that player's seat in the previous game of the session, or -1


class _Queues(NamedTuple):
    """The seats whose players will want another game, by time control and then by when they are ready."""

    seat: np.ndarray
    ready: np.ndarray
    head: np.ndarray  # by time control: the first entry not yet served
    stop: np.ndarray


class _Club(NamedTuple):
    activity: np.ndarray
    rested_at: np.ndarray
    first_active: np.ndarray  # by game
    active: int


def draw_pairing(batch: Batch, schedule: Schedule) -> Pairing:
    plan = batch.plan
    first_active = plan.first_active(batch.games)
    players = np.arange(first_active[0], first_active[-1] + plan.active_players)
    rested_at = np.zeros(len(players), np.int64)
    club = _Club(traits.activity(plan, players), rested_at, first_active - players[0], int(plan.active_players))
    pairing = Pairing(players, *np.full((2, 2 * len(first_active)), -1))
    _seat_players(schedule, _queues(schedule, batch.random("queues")), club, plan.bits("seats", batch.games), pairing)
    return pairing


def _queues(schedule: Schedule, random: np.random.Generator) -> _Queues:
    seats = np.flatnonzero(random.random(2 * len(schedule.end)) < _PLAYS_ON)
    ready = schedule.end[seats // 2] + random.integers(_SHORTEST_PAUSE, _LONGEST_PAUSE, len(seats))
    control = schedule.control[seats // 2]
    # One sort of packed values is several times faster than a stable argsort. Seats fit 20 bits, and times 36.
    order = np.sort(control << 56 | (ready - schedule.start[0]) << 20 | np.arange(len(seats))) & (2**20 - 1)
    bounds = np.searchsorted(control[order], np.arange(len(TIME_CONTROLS) + 1))
    return _Queues(seats[order], ready[order], bounds[:-1].copy(), bounds[1:])


@kernel
def _seat_players(schedule: Schedule, queues: _Queues, club: _Club, bits: np.ndarray, pairing: Pairing) -> None:
    for game in range(len(bits)):
        now = schedule.start[game]
        first_colour = np.int64(bits[game] >> np.uint64(63))
        for turn in range(2):
            seat = 2 * game + (turn ^ first_colour)
            opponent = pairing.seated[seat ^ 1]
            previous = _next_waiting(queues, schedule.control[game], now)
            if previous >= 0 and pairing.seated[previous] != opponent:
                player = pairing.seated[previous]
                pairing.previous[seat] = previous
            else:
                player = _starts_session(club, game, now, opponent, combine(bits[game], turn))
            pairing.seated[seat] = player
            club.rested_at[player] = schedule.end[game] + _REST


@hot_step
def _next_waiting(queues: _Queues, control: int, now: int) -> int:
    """The last seat of the player who has waited longest without giving up, or -1."""
    for entry in range(queues.head[control], queues.stop[control]):
        if queues.ready[entry] > now:
            break
        queues.head[control] += 1
        if now <= queues.ready[entry] + _PATIENCE:
            return queues.seat[entry]
    return -1


@hot_step
def _starts_session(club: _Club, game: int, now: int, opponent: int, bits: np.uint64) -> int:
    """A rested player, drawn in proportion to activity. If a tiny club has nobody free, someone plays two at once."""
    picks = 0
    while True:
        picks += 1
        pick = combine(bits, picks)
        player = club.first_active[game] + (np.int64(pick >> np.uint64(32)) * club.active >> 32)
        is_keen = np.uint32(pick) < club.activity[player] * 2.0**32
        is_willing = is_keen and club.rested_at[player] < now
        if player != opponent and (is_willing or picks > _PICKS_BEFORE_TAKING_ANYONE):
            return player
