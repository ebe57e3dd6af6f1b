"""Every player's games in order, built once for all analyses of players.

for bucket in player_timelines(games).buckets:  # one task each
    players, rows = bucket.players(), bucket.read("second", "score")
    first_players_scores = rows["score"][players.starts[0] : players.starts[1]]
"""

from chessdask.analyses.timelines.buckets import TimelineBucket
from chessdask.analyses.timelines.building import Extras, Timelines, player_timelines
from chessdask.analyses.timelines.focal import TITLES, FocalRule, Players
from chessdask.analyses.timelines.rows import pool_code, pool_name, pool_parts

__all__ = [
    "TITLES",
    "Extras",
    "FocalRule",
    "Players",
    "TimelineBucket",
    "Timelines",
    "player_timelines",
    "pool_code",
    "pool_name",
    "pool_parts",
]
