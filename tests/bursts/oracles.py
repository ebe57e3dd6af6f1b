"""Slow, plain computations of what `bursts` reports."""

import numpy as np
import pandas as pd


def naive_statistics(gaps):
    """NaN among the gaps marks a break in the series."""
    gaps = pd.Series(gaps, dtype=float)
    events, ratio = gaps.count() + 1, gaps.std(ddof=0) / gaps.mean()
    above, below = np.sqrt(events + 1), np.sqrt(events - 1)
    with np.errstate(invalid="ignore", divide="ignore"):
        memory = gaps.corr(gaps.shift())
    return {
        "events": events,
        "mean_gap": gaps.mean(),
        "burstiness": (ratio - 1) / (ratio + 1),
        "finite_burstiness": (above * ratio - below) / ((above - 2) * ratio + below),
        "memory": memory,
    }
