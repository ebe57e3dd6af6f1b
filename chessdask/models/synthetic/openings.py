"""Which opening each game has. A side's opening is 64 random bits, from which its first moves follow."""

import numpy as np

from chessdask.models.growth.simulation import cattuto
from chessdask.models.synthetic import players as traits
from chessdask.models.synthetic.plan import Batch, Plan

OPENING_PLIES = 4
_SPELL_DAYS = 2
_SHARE_OF_TIME_IN_SPELLS = 0.3
_PET_SHARE_IN_A_SPELL = 0.9

# Copying starts from this many independent openings. With few, their luck would decide the whole batch's main lines.
_FOUNDERS = 500


def draw_openings(batch: Batch, players: np.ndarray, day: np.ndarray) -> np.ndarray:
    """An opening for each entry of `players`, which has a row a game and a column a colour.

    Both sides follow the common stream, but either may play a fixed repertoire instead. Repertoires come and go with
    their players, which is the turnover that an analysis must not mistake for memory. In a spell, a bursty player with
    White gets the whole of a pet line.
    """
    plan, random = batch.plan, batch.random("openings")
    own = plan.bits("repertoire", players.ravel()).reshape(players.shape)
    keeps_to_own = random.random(players.shape) < plan.effects.repertoire
    openings = np.where(keeps_to_own, own, _common_stream(batch)[:, None])
    plays_pet = _in_spell(plan, players[:, 0], day) & (random.random(len(day)) < _PET_SHARE_IN_A_SPELL)
    openings[plays_pet] = own[plays_pet, :1]
    return openings


def _common_stream(batch: Batch) -> np.ndarray:
    games, effects = batch.games, batch.plan.effects
    founders = min(_FOUNDERS, len(games))
    copied = cattuto(len(games), p=1 - effects.memory, tau_c=effects.tau_c, n0=founders, seed=batch.seed("stream"))
    return batch.plan.bits("opening", games[copied])


def _in_spell(plan: Plan, players: np.ndarray, day: np.ndarray) -> np.ndarray:
    spell_chance = plan.uniform("spell", players << 24 | day // _SPELL_DAYS)
    return traits.is_bursty(plan, players) & (spell_chance < _SHARE_OF_TIME_IN_SPELLS)
