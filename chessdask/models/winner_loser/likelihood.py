"""The loops over games. Each is written so that the compiler can work on several numbers at once.

`base` is each game's log odds at the global coefficients. A player's effects are shifts from the population's mean,
so the log odds of a game are `base + alpha + beta * history`.
"""

import math

import numpy as np

from chessdask.jit import hot_step, kernel, step

_REORDER = {"reassoc", "contract", "nnan", "ninf", "nsz"}
# Factors of at most 2 are multiplied this many at a time, which needs one logarithm and cannot overflow.
_RUN = np.uint64(1000)
_NEWTON_STEPS = 50
_NEWTON_TOLERANCE = 1e-2  # squared length of the last step, in standard deviations; the next would be far shorter


@hot_step
def _odds_against(log_odds: float) -> float:
    """exp(-|log_odds|) to within 1e-13, as a polynomial raised to the 64th power: calls to exp do not vectorise."""
    x = max(-abs(log_odds), -40.0) * (1 / 64)
    tail = 1 / 24 + x * (1 / 120 + x * (1 / 720 + x * (1 / 5040 + x * (1 / 40320))))
    odds = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * tail)))
    for _ in range(6):
        odds *= odds
    return odds


@hot_step
def _chance(log_odds: float, odds: float) -> float:
    return (1.0 if log_odds > 0 else odds) / (1 + odds)


@step(fastmath=_REORDER, _nrt=False)
def _player_sums(
    win: np.ndarray, history: np.ndarray, base: np.ndarray, start: np.uint64, stop: np.uint64, alpha: float, beta: float
) -> tuple[float, ...]:
    """One player's log likelihood, its two slopes and its three curvatures. Unsigned rows let it vectorise."""
    value = slope_a = slope_b = curve_aa = curve_ab = curve_bb = 0.0
    for first in range(start, stop, _RUN):
        product = 1.0
        for game in range(first, min(first + _RUN, stop)):
            x = history[game]
            log_odds = base[game] + alpha + beta * x
            odds = _odds_against(log_odds)
            chance = _chance(log_odds, odds)
            value += win[game] * log_odds - max(log_odds, 0.0)
            product *= 1 + odds
            surprise, variance = win[game] - chance, chance * (1 - chance)
            slope_a += surprise
            slope_b += surprise * x
            curve_aa += variance
            curve_ab += variance * x
            curve_bb += variance * x * x
        value -= math.log(product)
    return value, slope_a, slope_b, curve_aa, curve_ab, curve_bb


@kernel
def expand_at_modes(
    offsets: np.ndarray, win: np.ndarray, history: np.ndarray, base: np.ndarray, prior: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each player's log likelihood to second order, as its slope at zero effects [player, 2] and its curvature.

    The expansion is at the mode under the prior precision `prior`, which exists even if the player won every game.
    """
    slope, curvature = np.empty((len(offsets) - 1, 2)), np.empty((len(offsets) - 1, 2, 2))
    for player in range(len(slope)):
        start, stop = np.uint64(offsets[player]), np.uint64(offsets[player + 1])
        alpha = beta = 0.0
        for taken in range(_NEWTON_STEPS):
            _, slope_a, slope_b, aa, ab, bb = _player_sums(win, history, base, start, stop, alpha, beta)
            slope[player, 0], slope[player, 1] = slope_a + aa * alpha + ab * beta, slope_b + ab * alpha + bb * beta
            curvature[player, 0, 0], curvature[player, 1, 1] = aa, bb
            curvature[player, 0, 1] = curvature[player, 1, 0] = ab
            slope_a -= prior[0, 0] * alpha + prior[0, 1] * beta
            slope_b -= prior[0, 1] * alpha + prior[1, 1] * beta
            aa, ab, bb = aa + prior[0, 0], ab + prior[0, 1], bb + prior[1, 1]
            determinant = aa * bb - ab * ab
            step_a, step_b = (bb * slope_a - ab * slope_b) / determinant, (aa * slope_b - ab * slope_a) / determinant
            if step_a * slope_a + step_b * slope_b < _NEWTON_TOLERANCE:
                break
            # Newton's long steps overshoot where the likelihood is flat; a shrinking limit also ends any cycle.
            share = min(1.0, 8 / (4 + taken) / (abs(step_a) + abs(step_b)))
            alpha, beta = alpha + share * step_a, beta + share * step_b
    return slope, curvature


@kernel
def values_and_slopes(
    spans: np.ndarray, win: np.ndarray, history: np.ndarray, base: np.ndarray, effects: np.ndarray
) -> np.ndarray:
    """The log likelihood and its two slopes [3, player, node] at `effects` [2, player, node].

    `spans` [player, 2] holds each player's first row and the row after the last.
    """
    sums = np.empty((3, effects.shape[1], effects.shape[2]))
    for player in range(len(spans)):
        start, stop = np.uint64(spans[player, 0]), np.uint64(spans[player, 1])
        for node in range(effects.shape[2]):
            found = _player_sums(win, history, base, start, stop, effects[0, player, node], effects[1, player, node])
            sums[0, player, node], sums[1, player, node], sums[2, player, node] = found[0], found[1], found[2]
    return sums


@kernel(fastmath=_REORDER)
def mean_derivatives(
    spans: np.ndarray, win: np.ndarray, design: np.ndarray, base: np.ndarray, effects: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each player's slope and curvature in all the coefficients, averaged over nodes with `weights` [player, node]."""
    size = len(design)
    slope, curvature = np.empty((len(spans), size)), np.empty((len(spans), size, size))
    surprise, variance = np.empty(len(win)), np.empty(len(win))
    for player in range(len(spans)):
        start, stop = np.uint64(spans[player, 0]), np.uint64(spans[player, 1])
        for game in range(start, stop):
            surprise[game], variance[game] = win[game], 0.0
        for node in range(weights.shape[1]):
            alpha, beta, weight = effects[0, player, node], effects[1, player, node], weights[player, node]
            for game in range(start, stop):
                log_odds = base[game] + alpha + beta * design[1, game]
                chance = _chance(log_odds, _odds_against(log_odds))
                surprise[game] -= weight * chance
                variance[game] += weight * chance * (1 - chance)
        for row in range(size):
            slope[player, row] = _weighted_product(surprise, design, row, np.int64(0), start, stop)
            for column in range(row + 1):
                product = _weighted_product(variance, design, row, column, start, stop)
                curvature[player, row, column] = curvature[player, column, row] = product
    return slope, curvature


@step(fastmath=_REORDER, _nrt=False)
def _weighted_product(
    weights: np.ndarray, design: np.ndarray, row: int, column: int, start: np.uint64, stop: np.uint64
) -> float:
    total = 0.0
    for game in range(start, stop):
        total += weights[game] * design[row, game] * design[column, game]
    return total


@kernel(fastmath=_REORDER)
def values_by_draw(
    spans: np.ndarray, win: np.ndarray, design: np.ndarray, coefficients: np.ndarray, effects: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The log likelihood at `coefficients` [coefficient, draw] and `effects` [2, player, node, draw].

    It is returned as `(value, product)`, meaning `value - log(product)`, since NumPy's logarithm is the faster one.
    Draws are the inner loop, so a player with few games costs no more per game than one with many.
    """
    _, players, nodes, draws = effects.shape
    value, product = np.zeros((players, nodes, draws)), np.ones((players, nodes, draws))
    base = np.empty(draws)
    for player in range(players):
        for game in range(spans[player, 0], spans[player, 1]):
            for draw in range(draws):
                base[draw] = coefficients[0, draw]
            for row in range(1, len(design)):
                covariate = design[row, game]
                for draw in range(draws):
                    base[draw] += coefficients[row, draw] * covariate
            x, won = design[1, game], win[game]
            for node in range(nodes):
                for draw in range(draws):
                    log_odds = base[draw] + effects[0, player, node, draw] + effects[1, player, node, draw] * x
                    value[player, node, draw] += won * log_odds - max(log_odds, 0.0)
                    product[player, node, draw] *= 1 + _odds_against(log_odds)
            if (game - spans[player, 0] + 1) % np.int64(_RUN) == 0:
                for node in range(nodes):
                    for draw in range(draws):
                        value[player, node, draw] -= math.log(product[player, node, draw])
                        product[player, node, draw] = 1.0
    return value, product
