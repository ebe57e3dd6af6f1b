"""Every analysis of one set of games, in one report."""

import os
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from chessdask import __version__
from chessdask.errors import ChessdaskError, NotEnoughDataError
from chessdask.locations import Location
from chessdask.report import Result, check_out
from chessdask.report.values import counted, jsonable
from chessdask.store.games import Games, open_games
from chessdask.store.manifest import MANIFEST_NAME
from chessdask.store.selection import Selection

Place = str | os.PathLike[str]

# Each is the function of that name in the package of that name. Its title is used when it has to be skipped.
ANALYSES = {
    "tree": "The opening tree",
    "memory": "Long-range memory",
    "growth": "Growth models",
    "bursts": "Bursts",
    "winner_loser": "Winner and loser effects",
}
DATASET_FOLDER = "dataset"
_INGEST_OPTIONS = ("allow_truncated", "date_order", "counts")
_PLAINLY_A_SOURCE = re.compile(r"^-$|\*|\.(pgn|zst|bz2|gz|zip)$", re.IGNORECASE)


def study(
    data: Games | Place | Iterable[Place],
    out: Place | None = None,
    *,
    seed: int = 0,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    figure_formats: Sequence[str] = ("svg",),
    **options: Any,
) -> Result:
    """Run every analysis. `result["tree"]` is one of them, and `result.findings` has the answers of all.

    `data` is a `Games`, a dataset, or PGN sources, which are ingested into `out`/dataset. With `out`, each analysis is
    saved as it finishes, and is reused if it is there already for the same games, settings, seed and version. One that
    the games cannot support is marked as skipped, with the reason.

    `settings` replaces defaults, as in `{"tree": {"max_depth": 20}}`. `options` are those of `ingest` and
    `Games.select`. Every game is stored and the selection is made afterwards, so that a player's history is whole.
    """
    plan = Study(None if out is None else os.fspath(out), seed, settings or {}, figure_formats)
    games = _selected_games(data, out, options)
    return plan.finish(Result("study", "Chess study", parts=plan.run(games), seed=seed, provenance=games.provenance))


@dataclass(frozen=True)
class Study:
    """How to run the analyses and where to keep them, checked before any work starts."""

    out: str | None
    seed: int
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    figure_formats: Sequence[str] = ("svg",)

    def __post_init__(self) -> None:
        if unknown := self.settings.keys() - ANALYSES.keys():
            raise ChessdaskError(f"There is no analysis {unknown.pop()!r}. A study has {', '.join(ANALYSES)}.")
        if self.out is not None:
            check_out(self.out, ANALYSES)

    def run(self, games: Games) -> list[Result]:
        """All analyses get the same object, in which they cache the time order and timelines that they share."""
        # Winner/loser goes first: its timelines serve bursts, and their sort serves the lines, but not the reverse.
        names = sorted(ANALYSES, key=lambda name: name != "winner_loser")
        done = {name: self._reused(name, games) or self._computed(name, games) for name in names}
        parts = [done[name] for name in ANALYSES]
        if all(part.skipped for part in parts):
            games.chunks()  # an empty dataset or selection is the user's mistake, and this raises the error for it
        return parts

    def finish(self, result: Result) -> Result:
        if self.out is not None:
            result.save(self.out, figure_formats=self.figure_formats)
        return result

    def _reused(self, name: str, games: Games) -> Result | None:
        if self.out is None:
            return None
        try:
            saved = Result.load(self._folder(name))
        except ChessdaskError:
            return None
        wanted = {"version": __version__, "seed": self.seed, "dataset": games.provenance, **self._mark(name)}
        is_same = all(saved.summary.get(key) == jsonable(value) for key, value in wanted.items())
        has_figures = all(plot.rendered.keys() >= set(self.figure_formats) for plot in saved.plots.values())
        return saved if is_same and has_figures else None

    def _computed(self, name: str, games: Games) -> Result:
        analysis = getattr(import_module(f"chessdask.analyses.{name}"), name)
        try:
            part = analysis(games, seed=self.seed, **self.settings.get(name, {}))
        except NotEnoughDataError as error:
            part = Result(name, ANALYSES[name], provenance=games.provenance, skipped=str(error))
        part.summary |= {"seed": self.seed, **self._mark(name)}
        if self.out is not None and not part.skipped:
            part.save(self._folder(name), page=False, figure_formats=self.figure_formats)
        return part

    def _mark(self, name: str) -> dict[str, Any]:
        """What was asked for. A result's parameters cannot say that, since some are chosen from the data."""
        return {"study_settings": jsonable(self.settings.get(name, {}))}

    def _folder(self, name: str) -> str:
        return f"{self.out}".rstrip("/") + f"/{name}"


def _selected_games(data: Games | Place | Iterable[Place], out: Place | None, options: dict[str, Any]) -> Games:
    aliases = options.pop("aliases", None)
    reading = {name: value for name in _INGEST_OPTIONS if (value := options.pop(name, None))}
    selection = Selection.parse(**options)  # a mistake in it must not wait for the ingest
    if isinstance(data, Games):
        if aliases is not None or reading:
            raise ChessdaskError("These games are already open. Give aliases to open_games, and the rest to ingest.")
        return data.with_selection(data.selection & selection)
    places = [data] if isinstance(data, str | os.PathLike) else list(data)
    if not any(map(_is_dataset, places)):
        return _ingested(places, out, aliases=aliases, **reading).with_selection(selection)
    if len(places) > 1:
        raise ChessdaskError("A study takes one dataset, or PGN sources. `chessdask ingest` adds sources to a dataset.")
    if reading:
        raise ChessdaskError(f"{next(iter(reading))} is for reading PGN, and {Location.of(places[0])} is a dataset.")
    return open_games(places[0], aliases).with_selection(selection)


def _is_dataset(place: Place) -> bool:
    location = Location.of(place)
    if location.is_web and "?" in location.url:
        return False  # a signed URL, or an export that is made on demand
    if _PLAINLY_A_SOURCE.search(location.name) and not (location.is_local and location.fs.isdir(location.path)):
        return False  # without asking a web server for a manifest inside a dump
    return any((folder / MANIFEST_NAME).exists() for folder in (location, location / DATASET_FOLDER))


def _ingested(sources: list[Place], out: Place | None, **options: Any) -> Games:
    from chessdask.store.ingest import ingest  # a study of a dataset does without the PGN reader

    if out is None:
        raise ChessdaskError("Found no dataset there. To study PGN sources, give `out`, which will hold the dataset.")
    dataset = (Location.of(out) / DATASET_FOLDER).url
    held = open_games(dataset).summary if _is_dataset(dataset) else None
    games = ingest(sources, dataset, **options)
    if held and held["stored"] and held["read"] != games.summary["read"]:
        earlier = counted(held["stored"], "game")
        warnings.warn(f"{games.location} already held {earlier}; the study covers those too.", stacklevel=4)
    return games
