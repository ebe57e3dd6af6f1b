"""Models that generate games, and their fits."""
