"""Importance weights: resampling by them, and judging them."""

import numpy as np


def normalised(log_weights: np.ndarray, axis: int = -1) -> np.ndarray:
    """Weights that sum to 1 along `axis`."""
    weights = np.exp(log_weights - log_weights.max(axis=axis, keepdims=True))
    return weights / weights.sum(axis=axis, keepdims=True)


def effective_size(weights: np.ndarray) -> float:
    """How many independent draws a weighted sample is worth."""
    return float(weights.sum() ** 2 / np.square(weights).sum())


def resample(weights: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Systematic resampling, which repeats as few draws as the weights allow, in random order."""
    positions = (np.arange(size) + rng.random()) / size
    return rng.permutation(np.searchsorted(np.cumsum(weights)[:-1], positions))


def pareto_k(weights: np.ndarray) -> float:
    """The shape of a generalised Pareto law fitted to the largest weights. Above 0.7, a few draws rule any average.

    The tail length, Zhang and Stephens's estimator and the weak pull towards 0.5 are those that ArviZ uses.
    """
    size = int(np.ceil(min(len(weights) / 5, 3 * np.sqrt(len(weights)))))
    largest = np.sort(weights)[-size - 1 :]
    excess = largest[largest > largest[0]] - largest[0]
    if len(excess) < 5:  # the rest of the tail underflowed
        return np.inf
    steps = 30 + int(np.sqrt(len(excess)))
    quartile = excess[int(len(excess) / 4 + 0.5) - 1]
    rates = 1 / excess[-1] + (1 - np.sqrt(steps / (np.arange(steps) + 0.5))) / (3 * quartile)
    shapes = np.log1p(-np.outer(rates, excess)).mean(axis=1)
    rate = rates @ normalised(len(excess) * (np.log(-rates / shapes) - shapes - 1))
    shape = np.log1p(-rate * excess).mean()
    return float((len(excess) * shape + 5) / (len(excess) + 10))
