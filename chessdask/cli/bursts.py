"""`chessdask bursts`."""

from typing import Annotated

from typer import Option

import chessdask as cd
from chessdask.cli.frame import analyse
from chessdask.cli.options import AnalysisOptions, Dataset, Out


def bursts(
    dataset: Dataset,
    out: Out,
    options: AnalysisOptions,
    depth: Annotated[int, Option(min=1, metavar="N", help="Plies in a line.")] = 4,
    line: Annotated[list[str] | None, Option(metavar="SAN", help="A further line to show in full. Repeatable.")] = None,
    min_games: Annotated[int, Option(min=1, metavar="N", help="The fewest games that put a player in the table.")] = 30,
    step: Annotated[
        int | None, Option(min=1, metavar="N", help="Games in a step of the aggregation study. [default: by size]")
    ] = None,
    fdr: Annotated[float, Option(metavar="RATE", help="False discovery rate for calling players bursty.")] = 0.05,
    paper: Annotated[
        bool, Option("--paper", help="Fit by the paper's trimmed regression; rank players on the database's clock.")
    ] = False,
) -> None:
    """Find whether lines, and each player's favourite line, come in bursts.

    Each --player gets a section of the report, and their series is in tables/player_series.

    \b
    Example:
      chessdask bursts games -o out --line "1. e4 c5"
      chessdask bursts games -o out --player DrNykterstein
    """
    choices = {"min_games": min_games, "step": step, "fdr": fdr, "paper": paper}
    analyse(cd.bursts, dataset, out, options, depth=depth, lines=line or (), **choices)
