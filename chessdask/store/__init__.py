"""The dataset: how games are stored, selected and read."""
