"""Burstiness: whether lines, and players' choices of line, come in bursts."""

from chessdask.analyses.bursts.analysis import bursts
from chessdask.analyses.bursts.series import player_series

__all__ = ["bursts", "player_series"]
