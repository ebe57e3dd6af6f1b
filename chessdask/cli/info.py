"""`chessdask info`."""

from typing import Annotated

from typer import Option

from chessdask.cli.frame import open_selected, show
from chessdask.cli.options import Dataset, ReadOptions


def info(
    dataset: Dataset,
    options: ReadOptions,
    places: Annotated[int, Option(min=0, metavar="N", help="How many places to list for each kind of defect.")] = 3,
) -> None:
    """Describe a dataset.

    Shows its sources, dates, speeds and ratings, and the flagged and rejected games by reason and place.

    \b
    Example:
      chessdask info games --since 2025-05
    """
    overview = open_selected(dataset, options).info(places)
    show(overview.summary, str(overview), options)
