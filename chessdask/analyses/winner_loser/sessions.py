"""From a bucket's timelines to sessions of play, and which games can be outcomes."""

from collections import Counter
from functools import partial

import numpy as np

from chessdask.analyses.timelines import pool_code
from chessdask.analyses.winner_loser.settings import Settings
from chessdask.models.streaks.history import DRAW, Careers, Past, changes, history, places
from chessdask.pgn.schema import EVENT_KINDS, SITES

Rows = dict[str, np.ndarray]

COLUMNS = (
    *("player", "opponent", "white", "score", "rating", "opponent_rating", "pool", "second", "duration", "key", "game"),
    *("base_seconds", "increment_seconds", "event_kind", "played", "timed", "standard", "rated", "selected"),
)
NO_START_TIME = "no start time"
USABLE = "usable"
NO_RATINGS = "no ratings"
SIMULTANEOUS = "simul or correspondence game"

_OVERLAP_SLACK = 10  # seconds by which a duration that was read from the clocks may be too long
_CORRESPONDENCE = [pool_code(site, "correspondence") for site in (None, *SITES)]
_SIMUL = EVENT_KINDS.index("simul")


def take(rows: Rows, which: np.ndarray | slice) -> Rows:
    """Some rows of every column."""
    if isinstance(which, np.ndarray) and which.dtype == bool:
        if which.all():
            return dict(rows)
        which = np.flatnonzero(which)
    return {name: column[which] for name, column in rows.items()}


def screen(rows: Rows, paper: bool) -> tuple[Rows, Counter[str]]:
    """The games that can be history, with `eligible` on those that can be outcomes unless drawn.

    Also counts each selected game once, as USABLE or under the first reason why it is not.
    By default history is whatever the player last played. The authors see only the games that they analyse.
    """
    unfit_for_history = {
        "not played to a result": ~rows["played"],
        NO_START_TIME: ~rows["timed"],
        SIMULTANEOUS: np.isin(rows["pool"], _CORRESPONDENCE) | (rows["event_kind"] == _SIMUL),
    }
    unfit = unfit_for_history | {"not standard chess": ~rows["standard"]}
    if paper:
        unfit["casual or tournament game"] = ~rows["rated"] | (rows["event_kind"] > EVENT_KINDS.index("game"))
    unfit[NO_RATINGS] = (rows["rating"] <= 0) | (rows["opponent_rating"] <= 0)

    eligible = rows["selected"].copy()
    once_a_game = rows["white"] | (rows["opponent"] == 0)
    fates: Counter[str] = Counter()
    for reason, applies in unfit.items():
        fates[reason] = int(np.count_nonzero(applies & eligible & once_a_game))
        eligible &= ~applies
    fates["draw"] = int(np.count_nonzero((rows["score"] == DRAW) & eligible & once_a_game))
    fates[USABLE] = int(np.count_nonzero(eligible & once_a_game)) - fates["draw"]

    rows = rows | {"eligible": eligible}
    if paper:
        return take(rows, eligible), fates
    rows = take(rows, ~np.logical_or.reduce(list(unfit_for_history.values())))
    return take(rows, ~_still_running(rows)), fates


def covariates(rows: Rows, settings: Settings) -> Rows:
    """`in_session`, `fresh` and `past_*` (see `RatedCareers`) and `history_N` for each window, after `screen`."""
    if not settings.paper:
        return _covariates(rows, changes(rows["player"]), _pauses(rows), settings)
    # The authors follow each time control apart, and measure pauses from one start to the next.
    career = ("player", "pool", "base_seconds", "increment_seconds")
    order = np.lexsort([rows[name] for name in reversed(career)])
    rows = take(rows, order)
    pauses = np.diff(rows["second"], prepend=0)
    return take(_covariates(rows, changes(*(rows[name] for name in career)), pauses, settings), np.argsort(order))


def _covariates(rows: Rows, starts_career: np.ndarray, pauses: np.ndarray, settings: Settings) -> Rows:
    in_a_row = places(starts_career | (pauses > settings.session_gap))
    careers = Careers(rows["score"], places(starts_career), in_a_row)
    met = partial(_met, rows["opponent"], in_a_row)
    return {
        "in_session": in_a_row > 0,
        "fresh": (~met(1) * (2 - met(2).view(np.int8))).astype(np.int8),
        **{f"past_{name}": values for name, values in Past.of(careers)._asdict().items()},
        **{f"history_{window}": history(careers, window, settings.paper) for window in settings.windows},
    }


def _met(opponent: np.ndarray, in_a_row: np.ndarray, games_ago: int) -> np.ndarray:
    return (opponent == np.roll(opponent, games_ago)) & (opponent != 0) & (in_a_row >= games_ago)


def _still_running(rows: Rows) -> np.ndarray:
    """Games that had not ended when the player's next began, so that their results were not yet known."""
    until_next = np.roll(rows["second"], -1) - rows["second"]
    lasted = np.maximum(rows["duration"].astype(np.int64) - _OVERLAP_SLACK, 0)
    return (until_next <= lasted) & ~np.roll(changes(rows["player"]), -1)


def _pauses(rows: Rows) -> np.ndarray:
    """Seconds since the previous row's game ended. With no duration, it is taken to fill the clocks for 40 moves."""
    allowance = 2 * np.maximum(rows["base_seconds"] + 40 * rows["increment_seconds"], 0)
    lasted = np.where(rows["duration"] >= 0, rows["duration"], allowance)
    return np.diff(rows["second"], prepend=0) - np.roll(lasted, 1)
