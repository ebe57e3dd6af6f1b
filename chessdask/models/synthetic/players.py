"""The lasting traits of a player, which follow from the seed and the player's number alone."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from chessdask.models.synthetic.plan import Plan

_NAME_PREFIX = "Player"
_MEAN_SKILL, _SKILL_SD = 1750, 220
_ACTIVITY_LOG_SD = 0.8


def names(players: np.ndarray) -> pa.Array:
    return pc.binary_join_element_wise(_NAME_PREFIX, pa.array(players).cast(pa.string()), "")


def number_of(names: Iterable[str]) -> np.ndarray:
    """The inverse of `names`."""
    return np.array([int(name.removeprefix(_NAME_PREFIX)) for name in names], np.int64)


def skill(plan: Plan, players: np.ndarray) -> np.ndarray:
    """True strength in rating points. It never changes, and is the same at every speed."""
    return _MEAN_SKILL + _SKILL_SD * _normal(plan, "skill", players)


def activity(plan: Plan, players: np.ndarray) -> np.ndarray:
    """How readily each player starts a session: log-normal, and 1 for the keenest."""
    return np.exp(_ACTIVITY_LOG_SD * np.minimum(_normal(plan, "activity", players) - 2, 0))


def is_bursty(plan: Plan, players: np.ndarray) -> np.ndarray:
    return plan.uniform("bursty", players) < plan.effects.bursty_share


def _normal(plan: Plan, trait: str, players: np.ndarray) -> np.ndarray:
    radius = np.sqrt(-2 * np.log1p(-plan.uniform(f"{trait} radius", players)))
    return radius * np.cos(2 * np.pi * plan.uniform(f"{trait} angle", players))
