"""Long-range memory in the sequence of openings, after Schaigorodsky, Perotti and Billoni (2016)."""

from chessdask.analyses.memory.analysis import memory

__all__ = ["memory"]
