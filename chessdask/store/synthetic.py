"""Datasets of synthetic games."""

import os

from chessdask.errors import ChessdaskError
from chessdask.locations import Location
from chessdask.models.synthetic.plan import Effects, Plan, default_players
from chessdask.models.synthetic.table import make_table
from chessdask.store.games import Games, open_games
from chessdask.store.manifest import MANIFEST_NAME
from chessdask.store.writing import write_dataset


def synthetic_games(
    dataset: str | os.PathLike[str],
    games: int = 100_000,
    *,
    seed: int = 0,
    players: int | None = None,
    **effects: float,
) -> Games:
    """Write a dataset of legal synthetic games with effects of known size, or open it if the same call made it.

    Players join and leave, play in sessions at three speeds, and have Glicko-2 ratings. By default there is one for
    every 250 games. The same arguments give the same games on any scheduler. The effects, each switched off by 0:

    memory=0.95, tau_c=20: this share of the common stream of openings copies the game x places back, with weight
        1 / (tau_c + x).
    repertoire=0.15: in this share of games a player follows a fixed repertoire instead. As players come and go, that
        imitates memory.
    bursty_share=0.2: this share of players have spells, days long, in which they open with a pet line as White.
        Spells are memory too, so games with nothing but turnover of players need both effects off.
    winner_effect=0.3: the log-odds of winning are this much higher after a win than after a loss, within a session.
    """
    plan = Plan(games, default_players(games) if players is None else players, seed, Effects(**effects))
    return write_games(plan, dataset)


def write_games(plan: Plan, dataset: str | os.PathLike[str]) -> Games:
    """Write the plan's games, or open them if they are there already."""
    location = Location.of(dataset)
    if not (location / MANIFEST_NAME).exists():
        return write_dataset(make_table, plan.batches(), dataset, _source_name(plan))
    games = open_games(dataset)
    if games.provenance["sources"] != [_source_name(plan)]:
        raise ChessdaskError(f"{location} already holds other games. Choose another folder.")
    return games


def _source_name(plan: Plan) -> str:
    """Everything that decides the games, as the manifest records it."""
    settings = {"games": plan.games, "players": plan.players, "seed": plan.seed, **vars(plan.effects)}
    return f"synthetic games ({', '.join(f'{name}={value}' for name, value in settings.items())})"
