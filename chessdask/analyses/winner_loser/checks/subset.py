"""The last games of a sample's busiest players, which are few enough to refit in one task."""

from collections.abc import Iterable

import numpy as np

from chessdask.analyses.winner_loser.sessions import Rows
from chessdask.analyses.winner_loser.settings import Settings
from chessdask.models.streaks.history import DRAW


def joined(parts: Iterable[Rows], settings: Settings) -> Rows:
    """Some players' sides as a cohort of their own, with `owned` on those that give an outcome unless drawn."""
    parts = list(parts)
    sides = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    against_member = np.isin(sides["opponent"], np.unique(sides["player"]))
    owned = (settings.paper | sides["drawn_lot"] | ~against_member) & (settings.rematches | (sides["fresh"] > 0))
    return sides | {"owned": owned}


def is_outcome(sides: Rows) -> np.ndarray:
    return sides["owned"] & (sides["score"] != DRAW)
