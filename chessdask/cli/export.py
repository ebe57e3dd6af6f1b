"""`chessdask export`."""

from typing import Annotated

from typer import Option

from chessdask.cli.frame import open_selected, show
from chessdask.cli.options import Dataset, ReadOptions


def export(
    dataset: Dataset,
    file: Annotated[
        str, Option("-o", "--out", metavar="FILE", help="A .pgn, .csv or .parquet file or URL; also .pgn.zst, .csv.gz.")
    ],
    options: ReadOptions,
    column: Annotated[
        list[str] | None, Option(metavar="NAME", help="Write only this column of a CSV or Parquet file. Repeatable.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file if it exists.")] = False,
) -> None:
    """Write games as PGN, CSV or Parquet.

    CSV and Parquet have a row for each game, with plain lists of moves, clocks and evaluations.

    \b
    Example:
      chessdask export games -o blitz.pgn --speed blitz --rating 2200-
    """
    summary = open_selected(dataset, options).export(file, columns=column, overwrite=overwrite)
    show(summary, f"Wrote {summary['games']:,} games to {summary['file']}", options)
