"""The posterior of the hierarchical winner/loser model, as passes over blocks of players."""

from chessdask.models.winner_loser.model import Blocks, Estimate, Model, PlayerGames, Point, Posterior, in_memory
from chessdask.models.winner_loser.players import player_draws, player_means, player_summaries, win_change
from chessdask.models.winner_loser.posterior import DEFAULT_DRAWS, fit
from chessdask.models.winner_loser.search import estimate

__all__ = [
    "DEFAULT_DRAWS",
    "Blocks",
    "Estimate",
    "Model",
    "PlayerGames",
    "Point",
    "Posterior",
    "estimate",
    "fit",
    "in_memory",
    "player_draws",
    "player_means",
    "player_summaries",
    "win_change",
]
