"""Creating a dataset, or adding to one."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from chessdask.engine.workers import check_workers
from chessdask.errors import ChessdaskError
from chessdask.locations import Location
from chessdask.pgn.dates import DATE_ORDERS
from chessdask.pgn.names import keys_meant_by
from chessdask.pgn.reader import Account, ReadOptions
from chessdask.pgn.sources import Stream, find_streams
from chessdask.store.chunks import stored_columns, with_derived
from chessdask.store.duplicates import drop_duplicates
from chessdask.store.games import Games
from chessdask.store.identity import SIDES, Identities
from chessdask.store.manifest import Manifest, Source
from chessdask.store.name_lists import Aliases, Path, read_aliases, read_lines
from chessdask.store.parsing import Parser
from chessdask.store.selection import Selection
from chessdask.store.writing import changing


def ingest(
    sources: Path | Iterable[Path],
    dataset: Path,
    *,
    allow_truncated: bool = False,
    date_order: str | None = None,
    aliases: Aliases | None = None,
    counts: Path | None = None,
    **selection: Any,
) -> Games:
    """Read PGN into a dataset, which is created if need be, and give all of its games.

    sources: files, folders, globs or URLs, plain or packed as .zst, .gz, .bz2 or .zip; "-" is standard input.
    allow_truncated: take the whole games of a partial download.
    date_order: "dmy" or "mdy" for dates such as 01/02/2024, or "unknown" to keep only their year.
    aliases: spellings of players to join whenever the dataset is read; see `open_games`.
    counts: Lichess's counts.txt, against which each file's number of games is checked.
    selection: keep only these games; see `Games.select`.

    Each game is stored once, and a source that has not changed is not read again. If this fails or is killed, the
    dataset stays as it was, and the same call takes up the finished work.
    """
    if date_order not in (None, *DATE_ORDERS):
        raise ChessdaskError(f"The date order must be one of {', '.join(DATE_ORDERS)}, not {date_order!r}.")
    location, wanted, new_aliases = Location.of(dataset), Selection.parse(**selection), read_aliases(aliases)
    found = find_streams([sources] if isinstance(sources, str | os.PathLike) else sources, ignored=location)
    expected = _expected_counts(counts, found.streams) if counts else {}
    check_workers(_one_file_a_folder(found.streams))

    with changing(location) as change:
        before, all_aliases = change.before, change.before.aliases | new_aliases
        choose = _Chooser.of(wanted, all_aliases) if wanted else None
        settings = repr((before.fingerprint, allow_truncated, date_order, wanted, all_aliases))
        parser = Parser(change.staging, ReadOptions(allow_truncated, date_order, choose), settings)
        parsed = parser.parse(_not_yet_read(found.streams, before, wanted))

        accounts = defaultdict(list)
        for job, receipt in parsed:
            for span, account in zip(job, receipt.accounts, strict=True):
                accounts[span.stream].append(account)
        not_pgn = _not_pgn(accounts, is_all=len(accounts) == len(found.streams))
        added = tuple(_source(stream, each, wanted) for stream, each in accounts.items())
        _check_counts(before.sources + added, expected)
        _warn_if_nothing_is_kept(added, wanted)

        parts = drop_duplicates(change, [part for _, receipt in parsed for part in receipt.parts])
        skipped = tuple(sorted({*before.skipped, *found.skipped, *not_pgn}))
        return change.commit(Manifest(tuple(parts), before.sources + added, skipped, all_aliases))


@dataclass(frozen=True)
class _Chooser:
    """Applies a selection to games as they are read.

    Which spellings share a FIDE id is known only once all games are in, so only the ids that the user typed count here.
    """

    selection: Selection
    identities: Identities
    fide_ids: list[int]

    @classmethod
    def of(cls, selection: Selection, aliases: dict[str, str]) -> "_Chooser":
        names = [*(selection.player or ()), *(selection.exclude_players or ()), *aliases, *aliases.values()]
        typed = (key.partition(":") for key in keys_meant_by(names).to_pylist())
        fide_ids = {int(rest) for prefix, _, rest in typed if prefix == "fide" and rest.isdecimal() and len(rest) < 10}
        return cls(selection, Identities.build(aliases), sorted(fide_ids))

    @property
    def columns(self) -> list[str]:
        return stored_columns(self.selection.columns())

    def __call__(self, games: pa.Table) -> np.ndarray:
        for name in {f"{side}_fide_id" for side in SIDES} & set(games.column_names):
            is_named = pc.is_in(games[name], pa.array(self.fide_ids, pa.int64()))
            games = games.set_column(games.column_names.index(name), name, pc.if_else(is_named, games[name], None))
        return with_derived(games, (), self.selection, self.identities)["selected"].to_numpy()


def _one_file_a_folder(streams: list[Stream]) -> Iterable[Location]:
    """Enough to show that workers can reach the sources, without each of them asking a server for every file."""
    files = (stream.location for stream in streams if stream.location and stream.size is not None)
    return {str(file).rpartition("/")[0]: file for file in files}.values()


def _not_yet_read(streams: list[Stream], manifest: Manifest, wanted: Selection) -> list[Stream]:
    covering = [source for source in manifest.sources if source.stamp and source.filter in ({}, wanted.describe())]
    done = {(source.name, source.size, source.stamp) for source in covering}
    return [stream for stream in streams if (stream.name, stream.size, stream.stamp) not in done]


def _not_pgn(accounts: dict[Stream, list[Account]], is_all: bool) -> list[str]:
    """The streams with text but no game in it. That is an error if the user named one, or if there are no others."""
    foreign = [
        stream
        for stream, each in accounts.items()
        if any(account.has_text for account in each) and not any(account.has_pgn for account in each)
    ]
    for stream in foreign:
        if stream.is_named or (is_all and len(foreign) == len(accounts)):
            raise ChessdaskError(f"{stream.name} is not PGN: it has no tags and no moves.")
    return [stream.name for stream in foreign]


def _source(stream: Stream, accounts: list[Account], wanted: Selection) -> Source:
    read, filtered, rejected = np.sum([(each.read, each.filtered, each.rejected) for each in accounts], axis=0).tolist()
    truncated = any(account.is_truncated for account in accounts)
    return Source(stream.name, stream.size, stream.stamp, wanted.describe(), read, filtered, rejected, truncated)


def _warn_if_nothing_is_kept(added: tuple[Source, ...], wanted: Selection) -> None:
    games, filtered = sum(each.read - each.rejected for each in added), sum(each.filtered for each in added)
    if added and games == filtered:
        warnings.warn(wanted.why_none_of(games) if games else "The sources hold no readable game.", stacklevel=3)


def _expected_counts(counts: Path, streams: list[Stream]) -> dict[str, int]:
    """By stream, from lines that hold a file's name and its number of games."""
    rows = (line.split() for line in read_lines(counts, "list of counts"))
    listed = {row[0]: int(row[1]) for row in rows if len(row) == 2 and row[1].isdecimal()}
    names = {stream.name: stream.name.rpartition("/")[2] for stream in streams}
    if missing := [file for file in names.values() if file not in listed]:
        raise ChessdaskError(f"{Location.of(counts)} has no count for {missing[0]}.")
    return {name: listed[file] for name, file in names.items()}


def _check_counts(sources: tuple[Source, ...], expected: dict[str, int]) -> None:
    latest = {source.name: source.read for source in sources}
    for name, count in expected.items():
        if latest[name] != count:
            raise ChessdaskError(f"{name} should hold {count:,} games but has {latest[name]:,}. Nothing was added.")
