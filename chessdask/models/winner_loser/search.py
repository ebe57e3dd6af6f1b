"""Finding the posterior: sketch the games at a centre, move to the mean of the surrogate, and repeat."""

from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np

from chessdask.errors import NotEnoughDataError
from chessdask.models.winner_loser.grid import WHOLE_BOX, Grid
from chessdask.models.winner_loser.model import SCALES, Blocks, Estimate, Model, Point
from chessdask.models.winner_loser.sketch import Sketch
from chessdask.models.winner_loser.surrogate import Surrogate

FEWEST_OF_EACH_RESULT = 10
_FIRST_SCALES = np.array([0.2, 0.2, 0.0])
_PASSES = 25
_FINAL_CELLS = 18
_SETTLED = 0.5  # the largest last move of any parameter, in posterior standard deviations
# Errors from binning cancel among many players. Few players are binned so finely that there are none.
_FEW_PLAYERS, _FINE_BINS, _COARSE_BINS = 200, 0.01, 0.3


@dataclass(frozen=True)
class Located:
    """A surrogate centred on its own posterior, a fine grid over the scales, and the moments found."""

    surrogate: Surrogate
    grid: Grid
    estimate: Estimate


def estimate(blocks: Blocks, model: Model, start: Point | None = None) -> Estimate:
    """Posterior means and standard deviations, with no random numbers and no check against the exact likelihood.

    It suits the many refits of a permutation test. The coefficients have a wide normal prior here, so one that is
    near 0 is a little less shrunken than by `fit`. The `centre` of a fit to similar games is a `start` that saves
    passes.
    """
    return locate(blocks, model, start).estimate


def locate(blocks: Blocks, model: Model, start: Point | None) -> Located:
    centre = start or Point(np.zeros(len(model.coefficients)), _FIRST_SCALES)
    box, bin_width = WHOLE_BOX, _COARSE_BINS
    for _ in range(_PASSES):
        sketch = blocks(partial(Sketch.of, centre=centre, bin_width=bin_width), Sketch.merge)
        _require_enough(sketch)
        free = sketch.used.copy()
        free[0] = not model.paper
        surrogate = Surrogate(sketch, Point(centre.coefficients * free, centre.scales), free)
        grid = Grid.around_posterior(surrogate, box)
        mean, sd = _moments(grid)
        move = np.abs(mean - np.append(centre.coefficients[free], centre.scales)) / sd
        wanted_width = _FINE_BINS if sketch.players <= _FEW_PLAYERS else _COARSE_BINS
        if move.max() < _SETTLED and bin_width == wanted_width:
            return _located(model, sketch, surrogate, Grid(surrogate, grid.box, _FINAL_CELLS))
        centre, box, bin_width = _point(surrogate, mean), grid.box, wanted_width
    raise NotEnoughDataError("The fit did not settle: a covariate may predict the results perfectly.")


def _located(model: Model, sketch: Sketch, surrogate: Surrogate, grid: Grid) -> Located:
    names = [*compress(model.coefficients, surrogate.free), *SCALES]
    mean, sd = _moments(grid)
    means, sds = (dict(zip(names, values.tolist(), strict=True)) for values in (mean, sd))
    return Located(surrogate, grid, Estimate(means, sds, _point(surrogate, mean), sketch.players, sketch.games))


def _point(surrogate: Surrogate, values: np.ndarray) -> Point:
    return Point(surrogate.coefficients(values[:-3]), values[-3:])


def _require_enough(sketch: Sketch) -> None:
    if min(sketch.wins, sketch.games - sketch.wins) < FEWEST_OF_EACH_RESULT:
        raise NotEnoughDataError(
            f"The model needs at least {FEWEST_OF_EACH_RESULT} wins and as many losses; "
            f"there are {sketch.wins:,} and {sketch.games - sketch.wins:,}."
        )
    if not sketch.used[1]:
        raise NotEnoughDataError("The history is 0 in every game, so the games say nothing about its effect.")


def _moments(grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation of the free coefficients, then the scales."""
    values = np.hstack([grid.given.mean, grid.scales])
    mean = np.einsum("s,sp->p", grid.mass, values)
    variance = np.square(values - mean)
    variance[:, :-3] += np.square(grid.given.root).sum(axis=1)
    return mean, np.sqrt(np.einsum("s,sp->p", grid.mass, variance))
