"""Writing games to one PGN, CSV or Parquet file.

Tasks turn parts into fragments in scratch space, a few at a time, while the caller appends the last few to the file.
"""

import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from chessdask.columns import whole
from chessdask.engine.branches import together
from chessdask.engine.progress import metered
from chessdask.engine.tasks import run_metered, worker_count
from chessdask.errors import ChessdaskError
from chessdask.locations import Location
from chessdask.pgn.write_games import PGN_COLUMNS, pgn_text
from chessdask.spreadsheets import write_csv
from chessdask.store.chunks import Chunk
from chessdask.store.frames import packed_columns, plain_columns, plain_schema, single_parts, unpacked
from chessdask.store.games import Games

_CODECS = {"gz": "gzip", "bz2": "bz2", "zst": "zstd"}  # in each, compressed pieces joined end to end are one stream
_BATCH_ROWS = 20_000
_TASKS_PER_WORKER = 2
_COPY_BYTES = 8 << 20

Encode = Callable[[pa.Table], pa.Buffer]
Append = Callable[[IO[bytes]], None]


def export(
    games: Games, path: str | os.PathLike[str], *, columns: Sequence[str] | None = None, overwrite: bool = False
) -> dict[str, Any]:
    """Write the selected games, in the order in which they are stored, and say how many went where.

    The name ends in .pgn or .csv, each with an optional .gz, .bz2 or .zst, or in .parquet. `columns` narrows a CSV or
    Parquet file. The file appears whole or not at all, and replaces another only with `overwrite`.
    """
    target = Location.of(path)
    kind, codec = _format_of(target)
    if kind == "pgn" and columns:
        raise ChessdaskError("Columns can be chosen for CSV and Parquet files, but PGN always holds whole games.")
    names = PGN_COLUMNS if kind == "pgn" else plain_columns(columns)
    _check_target(target, games, overwrite)
    encode = {"pgn": pgn_text, "csv": _csv_text, "parquet": _arrow_messages}[kind]
    write_fragment = partial(_write_fragment, columns=names, encode=encode, codec=codec)
    in_waves = partial(_in_waves, games, single_parts(games), write_fragment)
    with target.writing() as file:
        if kind == "parquet":
            with pq.ParquetWriter(file, plain_schema(names), compression="zstd") as writer:
                in_waves(partial(_append_batches, writer))
        else:
            if kind == "csv":
                file.write(_compressed(_csv_text(plain_schema(names).empty_table(), header=True), codec))
            in_waves(lambda fragment: shutil.copyfileobj(fragment, file, _COPY_BYTES))
    return {"file": str(target), "format": kind, "games": len(games)}


def _format_of(target: Location) -> tuple[str, str | None]:
    *_, before_last, last = ["", "", *target.name.lower().split(".")[1:]]
    if last in ("pgn", "csv", "parquet"):
        return last, None
    if before_last in ("pgn", "csv") and last in _CODECS:
        return before_last, _CODECS[last]
    raise ChessdaskError(
        f"The name {target.name!r} must end in .pgn, .csv or .parquet, or be like .pgn.zst or .csv.gz."
    )


def _check_target(target: Location, games: Games, overwrite: bool) -> None:
    if target.url.startswith(f"{games.location.url}/"):
        raise ChessdaskError(f"{target} is inside the dataset. Choose a place outside it.")
    if target.fs.isdir(target.path):
        raise ChessdaskError(f"{target} is a folder. Give the name of a file.")
    if target.exists() and not overwrite:
        raise ChessdaskError(f"{target} already exists. Choose another name, or ask to overwrite it (--overwrite).")


def _in_waves(games: Games, chunks: list[Chunk], write_fragment: Callable[..., None], append: Append) -> None:
    """Append each chunk's fragment, in order. Working in waves keeps scratch space far smaller than the export."""
    scratch, size = games.scratch(), _TASKS_PER_WORKER * worker_count()
    jobs = [(chunk, scratch.location / f"fragment-{number}") for number, chunk in enumerate(chunks)]
    waves = [jobs[start : start + size] for start in range(0, len(jobs), size)]
    with metered("Exporting games", len(jobs)) as meter:
        for written, coming in pairwise([[], *waves, []]):
            together(partial(_append_all, append, written), partial(run_metered, write_fragment, coming, meter, each=1))


def _append_all(append: Append, jobs: list[tuple[Chunk, Location]]) -> None:
    for file in _opened_and_deleted(fragment for _, fragment in jobs):
        append(file)


def _opened_and_deleted(fragments: Iterable[Location]) -> Iterator[Any]:
    """A generator, so that a failure to write elsewhere is not explained as one to read these."""
    for fragment in fragments:
        with fragment.open_random() as file:
            yield file
        fragment.remove()


def _write_fragment(job: tuple[Chunk, Location], columns: list[str], encode: Encode, codec: str | None) -> None:
    chunk, fragment = job
    games = chunk.read(packed_columns(columns))
    with fragment.writing() as file:
        for start in range(0, len(games), _BATCH_ROWS):
            file.write(_compressed(encode(unpacked(games[start : start + _BATCH_ROWS], columns)), codec))


def _compressed(content: pa.Buffer, codec: str | None) -> pa.Buffer:
    if codec is None:
        return content
    sink = pa.BufferOutputStream()
    with pa.CompressedOutputStream(sink, codec) as stream:
        stream.write(content)
    return sink.getvalue()


def _csv_text(games: pa.Table, header: bool = False) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    write_csv(pa.table([_for_csv(whole(column)) for column in games.columns], games.column_names), sink, header)
    return sink.getvalue()


def _for_csv(column: pa.Array) -> pa.Array:
    """Tags as JSON, and NA for a ply with no reading, which keeps the later plies in their places."""
    if pa.types.is_map(column.type):
        texts = [json.dumps(dict(tags), ensure_ascii=False) if tags else None for tags in column.to_pylist()]
        return pa.array(texts, pa.string())
    if pa.types.is_list(column.type):
        items = column.values.cast(pa.string()).fill_null("NA")
        return pa.ListArray.from_arrays(column.offsets, items, mask=column.is_null())
    return column


def _arrow_messages(games: pa.Table) -> pa.Buffer:
    return pa.py_buffer(b"".join(batch.serialize() for batch in games.to_batches()))


def _append_batches(writer: pq.ParquetWriter, fragment: IO[bytes]) -> None:
    for message in pa.ipc.MessageReader.open_stream(fragment):
        writer.write_batch(pa.ipc.read_record_batch(message, writer.schema))
