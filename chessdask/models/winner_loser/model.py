"""The hierarchical model, the blocks of games it is fitted to, and what a fit returns.

    logit P(player j wins game i) = alpha_j + beta_j * history_i + gamma . covariates_i
    (alpha_j, beta_j) ~ Normal((mu_alpha, mu_beta), scales tau_alpha and tau_beta, correlation rho)

The coefficients (mu_alpha, mu_beta, gamma) and the scales (tau_alpha, tau_beta, rho) are the global parameters.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

SCALES = ("tau_alpha", "tau_beta", "rho")


@dataclass(frozen=True)
class Model:
    """`covariates` names the shared coefficient of each covariate of a block, in order.

    `paper` fixes mu_alpha at 0, as the authors do.
    """

    covariates: tuple[str, ...] = ("gamma1", "gamma2")
    paper: bool = False

    @property
    def coefficients(self) -> tuple[str, ...]:
        return ("mu_alpha", "mu_beta", *self.covariates)


@dataclass(frozen=True)
class PlayerGames:
    """A block: all the decisive games of some players. Player j has rows `offsets[j]:offsets[j + 1]`."""

    players: np.ndarray  # uint64 identities, which key each player's random numbers
    offsets: np.ndarray
    win: np.ndarray  # 1.0 or 0.0
    design: np.ndarray  # [coefficient, game]: ones, the history, then the covariates

    @classmethod
    def from_rows(
        cls, player: np.ndarray, win: np.ndarray, history: np.ndarray, covariates: Sequence[np.ndarray]
    ) -> "PlayerGames":
        """Take one finite value a game in each array, of any numeric type. Each player's rows must be adjacent."""
        starts = np.flatnonzero(np.append(len(player) > 0, player[1:] != player[:-1]))
        return cls(
            players=player[starts].astype(np.uint64),
            offsets=np.append(starts, len(player)),
            win=np.array(win, np.float64),
            design=np.array([np.ones(len(player)), history, *covariates], np.float64),
        )

    def split(self, most_players: int) -> Iterator["PlayerGames"]:
        """Smaller blocks, in order, of at least one player each."""
        most_players = max(1, most_players)
        for first in range(0, len(self.players), most_players):
            offsets = self.offsets[first : first + most_players + 1]
            rows = slice(offsets[0], offsets[-1])
            players = self.players[first : first + most_players]
            yield PlayerGames(players, offsets - offsets[0], self.win[rows], self.design[:, rows].copy())


# One pass: `blocks(chunk, merge)` applies `chunk` to every block and merges the results two at a time.
Blocks = Callable[[Callable[[PlayerGames], Any], Callable[[Any, Any], Any]], Any]


def in_memory(*blocks: PlayerGames) -> Blocks:
    """Passes over blocks that are already loaded, in the calling thread."""
    return lambda chunk, merge: reduce(merge, map(chunk, blocks))


@dataclass(frozen=True)
class Point:
    """One value of the global parameters, or with a leading axis on both arrays, several."""

    coefficients: np.ndarray  # in the order of `Model.coefficients`
    scales: np.ndarray  # in the order of `SCALES`

    def __getitem__(self, which: Any) -> "Point":
        return Point(self.coefficients[which], self.scales[which])


@dataclass(frozen=True)
class Estimate:
    """Posterior means and standard deviations by parameter name, without draws or diagnostics."""

    mean: dict[str, float]
    sd: dict[str, float]
    centre: Point
    players: int
    games: int


@dataclass(frozen=True)
class Posterior:
    """Equally weighted draws of the global parameters, in random order, and how far they can be trusted."""

    model: Model
    points: Point
    parameters: tuple[str, ...]  # leaves out mu_alpha in the paper's model, and covariates that are always 0
    centre: Point  # where each player's likelihood was summarised
    players: int
    games: int
    seed: int
    effective_draws: float
    pareto_k: float
    approximation_error: float  # a bound on the error left in any mean, in posterior standard deviations

    @property
    def draws(self) -> dict[str, np.ndarray]:
        """The draws of each fitted parameter, by name."""
        columns = np.hstack([self.points.coefficients, self.points.scales]).T
        named = dict(zip((*self.model.coefficients, *SCALES), columns, strict=True))
        return {name: named[name] for name in self.parameters}
