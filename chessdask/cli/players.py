"""`chessdask players`."""

import json
from typing import Annotated

from typer import Option

from chessdask.cli.frame import open_selected, show
from chessdask.cli.options import Dataset, ReadOptions
from chessdask.errors import printable


def players(
    dataset: Dataset,
    options: ReadOptions,
    top: Annotated[int, Option(min=1, metavar="N", help="How many players to list.")] = 20,
    search: Annotated[str | None, Option(metavar="WORDS", help="Only names that contain each of these words.")] = None,
) -> None:
    """List the busiest players, with their spellings.

    Any spelling works with --player. Rows that are really one person can be joined with --aliases.

    \b
    Example:
      chessdask players games --search carlsen
    """
    listed = json.loads(open_selected(dataset, options).players(top, search).to_json(orient="records"))
    lines = [f"{'games':>10}  player", *map(_line, listed)]
    show({"players": listed}, "\n".join(lines) if listed else "No player matches.", options)


def _line(player: dict) -> str:
    notes = [
        player["site"],
        player["fide_id"] and f"fide:{player['fide_id']}",
        *(f'also "{name}"' for name in player["spellings"][1:]),
    ]
    remarks = f"  ({'; '.join(filter(None, notes))})" if any(notes) else ""
    return printable(f"{player['games']:>10,}  {player['player']}{remarks}")
