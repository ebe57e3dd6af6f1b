"""`chessdask duplicates`."""

import json
from typing import Annotated, Any

from typer import Option

import chessdask as cd
from chessdask.cli.frame import show
from chessdask.cli.options import Dataset, RunOptions
from chessdask.errors import printable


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
    first = games.duplicates().head(min(limit, total), npartitions=-1)
    listed = json.loads(first.to_json(orient="records", date_format="iso"))
    pairs = [f"dropped  {_game(copy, '')}\nkept     {_game(copy, 'kept_')}" for copy in listed]
    count = f"{len(listed):,} of {total:,} dropped copies" if total else "No duplicates."
    show({"duplicates": total, "listed": listed}, "\n\n".join([*pairs, count]), options)


def _game(copy: dict[str, Any], prefix: str) -> str:
    names = ("white", "black", "source", "source_frame", "source_offset")
    white, black, source, frame, offset = (copy[prefix + name] for name in names)
    place = f"{source}, byte {offset:,}" + (f" of the frame at byte {frame:,}" if frame else "")
    return printable(f"{white or '?'} - {black or '?'}  ({place})")
