"""The small files that users type or save from a spreadsheet: lists of players, and alias tables."""

import csv
import os
import re
from collections.abc import Mapping

from chessdask.errors import ChessdaskError
from chessdask.locations import Location
from chessdask.pgn.text import decode

Path = str | os.PathLike[str]
Aliases = Path | Mapping[str, str]

_NAME_HEADINGS = ("player", "name", "username", "user", "account")
_REMARK = re.compile(r"(^|\s)#(\s.*)?$|^#.*|^sep=.$")  # Excel may name its separator on the first line


def read_lines(path: Path, what: str) -> list[str]:
    """The lines of a user's small text file, without blank ones and `#` comments."""
    location = Location.of(path)
    if not location.exists():
        raise ChessdaskError(f"The {what} {location} does not exist.")
    raw = location.read_bytes()
    if raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ChessdaskError(f"The {what} {location} is not plain text. Save it as CSV.")
    lines = (_REMARK.sub("", line.strip()).strip() for line in decode(raw).splitlines())
    return [line for line in lines if line.strip(",;\t")]


def read_players(path: Path) -> list[str]:
    """The names in a file that has one on each line, or in a table's column of names."""
    lines = read_lines(path, "list of players")
    heading = [cell.lower() for cell in _cells(lines[0])] if lines else []
    column = next((heading.index(word) for word in _NAME_HEADINGS if word in heading), None)
    if column is None or len(heading) == 1:
        return [_first_name(line) for line in lines[column is not None :]]
    return [row[column] for row in _rows(path, lines[1:], range(column + 1, len(heading) + 1))]


def read_aliases(aliases: Aliases | None) -> dict[str, str]:
    """An alias table, from a mapping or from a CSV file whose rows are an alias and the player it stands for."""
    if aliases is None or isinstance(aliases, Mapping):
        return dict(aliases or {})
    lines, heading = read_lines(aliases, "alias table"), ["alias", "player"]
    for number, line in enumerate(lines):
        cells = [cell.lower() for cell in _cells(line)]
        if "alias" in cells and len(cells) > 1:
            lines, heading = lines[number + 1 :], cells
            break
    alias = heading.index("alias")
    player = next((heading.index(word) for word in _NAME_HEADINGS if word in heading), int(alias == 0))
    table: dict[str, str] = {}
    for row in _rows(aliases, lines, range(max(alias, player) + 1, len(heading) + 1)):
        if row[alias] and row[player] and table.setdefault(row[alias], row[player]) != row[player]:
            raise ChessdaskError(f"{Location.of(aliases)} gives the alias {row[alias]!r} to two players.")
    return table


def _cells(line: str) -> list[str]:
    """Names hold commas, so a tab or a semicolon is the separator wherever there is one outside quotes."""
    unquoted = re.sub(r'"[^"]*"', "", line)
    separator = next((mark for mark in "\t;" if mark in unquoted), ",")
    cells = next(csv.reader([line.rstrip(separator)], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _first_name(line: str) -> str:
    """Without a heading, a bare comma is part of the name."""
    return _cells(line)[0] if re.search(r'^"|[\t;]', line) else line.strip(",")


def _rows(path: Path, lines: list[str], widths: range) -> list[list[str]]:
    rows = list(map(_cells, lines))
    for line, row in zip(lines, rows, strict=True):
        if len(row) not in widths:
            raise ChessdaskError(
                f"Each row of {Location.of(path)} must have {widths[-1]} columns, but {line!r} has {len(row)}. "
                "Put quotes around names that hold a comma, or separate the columns by semicolons."
            )
    return rows
