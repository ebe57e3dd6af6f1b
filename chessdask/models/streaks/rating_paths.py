"""The ratings that a player would have gone through, had the results come from the fitted model."""

import numpy as np

from chessdask.jit import kernel
from chessdask.models.glicko import after_game
from chessdask.models.streaks.history import DRAW, LOSS, WIN, RatedCareers, history_at

# The authors' settings. Opponents are given the player's own deviation, since game records hold none.
_DEVIATION = 50.0
_VOLATILITY = 0.04


def rating_paths(
    games: RatedCareers, first: int, window: int, slopes: np.ndarray, rest: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """One player's rating before each game from row `first` on, as [draw, game]. Drawn games stay drawn.

    `slopes[draw]` holds the coefficients of history, of history in a rematch, and of the rating difference;
    `rest[draw, game]` is the remainder of the log odds. Simulated results feed both the history and the rating.
    """
    careers, later = games.careers, slice(first, None)
    totals = np.append(0, np.cumsum(careers.score, dtype=np.int64))
    recent = np.minimum(careers.in_a_row[later], window, dtype=np.int64)
    history_slopes = slopes[:, [0]] + slopes[:, [1]] * (games.fresh[later] == 0)
    opponents = (games.rating[later] - games.rating_diff[later]).astype(np.float64)
    # A game is won when its log odds exceed a logistic variate, so each one's luck can be folded into `rest`.
    margins = rest - random.logistic(size=rest.shape)
    paths = np.full(rest.shape, float(games.rating[first]))
    for draw, path in enumerate(paths):
        _walk(totals.copy(), recent, opponents, history_slopes[draw], float(slopes[draw, 2]), margins[draw], path)
    return paths


@kernel
def _walk(
    totals: np.ndarray,
    recent: np.ndarray,
    opponents: np.ndarray,
    history_slopes: np.ndarray,
    rating_slope: float,
    margins: np.ndarray,
    path: np.ndarray,
) -> None:
    """Fill `path` from its first value, replacing the last of `totals` with those of the simulated results."""
    first = len(totals) - 1 - len(path)
    state = (path[0], _DEVIATION, _VOLATILITY)
    recorded_total = totals[first]
    for game in range(len(path)):
        row = first + game
        path[game] = state[0]
        score, recorded_total = totals[row + 1] - recorded_total, totals[row + 1]
        if score != DRAW:
            margin = margins[game] + history_slopes[game] * history_at(totals, row, recent[game], row, 0)
            score = WIN if margin + rating_slope * (state[0] - opponents[game]) > 0 else LOSS
        totals[row + 1] = totals[row] + score
        state = after_game(state, opponents[game], state[1], score / WIN)
