"""Growth models of opening lines: their fits, ensembles and sweeps, beside the games."""

from chessdask.analyses.growth.analysis import growth

__all__ = ["growth"]
