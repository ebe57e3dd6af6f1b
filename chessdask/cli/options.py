"""The arguments and options that commands share.

A command takes a whole group by naming its class as the type of one parameter: `options: AnalysisOptions`.
"""

from dataclasses import asdict, dataclass, fields
from enum import StrEnum
from typing import Annotated, Any, Literal

from typer import Argument, Option

# Locations are text, not paths, because each may be a URL.
Dataset = Annotated[str, Argument(metavar="DATASET", help="A folder or URL made by `chessdask ingest`.")]
Out = Annotated[str, Option("-o", "--out", metavar="OUT", help="Folder or URL for the report, tables and figures.")]


@dataclass(frozen=True)
class RunOptions:
    """Where the work runs, and how the outcome is printed."""

    workers: Annotated[
        int | None, Option(min=1, metavar="N", help="Threads, or local worker processes. [default: one a core]")
    ] = None
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler; `local` starts worker processes.")
    ] = None
    json: Annotated[bool, Option("--json", help="Print the summary alone, as JSON.")] = False


@dataclass(frozen=True)
class SelectionOptions:
    """Which games and players. The values stay as they were typed: the library parses and checks them."""

    since: Annotated[str | None, Option(metavar="DATE", help="From this year, month or day, such as 2025-05.")] = None
    until: Annotated[str | None, Option(metavar="DATE", help="To the end of this year, month or day.")] = None
    speed: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="ultrabullet, bullet, blitz, rapid, classical or correspondence. Repeatable."),
    ] = None
    time_control: Annotated[list[str] | None, Option(metavar="S+I", help="Such as 180+2. Repeatable.")] = None
    rating: Annotated[str | None, Option(metavar="LOW-HIGH", help="A rating band, such as 1700-1900.")] = None
    title: Annotated[list[str] | None, Option(metavar="NAME", help="A title, such as GM. Repeatable.")] = None
    player: Annotated[list[str] | None, Option(metavar="NAME", help="A player's name or account. Repeatable.")] = None
    exclude_players: Annotated[str | None, Option(metavar="FILE", help="Leave out these players, one a line.")] = None

    @property
    def selection(self) -> dict[str, Any]:
        """The options that were given, as keywords for `Games.select`."""
        values = {field.name: getattr(self, field.name) for field in fields(SelectionOptions)}
        return {name: value for name, value in values.items() if value is not None}


@dataclass(frozen=True)
class ReadOptions(RunOptions, SelectionOptions):
    """For a command that reads a selection of games."""

    aliases: Annotated[str | None, Option(metavar="FILE", help="A table of names that are one player.")] = None


class FigureFormat(StrEnum):
    PDF = "pdf"
    PNG = "png"


@dataclass(frozen=True)
class ResultOptions(RunOptions):
    """For a command that makes random choices and saves a result."""

    seed: Annotated[int, Option(min=0, metavar="N", help="Seed of every random choice.")] = 0
    figures: Annotated[
        list[FigureFormat] | None, Option(metavar="FORMAT", help="Save figures as pdf or png too. Repeatable.")
    ] = None

    @property
    def figure_formats(self) -> list[str]:
        return ["svg", *map(str, self.figures or [])]


@dataclass(frozen=True)
class AnalysisOptions(ResultOptions, ReadOptions):
    """For a command that analyses a selection of games."""


@dataclass(frozen=True)
class SourceOptions:
    """How PGN sources are read."""

    allow_truncated: Annotated[
        bool, Option("--allow-truncated", help="Keep the whole games of a source that is cut short.")
    ] = False
    date_order: Annotated[
        Literal["dmy", "mdy", "unknown"] | None,
        Option(metavar="dmy|mdy|unknown", help="How to read dates such as 03/04/2020; unknown keeps only the year."),
    ] = None
    counts: Annotated[
        str | None, Option(metavar="FILE_OR_URL", help="Check the number of games against Lichess's counts.txt.")
    ] = None

    @property
    def keywords(self) -> dict[str, Any]:
        """The options as keywords for `cd.ingest`."""
        return asdict(self)
