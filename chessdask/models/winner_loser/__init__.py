"""The posterior of the hierarchical winner/loser model, as passes over blocks of players."""
