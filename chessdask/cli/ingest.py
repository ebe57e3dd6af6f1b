"""`chessdask ingest`."""

from typing import Annotated

from typer import Argument, Option

import chessdask as cd
from chessdask.cli.frame import show
from chessdask.cli.options import ReadOptions, SourceOptions

_COUNTS = ("read", "stored", "duplicates", "filtered", "rejected", "flagged")


def ingest(
    sources: Annotated[
        list[str], Argument(metavar="SOURCE", help="PGN files, folders, globs or URLs; - is standard input.")
    ],
    dataset: Annotated[str, Option("-o", "--out", metavar="DATASET", help="Folder or URL of the dataset.")],
    reading: SourceOptions,
    options: ReadOptions,
) -> None:
    """Read PGN into a dataset, or add to one.

    Sources may be plain, .zst, .bz2, .gz or .zip. Every move is checked and each game is stored once. With selection
    options, only the games that match are stored. An interrupted ingest resumes when it is run again.

    \b
    Example:
      chessdask ingest lichess_db_standard_rated_2013-01.pgn.zst -o games
    """
    games = cd.ingest(sources, dataset, aliases=options.aliases, **reading.keywords, **options.selection)
    summary = games.summary
    lines = [f"{name:<11}{summary[name]:>14,}" for name in _COUNTS]
    show(summary, "\n".join([*lines, "", f"Dataset: {games.location}"]), options)
