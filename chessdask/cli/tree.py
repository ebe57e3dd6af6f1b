"""`chessdask tree`."""

from typing import Annotated

from typer import Option

import chessdask as cd
from chessdask.cli.frame import analyse
from chessdask.cli.options import AnalysisOptions, Dataset, Out


def tree(
    dataset: Dataset,
    out: Out,
    options: AnalysisOptions,
    max_depth: Annotated[int, Option(min=1, help="Count lines of up to this many plies (half-moves).")] = 40,
) -> None:
    """Count the opening tree: lines, branching and popularity at each depth.

    Also lists every line that was played at least twice, with its results, in OUT/tables/lines.parquet.

    \b
    Example:
      chessdask tree games -o out --max-depth 20 --speed blitz
    """
    analyse(cd.tree, dataset, out, options, max_depth=max_depth)
