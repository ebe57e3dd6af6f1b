"""`chessdask winner-loser`."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Annotated

from typer import Argument, Option

import chessdask as cd
from chessdask.cli.frame import analyse, deliver
from chessdask.cli.options import AnalysisOptions, Out


@dataclass(frozen=True)
class ModelOptions:
    """Keywords of `cd.winner_loser`, in which None leaves the library's default."""

    cohorts: Annotated[
        list[str] | None,
        Option(
            "--cohort",
            metavar="WHO",
            help="A group to fit and compare: a rating band, title, speed, time control or @FILE of players, or "
            "several joined by commas. Repeatable.",
        ),
    ] = None
    history: Annotated[int, Option(min=1, metavar="N", help="Games of the session that make up the history.")] = 1
    min_games: Annotated[
        int | None, Option(min=1, metavar="N", help="Games that a player needs in a pool. [default: 10]")
    ] = None
    session_gap: Annotated[
        float | None, Option(metavar="SECONDS", help="The pause that ends a session. [default: 600; --paper: 300]")
    ] = None
    rematches: Annotated[bool, Option(help="Whether games against the previous opponent count.")] = True
    paper: Annotated[bool, Option("--paper", help="The authors' model and covariate, biases included.")] = False
    max_drift: Annotated[
        float | None, Option(metavar="POINTS", help="The nulls' fastest drift of skill, a game. [default: 10]")
    ] = None
    draws: Annotated[int | None, Option(metavar="N", help="Posterior draws. [default: 2000]")] = None
    player_draws: Annotated[bool, Option("--player-draws", help="Save each player's draws too.")] = False


@dataclass(frozen=True)
class CheckOptions:
    """The keywords that concern the checks."""

    checks: Annotated[
        list[str] | None,
        Option("--check", metavar="NAME", help="predictive, history, permutation, simulation or all. Repeatable."),
    ] = None
    permutations: Annotated[int | None, Option(metavar="N", help="Permuted refits. [default: 1000]")] = None
    simulated_effects: Annotated[
        list[float] | None,
        Option("--simulated-effect", metavar="LOG_ODDS", help="Repeatable. [default: -0.5, 0.12, 0.5]"),
    ] = None
    simulated_games: Annotated[
        list[int] | None, Option(metavar="N", help="Games a player. Repeatable. [default: 1000, 5000, 20000]")
    ] = None
    simulated_players: Annotated[int | None, Option(metavar="N", help="Players a cohort. [default: 10]")] = None
    simulations: Annotated[int | None, Option(metavar="N", help="Cohorts for each setting. [default: 20]")] = None


def winner_loser(
    out: Out,
    model: ModelOptions,
    checking: CheckOptions,
    options: AnalysisOptions,
    dataset: Annotated[
        str | None, Argument(metavar="DATASET", help="A folder or URL. `--check simulation` alone needs none.")
    ] = None,
) -> None:
    """Test whether one result affects the next.

    Fits a hierarchical model to each rating pool and cohort. An effect is claimed only if it lies beyond careers
    replayed with no effect, and the last result matters more than the one before it.

    \b
    Example:
      chessdask winner-loser games -o out --speed bullet --cohort 1700-1900 --cohort GM
      chessdask winner-loser games -o out --player DrDrunkenstein --check predictive
      chessdask winner-loser -o power --check simulation --simulated-effect 0.1 --simulated-games 2000
    """
    parameters = {name: value for name, value in (asdict(model) | asdict(checking)).items() if value is not None}
    if dataset is None:
        deliver(partial(cd.winner_loser, seed=options.seed, **parameters), out, options)
    else:
        analyse(cd.winner_loser, dataset, out, options, **parameters)
