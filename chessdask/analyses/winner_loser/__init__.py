"""Does winning or losing one game change the chance of winning the next?"""

from chessdask.analyses.winner_loser.analysis import winner_loser
from chessdask.analyses.winner_loser.frame import fit_winner_loser

__all__ = ["fit_winner_loser", "winner_loser"]
