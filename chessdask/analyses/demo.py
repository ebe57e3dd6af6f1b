"""A study of synthetic games, with what was planted in them beside what the analyses recover."""

import os
from collections.abc import Sequence

from chessdask.analyses.planted import compare, sections
from chessdask.analyses.study import DATASET_FOLDER, Place, Study
from chessdask.errors import ChessdaskError
from chessdask.locations import Location
from chessdask.models.synthetic.plan import Effects, Plan, default_players
from chessdask.report import Result
from chessdask.store.synthetic import write_games

FEWEST_GAMES = 20_000

# tau_c is near the value published for real games. Cattuto's model has no repertoires, so they are kept slight.
EFFECTS = Effects(tau_c=100.0, repertoire=0.02)


def demo(
    out: Place = "chessdask-demo", *, games: int = 100_000, seed: int = 0, figure_formats: Sequence[str] = ("svg",)
) -> Result:
    """Make synthetic games in `out`/dataset and study them. `summary["planted"]` says which effects were recovered.

    Running it again reuses the games and the finished analyses.
    """
    if games < FEWEST_GAMES:
        raise ChessdaskError(f"The demo needs at least {FEWEST_GAMES:,} games to find what it plants, not {games:,}.")
    plan = Plan(games, default_players(games), seed, EFFECTS)
    study = Study(os.fspath(out), seed, figure_formats=figure_formats)
    made = write_games(plan, (Location.of(out) / DATASET_FOLDER).url)
    parts = study.run(made)
    comparisons = compare(plan, parts)
    result = Result(
        "demo",
        "chessdask demo",
        summary={"planted": {comparison.name: comparison.summary for comparison in comparisons}},
        sections=sections(comparisons),
        parts=parts,
        parameters={"games": games, "players": plan.players, **vars(plan.effects)},
        seed=seed,
        provenance=made.provenance,
    )
    return study.finish(result)
