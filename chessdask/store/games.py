"""Games: a dataset, or a lazy selection from one."""

import os
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from chessdask.engine.scratch import Scratch
from chessdask.engine.tasks import run
from chessdask.engine.workers import check_workers
from chessdask.errors import NotEnoughDataError
from chessdask.locations import Location
from chessdask.store.chunks import MAX_CHUNK_ROWS, Chunk, group_parts
from chessdask.store.identity import Identities, fide_pairs
from chessdask.store.manifest import MANIFEST_NAME, Manifest, Part
from chessdask.store.name_lists import Aliases, read_aliases
from chessdask.store.selection import Selection

if TYPE_CHECKING:
    import dask.dataframe as dd
    import pandas as pd

Value = TypeVar("Value")

# Apart from the games, which can then be pickled.
_building: "WeakKeyDictionary[Games, dict[Hashable, threading.Lock]]" = WeakKeyDictionary()


def open_games(dataset: str | os.PathLike[str], aliases: Aliases | None = None) -> "Games":
    """Open the dataset in a folder or at a URL, or the one inside a study's folder.

    `aliases` joins spellings of one player, besides any that were given at ingest: a mapping from alias to player, or
    a CSV file with those two columns.
    """
    location = Location.of(dataset)
    if not (location / MANIFEST_NAME).exists() and (location / "dataset" / MANIFEST_NAME).exists():
        location /= "dataset"
    manifest = Manifest.read(location)
    return Games(location, replace(manifest, aliases=manifest.aliases | read_aliases(aliases)))


@dataclass(frozen=True, eq=False, repr=False)
class Games:
    """The games of a dataset, as it was when opened, that match a selection."""

    location: Location
    manifest: Manifest
    selection: Selection = field(default_factory=Selection)
    _cache: dict[Hashable, list[Any]] = field(default_factory=dict)

    @property
    def summary(self) -> dict[str, Any]:
        """What became of the dataset's records: read, stored, duplicates, filtered, rejected and flagged."""
        return self.manifest.counts

    @property
    def provenance(self) -> dict[str, Any]:
        """What a result must record to say which games it came from."""
        return {
            "dataset": str(self.location),
            "fingerprint": self.manifest.fingerprint,
            "sources": [source.name for source in self.manifest.sources],
            "synthetic": any(source.synthetic for source in self.manifest.sources),
            "counts": self.summary,
            "dates": self.manifest.dates,
            "selection": self.selection.describe(),
        }

    def select(self, **options: Any) -> "Games":
        """Narrow the games, reading nothing yet.

        since, until: a year, month or day ("2025", "2025-05", "2025-05-31") or a datetime; both ends count.
        speed, time_control, title: one or several ("blitz", "180+2" in seconds, "GM"); either player's title counts.
        rating: a band for the players' mean rounded down, as (1700, 1900) or "1700-1900"; both ends count.
        player: one or several names, of whom one must play. "lichess:name" picks a site, "fide:1503014" a FIDE id.
        exclude_players: a list of names, or a file with one on each line.
        """
        return self.with_selection(self.selection & Selection.parse(**options))

    def with_selection(self, selection: Selection) -> "Games":
        """The same dataset under another selection."""
        return self if selection == self.selection else Games(self.location, self.manifest, selection)

    def __len__(self) -> int:
        if not self.selection or not self._parts:
            return sum(part.rows for part in self._parts)
        return self.cached("count", lambda: sum(run(_count, self._chunks(), "Counting games")))

    def __repr__(self) -> str:
        selected = f", selecting {self.selection}" if self.selection else ""
        return f"<Games: {self.summary['stored']:,} in {self.location}{selected}>"

    def _repr_html_(self) -> str:
        from chessdask.store.games_html import as_html

        return as_html(self)

    def to_pandas(self, columns: Sequence[str] | None = None) -> "pd.DataFrame":
        """The games in memory, oldest first and undated last. With moves a game takes about 1 kB; see `to_dask`."""
        from chessdask.store.frames import to_pandas

        return to_pandas(self, columns)

    def to_dask(self, columns: Sequence[str] | None = None) -> "dd.DataFrame":
        """The games as a Dask DataFrame, with moves, clocks and evals as lists, in stored order."""
        from chessdask.store.frames import to_dask

        return to_dask(self, columns)

    def lines(self, depth: int = 4, seed: int = 0) -> "dd.DataFrame":
        """Each game's ordinal time and its line of `depth` plies. `seed` orders games that start together."""
        from chessdask.store.ordinal import lines

        return lines(self, depth, seed)

    def players(self, top: int = 20, search: str | None = None) -> "pd.DataFrame":
        """The busiest players, or the busiest whose names contain `search`."""
        from chessdask.store.players import busiest

        return busiest(self, top, search)

    def duplicates(self) -> "dd.DataFrame":
        """Every copy that was dropped from the dataset, beside the copy that was kept."""
        from chessdask.store.duplicates import listing

        return listing(self.location, self.manifest)

    def info(self, places: int = 3) -> Any:
        """Sources, dates, speeds and ratings, and the flagged and rejected games by reason and place."""
        from chessdask.store.overview import overview

        return overview(self, places)

    def export(self, path: str | os.PathLike[str], **options: Any) -> Any:
        """Write the games to a .pgn, .csv or .parquet file."""
        from chessdask.store.export import export

        return export(self, path, **options)

    def chunks(self, most_rows: int = MAX_CHUNK_ROWS) -> list[Chunk]:
        """The games as inputs for tasks, each one part or at most `most_rows`. Raises if there are none."""
        check_workers([self.location / MANIFEST_NAME])
        if not len(self):
            raise NotEnoughDataError(self._why_empty())
        return self._chunks(most_rows)

    def player_ids(self, names: Iterable[str]) -> np.ndarray:
        """The ids of everyone whom these names could mean, whether or not they are in the dataset."""
        return self.identities.named(names)

    def cached(self, key: Hashable, build: Callable[[], Value]) -> Value:
        """Build something from these games once, for every analysis that is given this object."""
        with self.kept(key) as built:
            if not built:
                built.append(build())
            return built[0]

    @contextmanager
    def kept(self, key: Hashable) -> Iterator[list[Any]]:
        """A list of things built from these games, at first empty. Branches that ask at once have it in turn."""
        with _building.setdefault(self, {}).setdefault(key, threading.Lock()):
            yield self._cache.setdefault(key, [])

    def scratch(self) -> Scratch:
        """A new temporary folder that every worker can reach."""
        return Scratch(shared=self.location / "scratch")

    @cached_property
    def identities(self) -> Identities:
        parts = [part for part in self.manifest.parts_in("games") if part.with_fide_id]
        chunks = [Chunk(self.location, group, Selection(), Identities.build({})) for group in group_parts(parts)]
        return Identities.build(self.manifest.aliases, run(_fide_pairs, chunks, "Matching FIDE ids"))

    @cached_property
    def _parts(self) -> list[Part]:
        parts = self.manifest.parts_in("games")
        return [part for part in parts if self.selection.may_match(part.first_time, part.last_time)]

    def _chunks(self, most_rows: int = MAX_CHUNK_ROWS) -> list[Chunk]:
        groups = group_parts(self._parts, most_rows)
        return [Chunk(self.location, group, self.selection, self.identities) for group in groups]

    def _why_empty(self) -> str:
        if not self.summary["stored"]:
            return f"{self.location} holds no games."
        return self.selection.why_none_of(self.summary["stored"])


def _count(chunk: Chunk) -> int:
    return len(chunk.read(["selected"]))


def _fide_pairs(chunk: Chunk) -> np.ndarray:
    return fide_pairs(chunk.read(["white_key", "black_key", "white_fide_id", "black_fide_id"]))
