"""`chessdask memory`."""

from typing import Annotated

from typer import Option

import chessdask as cd
from chessdask.cli.frame import analyse
from chessdask.cli.options import AnalysisOptions, Dataset, Out


def memory(
    dataset: Dataset,
    out: Out,
    options: AnalysisOptions,
    depth: Annotated[int, Option(min=1, help="Plies in a line.")] = 4,
    order: Annotated[int, Option(min=1, max=2, help="Degree of the trend that DFA removes.")] = 1,
    assignments: Annotated[int, Option(help="Random series for the Gaussian rule, and for the uniform one.")] = 10,
) -> None:
    """Measure long-range memory in the openings.

    Gives the Hurst exponent of the games in time order beside three nulls, by length, depth and rating, and says
    whether turnover of players explains it. Also follows how fast new lines appear.

    \b
    Example:
      chessdask memory games -o memory --depth 4
    """
    analyse(cd.memory, dataset, out, options, depth=depth, order=order, assignments=assignments)
