"""The cohorts of the paper's simulation study: one long session a player, no draws and no rating updates."""

import numpy as np

from chessdask.jit import kernel
from chessdask.models.streaks.history import LOSS, WIN, Careers, history, history_at
from chessdask.models.winner_loser.model import PlayerGames

# The authors' estimates for bullet players rated 1700 to 1900.
_GAMMA1, _GAMMA2 = 0.091, 0.0038
_MU_ALPHA, _TAU_ALPHA, _TAU_BETA = -0.075, 0.05, 0.1
_RATING_DIFF_SCALE = 30


def simulate_cohort(
    mu_beta: float, players: int, games: int, window: int, random: np.random.Generator
) -> tuple[PlayerGames, np.ndarray]:
    """`games` games for each player, and the players' true betas."""
    alpha, beta = random.normal(_MU_ALPHA, _TAU_ALPHA, players), random.normal(mu_beta, _TAU_BETA, players)
    player = np.repeat(np.arange(players), games)
    white = random.integers(2, size=len(player))
    rating_diff = random.laplace(0, _RATING_DIFF_SCALE, len(player))
    margins = alpha[player] + _GAMMA1 * white + _GAMMA2 * rating_diff - random.logistic(size=len(player))
    score = _play(margins.reshape(players, games), beta, min(window, games)).ravel()
    earlier = np.tile(np.arange(games), players)
    recent = history(Careers(score, earlier, earlier), window)
    return PlayerGames.from_rows(player, score == WIN, recent, [white, rating_diff]), beta


@kernel
def _play(margins: np.ndarray, beta: np.ndarray, window: int) -> np.ndarray:
    """A game is won if its margin, the other log odds less a logistic variate, is positive once history is added."""
    scores = np.empty(margins.shape, np.int8)
    totals = np.zeros(margins.shape[1] + 1, np.int64)
    for player in range(len(beta)):
        for game in range(margins.shape[1]):
            boost = beta[player] * history_at(totals, game, min(window, game), game, 0)
            scores[player, game] = WIN if margins[player, game] + boost > 0 else LOSS
            totals[game + 1] = totals[game] + scores[player, game]
    return scores
