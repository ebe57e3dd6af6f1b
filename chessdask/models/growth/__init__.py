"""Preferential growth of a sequence of lines: the Yule-Simon model, Cattuto's model with memory, and their fits."""
