"""Cohorts drawn from the hierarchical model itself, with plain NumPy and none of the package's likelihood code."""

import numpy as np
import pandas as pd

from chessdask.models.winner_loser import PlayerGames

TRUTH = {
    "mu_alpha": -0.05,
    "mu_beta": 0.1,
    "gamma1": 0.1,
    "gamma2": 0.004,
    "tau_alpha": 0.5,
    "tau_beta": 0.3,
    "rho": 0.2,
}


def cohort(games, seed, **truth):
    """A frame in which player j has `games[j]` games, and each player's true (alpha, beta)."""
    truth, rng = TRUTH | truth, np.random.default_rng(seed)
    first, second = rng.standard_normal((2, len(games)))
    alpha = truth["mu_alpha"] + truth["tau_alpha"] * first
    beta = truth["mu_beta"] + truth["tau_beta"] * (truth["rho"] * first + np.sqrt(1 - truth["rho"] ** 2) * second)
    player = np.repeat(np.arange(len(games)), games)
    white = rng.integers(2, size=len(player))
    rating_diff = rng.laplace(0, 80, len(player)).round()
    history = rng.choice([-0.5, 0.0, 0.5], len(player), p=[0.4, 0.2, 0.4])
    history += (history != 0) * rng.normal(0, 0.02, len(player))  # as if centred on a running mean
    log_odds = alpha[player] + beta[player] * history + truth["gamma1"] * white + truth["gamma2"] * rating_diff
    win = (rng.logistic(size=len(player)) < log_odds).astype(int)
    frame = pd.DataFrame({"player": player, "win": win, "white": white, "rating_diff": rating_diff, "history": history})
    return frame, np.array([alpha, beta])


def block_of(frame, covariates=("white", "rating_diff")):
    player, win, history, *rest = (frame[name].to_numpy() for name in ("player", "win", "history", *covariates))
    return PlayerGames.from_rows(player, win, history, rest)
