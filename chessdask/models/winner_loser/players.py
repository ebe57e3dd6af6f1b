"""Each player's own alpha and beta, worked out a block at a time from the draws of the global parameters."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import ndtri

from chessdask.hashing import salted
from chessdask.models.winner_loser.conditional import batches
from chessdask.models.winner_loser.importance import normalised
from chessdask.models.winner_loser.model import PlayerGames, Point, Posterior
from chessdask.models.winner_loser.quadratics import Quadratics

QUANTILES = {"low": 0.025, "low66": 0.17, "median": 0.5, "high66": 0.83, "high": 0.975}
_QUANTITIES = ("alpha", "beta", "win_change")
_STATISTICS = ("mean", "sd", *QUANTILES)
# Summaries use this many draws over all players. The more players, the less the global draws differ.
_SUMMARY_DRAWS, _FEWEST_SUMMARY_DRAWS = 2_000_000, 200
# A player whose log odds vary more than this can have a visibly skewed posterior. Each of their draws is chosen among
# several by the true likelihood.
_SKEWED_VARIANCE, _CANDIDATES = 0.15, 16


def win_change(beta: Any) -> Any:
    """logistic(beta) - 1/2: about the chance of winning an even game after a win, less that after a loss."""
    return np.tanh(beta / 2) / 2


def player_means(block: PlayerGames, centre: Point) -> np.ndarray:
    """The mean of (alpha, beta) for each player, [player, 2], with the global parameters fixed at `centre`."""
    given = Quadratics.of(block, centre).given(np.arange(len(block.players)), centre[None])
    return np.hstack([given.mean_a[:, 0], given.mean_b[:, 0]]) + centre.coefficients[:2]


def player_draws(block: PlayerGames, posterior: Posterior) -> np.ndarray:
    """Draws of alpha and beta, [2, player, draw]. Draw s belongs with draw s of the global parameters."""
    draws = np.empty((2, len(block.players), len(posterior.points.scales)))
    for members, batch in _draw_batches(block, posterior, posterior.points):
        draws[:, members] = batch
    return draws


def player_summaries(block: PlayerGames, posterior: Posterior) -> dict[str, np.ndarray]:
    """Columns `player`, `games`, `wins`, and the mean, sd and `QUANTILES` of `alpha`, `beta` and `win_change`."""
    points = posterior.points[: max(_FEWEST_SUMMARY_DRAWS, _SUMMARY_DRAWS // posterior.players)]
    table = np.empty((len(_QUANTITIES), len(_STATISTICS), len(block.players)))
    for members, draws in _draw_batches(block, posterior, points):
        draws.sort()
        for number, ordered in enumerate([*draws, win_change(draws[1])]):
            table[number][:, members] = [ordered.mean(axis=1), ordered.std(axis=1), *_quantiles(ordered)]
    names = [f"{quantity}_{statistic}" for quantity in _QUANTITIES for statistic in _STATISTICS]
    wins = np.diff(np.append(0, block.win.cumsum())[block.offsets]).astype(np.int64)
    counts = {"player": block.players, "games": np.diff(block.offsets), "wins": wins}
    return counts | dict(zip(names, table.reshape(len(names), len(block.players)), strict=True))


def _quantiles(ordered: np.ndarray) -> np.ndarray:
    position = np.array(list(QUANTILES.values())) * ordered.shape[1] - 0.5
    below, share = position.astype(int), position % 1
    return (ordered[:, below] * (1 - share) + ordered[:, below + 1] * share).T


def _draw_batches(block: PlayerGames, posterior: Posterior, points: Point) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Player numbers with their draws [2, player, draw]."""
    quadratics = Quadratics.of(block, posterior.centre)
    size = len(points.scales)
    strata = _Strata(size, posterior.seed)
    population = points.coefficients.T[:2, None]
    skewed = quadratics.log_odds_variance > _SKEWED_VARIANCE
    for members in batches(np.flatnonzero(~skewed), size):
        normals = strata.normals(block.players[members], 1)
        yield members, quadratics.given(members, points).effects(normals)[:, :, 0] + population
    for members in batches(np.flatnonzero(skewed), size * _CANDIDATES):
        players = block.players[members]
        effects, log_weights = quadratics.weigh(members, points, strata.normals(players, _CANDIDATES))
        passed = normalised(log_weights, axis=1).cumsum(axis=1)[:, :-1] < strata.uniforms(players)[:, None]
        yield members, np.take_along_axis(effects, passed.sum(axis=1)[None, :, None], axis=2)[:, :, 0] + population


class _Strata:
    """Evenly spread random numbers, in an order that depends on the seed and the player's identity alone.

    Every player gets each of `size` equally likely values once, so a few hundred draws give accurate quantiles.
    """

    def __init__(self, size: int, seed: int) -> None:
        self._size, self._seed = size, seed
        order = np.argsort(salted(np.arange(size), seed))
        self._rotations = np.lib.stride_tricks.sliding_window_view(np.tile(order, 2), size)
        self._uniforms = np.tile((order + 0.5) / size, 2)
        self._normals = ndtri(self._uniforms)

    def uniforms(self, players: np.ndarray) -> np.ndarray:
        """[player, draw]"""
        return self._uniforms[self._positions(players, np.array([-1]))[:, 0]]

    def normals(self, players: np.ndarray, sets: int) -> np.ndarray:
        """[2, player, set, draw]"""
        positions = self._positions(players, np.arange(2 * sets)).reshape(len(players), 2, sets, self._size)
        return self._normals[positions].swapaxes(0, 1)

    def _positions(self, players: np.ndarray, streams: np.ndarray) -> np.ndarray:
        """Two rotations of one shuffle stand in for a fresh shuffle of each stream, at a fraction of the cost."""
        keys = salted(players, self._seed)[:, None] + streams.astype(np.uint64)
        hashes = (salted(keys.ravel(), self._seed) >> 1).astype(np.int64).reshape(keys.shape)
        return self._rotations[hashes % self._size] + (hashes // self._size % self._size)[..., None]
