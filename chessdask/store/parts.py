"""Parquet parts: how they are encoded, named, described and read."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from chessdask.columns import codes, numbers, whole
from chessdask.engine.ordering import group_order
from chessdask.errors import ChessdaskError
from chessdask.locations import Location
from chessdask.pgn.schema import DAY, GAME_SCHEMA
from chessdask.store.manifest import Part

MAX_PART_ROWS = 400_000  # a part is closed once it has passed this
_MAX_PERIODS = 12
_FIRST_DECADE = 1960
_MAX_OPEN_PARTS = 64
_PAGE_ROWS = 1 << 17  # many, since each page starts a compressor anew

# Text with few distinct values is a dictionary in memory as well as on disk; other readers see plain strings.
_TEXT = [field.name for field in GAME_SCHEMA if field.type == pa.string() and field.name != "game_id"]
DICTIONARY = pa.dictionary(pa.int32(), pa.string())
WORKING_SCHEMA = pa.schema(field.with_type(DICTIONARY) if field.name in _TEXT else field for field in GAME_SCHEMA)

# Hashes, ids and move codes hardly compress, and reading the moves is the main cost of most analyses.
_UNCOMPRESSED = ("key", "twin_key", "moves", "game_id")
_OFTEN_CONSTANT = (  # and often read
    *("time_precision", "variant", "fen", "site", "round", "end_time", "twin_key"),
    *("white_fide_id", "black_fide_id", "white_title", "black_title"),
)
_RISING = ("time", "end_time", "source_frame", "source_offset")
_SMALL_NUMBERS = [field.name for field in GAME_SCHEMA if field.type in (pa.int16(), pa.int32())]


def parquet_writer(file: object, schema: pa.Schema) -> pq.ParquetWriter:
    names = schema.names
    binary = [field.name for field in schema if field.type in (pa.binary(), pa.string())]
    return pq.ParquetWriter(
        file,
        schema,
        compression={name: "none" if name in _UNCOMPRESSED else "zstd" for name in names},
        use_dictionary=[*_TEXT, "tags.key_value.key", "tags.key_value.value"],
        column_encoding=dict.fromkeys([*_RISING, *_SMALL_NUMBERS], "DELTA_BINARY_PACKED")
        | dict.fromkeys(binary, "DELTA_LENGTH_BYTE_ARRAY"),
        write_statistics=["time", *_OFTEN_CONSTANT],
        store_schema=False,
        write_batch_size=_PAGE_ROWS,
        max_rows_per_page=_PAGE_ROWS,
        dictionary_pagesize_limit=64 << 20,
    )


def read_part(location: Location, columns: Sequence[str] | None = None) -> pa.Table:
    try:
        with location.open_random() as file:
            reader = pq.ParquetFile(file, pre_buffer=not location.is_local, read_dictionary=_TEXT)
            return _read_columns(reader, reader.schema_arrow.names if columns is None else columns)
    except FileNotFoundError:
        raise ChessdaskError(f"{location} is missing. If an ingest has just replaced it, run this again.") from None
    except pa.ArrowInvalid as error:
        raise ChessdaskError(f"{location} is damaged: {error}") from None


def _read_columns(reader: pq.ParquetFile, names: Sequence[str]) -> pa.Table:
    """Decoding a column takes about as long when it says nothing, and half of a dump's columns never vary."""
    constants = _constant_columns(reader.metadata, names)
    games = reader.read([name for name in names if name not in constants], use_threads=False)
    for name, column in constants.items():
        games = games.append_column(WORKING_SCHEMA.field(name), column)
    return games.select(names)


def _constant_columns(metadata: pq.FileMetaData, names: Sequence[str]) -> dict[str, pa.Array]:
    """Those of the columns that Parquet's statistics show to be null throughout, or to hold one text."""
    places = {metadata.schema.column(place).path: place for place in range(metadata.num_columns)}
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    found = {}
    for name in (name for name in _OFTEN_CONSTANT if name in names and name in places):
        statistics = [group.column(places[name]).statistics for group in groups]
        if not all(each and each.has_null_count for each in statistics):
            continue
        nulls = sum(each.null_count for each in statistics)
        if nulls == metadata.num_rows:
            found[name] = pa.nulls(nulls, WORKING_SCHEMA.field(name).type)
        elif name in _TEXT and not nulls:
            text, *others = {end for each in statistics for end in (each.min, each.max)}
            if text is not None and not others:
                indices = np.zeros(metadata.num_rows, np.int32)
                found[name] = pa.DictionaryArray.from_arrays(indices, [text], safe=False)
    return found


def conform(games: pa.Table) -> pa.Table:
    """The table in WORKING_SCHEMA; columns that it lacks are null, or 0 where they may not be."""

    def column(field: pa.Field) -> pa.Array | pa.ChunkedArray:
        if field.name not in games.column_names:
            return (
                pa.nulls(len(games), field.type) if field.nullable else pa.repeat(pa.scalar(0, field.type), len(games))
            )
        values = games[field.name]
        if field.type == DICTIONARY and not pa.types.is_dictionary(values.type):
            return values.cast(pa.string()).dictionary_encode()
        return values if values.type == field.type else values.cast(field.type)

    return pa.table(list(map(column, WORKING_SCHEMA)), schema=WORKING_SCHEMA)


def describe(part: Part, games: pa.Table) -> Part:
    """The description of a part once these games are added to it."""
    first_time, last_time = _widened(part.first_time, part.last_time, games["time"].cast(pa.int64()))
    lowest_key, highest_key = _widened(part.lowest_key, part.highest_key, games["key"])
    without_fide_id = min(games["white_fide_id"].null_count, games["black_fide_id"].null_count)
    return replace(
        part,
        rows=part.rows + len(games),
        first_time=first_time,
        last_time=last_time,
        lowest_key=lowest_key,
        highest_key=highest_key,
        undated=part.undated + games["time"].null_count,
        without_id=part.without_id + len(games) - games["twin_key"].null_count,
        with_fide_id=part.with_fide_id + len(games) - without_fide_id,
        flagged=part.flagged + int(np.count_nonzero(numbers(games["flags"]))),
    )


def _widened(low: int | None, high: int | None, values: pa.ChunkedArray) -> tuple[int | None, int | None]:
    ends = [end for end in (low, high, *pc.min_max(values).as_py().values()) if end is not None]
    return min(ends, default=None), max(ends, default=None)


def write_part(root: Location, path: str, games: pa.Table) -> Part:
    with _OpenPart(root, path) as opened:
        opened.write(compact(conform(games)))
    return opened.part


class _OpenPart(ExitStack):
    """A part being written, which appears once it is closed."""

    def __init__(self, root: Location, path: str) -> None:
        super().__init__()
        self.part = Part(path, 0)
        file = self.enter_context((root / path).writing(durable=True))
        self._writer = self.enter_context(parquet_writer(file, WORKING_SCHEMA))

    def write(self, games: pa.Table) -> None:
        self._writer.write_table(games)
        self.part = describe(self.part, games)


class PartWriter(ExitStack):
    """Writes a stream of games under `root` as parts named after `name`, a row group for each table."""

    def __init__(self, root: Location, name: str) -> None:
        super().__init__()
        self._root, self._name = root, name
        self._open: dict[str, _OpenPart] = {}
        self._closed: list[Part] = []

    def write(self, games: pa.Table) -> None:
        for period, rows in _by_period(games):
            current = self._open.get(period) or self._start(period)
            current.write(rows)
            if current.part.rows >= MAX_PART_ROWS:
                self._finish(period)

    def finish(self) -> list[Part]:
        for period in list(self._open):
            self._finish(period)
        return self._closed

    def _start(self, period: str) -> _OpenPart:
        if len(self._open) >= _MAX_OPEN_PARTS:
            self._finish(next(iter(self._open)))
        path = f"games/period={period}/part-{self._name}-{len(self._open) + len(self._closed)}.parquet"
        self._open[period] = self.enter_context(_OpenPart(self._root, path))
        return self._open[period]

    def _finish(self, period: str) -> None:
        finished = self._open.pop(period)
        finished.close()
        self._closed.append(finished.part)


def _by_period(games: pa.Table) -> Iterator[tuple[str, pa.Table]]:
    """Split games by month or, where that would scatter them over many tiny files, by year or decade."""
    if not len(games):
        return
    dated = numbers(games["time"].is_valid())
    days = numbers(games["time"]) // DAY
    first_day = days.min()
    month_of_day = np.arange(first_day, days.max() + 1).astype("M8[D]").astype("M8[M]").view(np.int64) + 1970 * 12
    months = month_of_day[days - first_day]
    only_years = (codes(games["time_precision"], ["year"]) == 0).any()
    for length in (1, 12, 120)[int(only_years) :]:
        periods = np.where(dated, months // length + 1, 0)
        if np.count_nonzero(np.bincount(periods)) <= _MAX_PERIODS:
            break
    else:
        periods[dated & (months < _FIRST_DECADE * 12)] = 1  # few games are older, and they span centuries
    order, bounds = group_order(periods, periods.max() + 1)
    for period in np.flatnonzero(np.diff(bounds)).tolist():
        rows = order[bounds[period] : bounds[period + 1]]
        yield _period_name(period, length), games if len(rows) == len(games) else compact(games.take(rows))


def _period_name(period: int, length: int) -> str:
    year, month = divmod((period - 1) * length, 12)
    names = {1: f"{year}-{month + 1:02}", 12: str(year), 120: f"{year}s" if year else f"before-{_FIRST_DECADE}"}
    return names[length] if period else "undated"


def compact(games: pa.Table) -> pa.Table:
    """Drop the dictionary entries that no row uses, since Parquet would store them all."""

    def used_only(column: pa.ChunkedArray) -> pa.Array:
        if column.null_count == len(column):
            return pa.nulls(len(column), DICTIONARY)
        values = whole(column)
        renumbered = values.indices.dictionary_encode()
        return pa.DictionaryArray.from_arrays(renumbered.indices, values.dictionary.take(renumbered.dictionary))

    columns = [used_only(column) if column.type == DICTIONARY else column for column in games.columns]
    return pa.table(columns, schema=games.schema)
