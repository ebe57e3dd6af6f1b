"""`chessdask duplicates`."""

from typing import Annotated

from typer import Option

import chessdask as cd
from chessdask.cli.frame import show
from chessdask.cli.options import Dataset, RunOptions


def duplicates(
    dataset: Dataset,
    options: RunOptions,
    limit: Annotated[int, Option(min=1, metavar="N", help="How many copies to list.")] = 20,
) -> None:
    """List the copies that ingest dropped.

    Each stands beside the copy that was kept, with the place of both in their sources.

    \b
    Example:
      chessdask duplicates games --limit 50
    """
    games = cd.open_games(dataset)
    total = games.summary["duplicates"]
    listed = games.duplicates().head(limit, npartitions=-1)
    text = f"{listed.to_string(index=False)}\n\n{len(listed):,} of {total:,} dropped copies"
    show({"duplicates": total, "listed": listed.to_dict("records")}, text if total else "No duplicates.", options)
