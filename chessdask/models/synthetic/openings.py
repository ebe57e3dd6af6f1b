"""Which opening each game has. An opening is 64 random bits, from which the first plies follow."""

import numpy as np

from chessdask.models.growth.simulation import cattuto
from chessdask.models.synthetic import players as traits
from chessdask.models.synthetic.plan import Batch, Plan

OPENING_PLIES = 4
PET_SHARE = 0.25  # of a player's games as White
_PET_SHARE_IN_A_SPELL = 0.9
_SPELL_DAYS = 2

# Copying starts from this many independent openings. With few, their luck would decide the whole batch's main lines.
_FOUNDERS = 500


def draw_openings(batch: Batch, white: np.ndarray, day: np.ndarray) -> np.ndarray:
    """White plays a pet opening, or else the common stream's.

    Pets leave with their players, which is the turnover that an analysis must not mistake for memory.
    """
    plays_pet = batch.random("pets").random(len(white)) < _pet_chance(batch.plan, white, day)
    return np.where(plays_pet, batch.plan.bits("pet", white), _common_stream(batch))


def _common_stream(batch: Batch) -> np.ndarray:
    games, effects = batch.games, batch.plan.effects
    founders = min(_FOUNDERS, len(games))
    copied = cattuto(len(games), p=1 - effects.memory, tau_c=effects.tau_c, n0=founders, seed=batch.seed("stream"))
    return batch.plan.bits("opening", games[copied])


def _pet_chance(plan: Plan, players: np.ndarray, day: np.ndarray) -> np.ndarray:
    in_spell = plan.uniform("spell", players << 24 | day // _SPELL_DAYS) < PET_SHARE / _PET_SHARE_IN_A_SPELL
    return np.where(traits.is_bursty(plan, players), in_spell * _PET_SHARE_IN_A_SPELL, PET_SHARE)
