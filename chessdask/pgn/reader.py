"""Reading ranges into tables of games, in bounded memory, with every record accounted for.

A range that starts mid-file cannot know where games begin. It scans from its first byte, throws away whatever starts in
the first SEAM_MARGIN bytes, and trusts that it has fallen into step by then. The range before reads on to the same
point. Each reports the record at which it crossed, so a wrong guess is always caught.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa

from chessdask.columns import numbers, pooled
from chessdask.errors import ChessdaskError
from chessdask.pgn.batch import Batch, clear, new_batch
from chessdask.pgn.limits import ACCEPTED, MAX_RECORD_BYTES, NO_GAME, REJECTIONS
from chessdask.pgn.ranges import Opener, Range, Text
from chessdask.pgn.scanner import BATCH_FULL, CURSOR, END_OF_FILE, MORE, NEEDS_TEXT, STOPPED, TRUNCATED, scan
from chessdask.pgn.schema import Flag
from chessdask.pgn.searching import LOOKAHEAD
from chessdask.pgn.table import games_table, selectable_columns
from chessdask.pgn.tags import Tag

SEAM_MARGIN = 1 << 14
_PIECE_BYTES = 1 << 20  # scanned while it is still in the cache
# A whole frame of a Lichess dump, since scanning in the middle of one would push the decompressor's window out of the
# cache. A filter runs once a piece, and so gets these too.
_LARGE_PIECE_BYTES = 1 << 25
_NEVER = np.iinfo(np.int64).max // 2


class Chooser(Protocol):
    """Says which games to keep, from some of the columns that their tags give."""

    @property
    def columns(self) -> list[str]: ...

    def __call__(self, games: pa.Table) -> np.ndarray: ...


@dataclass(frozen=True)
class ReadOptions:
    allow_truncated: bool = False
    date_order: str | None = None
    choose: Chooser | None = None


@dataclass
class Account:
    """What one range held."""

    began: int = 0  # the offset of its first record in its own text
    ended: int = 0  # the offset of the next record in the next range's text
    read: int = 0
    filtered: int = 0
    rejected: int = 0
    has_text: bool = False
    has_pgn: bool = False
    is_truncated: bool = False


class _Window:
    """The text in memory, and the scanner's place in it."""

    def __init__(self, text: Text, buffer: np.ndarray, base: int, piece_bytes: int) -> None:
        self.text, self.buffer, self.origin, self._piece_bytes = text, buffer, base, piece_bytes
        self.cursors = np.zeros(1, CURSOR)
        self.cursor = self.cursors[0]
        self.cursor["base"] = base

    @property
    def offset(self) -> int:
        """The scanner's place in the range's text."""
        return int(self.cursor["base"] + self.cursor["index"]) - self.origin

    def refill(self) -> bool:
        """Drop what has been scanned and read more; false if all has been scanned."""
        cursor = self.cursor
        if cursor["ending"] != MORE:
            return False
        index, end = int(cursor["index"]), int(cursor["end"])
        kept = end - index
        self.buffer[:kept] = self.buffer[index:end]
        # Reading as much again as is kept means that a long record is rescanned only a few times.
        count = self.text.read_into(self.buffer.data[kept : kept + max(self._piece_bytes, kept)])
        self.buffer[kept + count : kept + count + 2 * LOOKAHEAD] = ord("\n")
        cursor["base"], cursor["index"], cursor["end"] = cursor["base"] + index, 0, kept + count
        cursor["ending"] = MORE if count else TRUNCATED if self.text.is_truncated else END_OF_FILE
        return True

    def jump_to(self, offset: int) -> None:
        while self.offset < offset and self.refill():
            self.cursor["index"] = min(offset - self.offset, self.cursor["end"])

    def scan_until(self, stop: int | None, batch: Batch) -> int:
        self.cursor["stop"] = _NEVER if stop is None else self.origin + stop
        return scan(self.buffer, self.cursors, batch)


class GameReader:
    """Reads one range after another. Small ranges share a table, so that many small files cost little."""

    def __init__(self, options: ReadOptions, advance: Callable[[int], None]) -> None:
        self.accounts: list[Account] = []
        self.rejections: list[pa.Table] = []
        self._options, self._advance = options, advance
        self._buffer = pooled(_LARGE_PIECE_BYTES + MAX_RECORD_BYTES + 4 * LOOKAHEAD)
        self._batch = new_batch()
        self._skimmed = new_batch() if options.choose else None
        # Records' offsets run on from one range to the next, and these say which range an offset is in.
        self._opened: list[tuple[int, str, list[tuple[int, int, int]]]] = []

    def read(self, ranges: Sequence[Range]) -> Iterator[pa.Table]:
        """Each table lies in the reader's buffers, so use it up before asking for the next."""
        base = 0
        with Opener() as opener:
            for span in ranges:
                text = opener.text(span)
                self._opened.append((base, span.stream.name, text.origins))
                is_large = text.packing == "pzstd" or self._options.choose
                window = _Window(text, self._buffer, base, _LARGE_PIECE_BYTES if is_large else _PIECE_BYTES)
                yield from self._read_range(span, window)
                base += max(window.offset, text.position) + 1
        yield from self._flush()

    def _read_range(self, span: Range, window: _Window) -> Iterator[pa.Table]:
        self._find_first_record(span, window)
        account, text, reported = Account(began=window.offset), window.text, 0
        self.accounts.append(account)
        window.cursor["skims"] = self._options.choose is not None
        batch = self._skimmed or self._batch
        first = batch.used[0]["records"]
        while True:
            status = window.scan_until(None if text.length is None else text.length + SEAM_MARGIN, batch)
            if self._skimmed or status == BATCH_FULL:
                self._count(batch, first, account)
                yield from self._keep_chosen(batch, window, account) if self._skimmed else self._flush()
                first = batch.used[0]["records"]
            if status == STOPPED or (status == NEEDS_TEXT and not window.refill()):
                break
            progress = min(text.bytes_read, span.size or _NEVER)
            self._advance(progress - reported)
            reported = progress
        self._count(batch, first, account)
        if text.is_truncated and not self._options.allow_truncated:
            raise ChessdaskError(
                f"{span.stream.name} is truncated: it stops at byte {span.start + text.bytes_read:,}, in the middle of "
                "its compressed data. Download it again, or take the whole games so far with --allow-truncated."
            )
        account.ended = 0 if text.length is None else window.offset - text.length
        account.has_text, account.is_truncated = bool(window.cursor["stray_text"]), text.is_truncated

    def _find_first_record(self, span: Range, window: _Window) -> None:
        if span.first_record is not None:
            window.jump_to(span.first_record)
        elif span.start:
            # Such a range is read alone, so the batch holds nothing else.
            while (status := window.scan_until(SEAM_MARGIN, self._batch)) != STOPPED:
                clear(self._batch)
                if status == NEEDS_TEXT and not window.refill():
                    break
            clear(self._batch)

    def _count(self, batch: Batch, first: int, account: Account) -> None:
        last = batch.used[0]["records"]
        records = batch.records[first:last]
        rejected = records[np.flatnonzero(records["rejection"])]
        account.read += len(records)
        account.rejected += len(rejected)
        # A file whose every game is past a limit is still PGN.
        account.has_pgn |= len(rejected) < len(records) or bool(
            (rejected["rejection"] != NO_GAME).any() and batch.typed_tags[:, first:last].any()
        )
        if len(rejected):
            reasons = pa.array(REJECTIONS).take(rejected["rejection"])
            self.rejections.append(pa.table({**self._places(rejected["offset"]), "reason": reasons}))

    def _keep_chosen(self, skimmed: Batch, window: _Window, account: Account) -> Iterator[pa.Table]:
        """Scan again, now with their moves, the runs of games that the filter wants."""
        offsets = skimmed.records["offset"]
        runs = np.flatnonzero(np.diff(self._chosen(skimmed, account), append=False)).reshape(-1, 2)
        cursors = window.cursors.repeat(len(runs))
        cursors["skims"] = cursors["state"] = 0
        cursors["index"], cursors["stop"] = offsets[runs[:, 0] + 1] - cursors["base"], offsets[runs[:, 1]] + 1
        clear(skimmed)
        while scan(window.buffer, cursors, self._batch) == BATCH_FULL:
            yield from self._flush()

    def _chosen(self, skimmed: Batch, account: Account) -> np.ndarray:
        """For each record, whether it is a game that the filter wants."""
        choose, rows = self._options.choose, _accepted(skimmed)
        chosen, offsets = np.zeros(skimmed.used[0]["records"], bool), skimmed.records["offset"][rows]
        if choose and len(offsets):
            games = selectable_columns(skimmed, rows, self._options.date_order, choose.columns)
            self._refuse_ambiguous_dates(games, offsets)
            chosen[rows] = choose(games)
            account.filtered += len(offsets) - int(chosen.sum())
        return chosen

    def _flush(self) -> Iterator[pa.Table]:
        rows = _accepted(self._batch)
        if len(self._batch.records[rows]):
            yield self._table(self._batch, rows)
        clear(self._batch)

    def _table(self, batch: Batch, rows: np.ndarray | slice) -> pa.Table:
        games, offsets = games_table(batch, rows, self._options.date_order), batch.records["offset"][rows]
        self._refuse_ambiguous_dates(games, offsets)
        for name, column in self._places(offsets).items():
            games = games.append_column(name, column)
        return games

    def _refuse_ambiguous_dates(self, games: pa.Table, offsets: np.ndarray) -> None:
        if self._options.date_order is not None:
            return
        for row in np.flatnonzero(numbers(games["flags"]) & int(Flag.AMBIGUOUS_DATE))[:1]:
            tags, source = dict(games["tags"][row].as_py()), self._places(offsets)["source"][row].as_py()
            raise ChessdaskError(
                f"The date {tags.get('UTCDate') or tags['Date']!r} in {source} could have the day or the month first. "
                "Say which with --date-order dmy or mdy, or keep only the year with --date-order unknown."
            )

    def _places(self, offsets: np.ndarray) -> dict[str, pa.Array]:
        """The source columns of the records at these offsets, which must rise."""
        first = bisect_right(self._opened, offsets[0], key=lambda opened: opened[0]) - 1
        opened = self._opened[first:]
        origins = [
            (base + start, source, frame, own)
            for source, (base, _, origins) in enumerate(opened)
            for start, frame, own in origins
        ]
        starts, sources, frames, own_starts = np.array(origins).T
        origin = np.searchsorted(starts, offsets, side="right") - 1
        return {
            "source": Tag(pa.array([None, *(name for _, name, _ in opened)]), sources[origin] + 1).column(),
            "source_frame": pa.array(frames[origin]),
            "source_offset": pa.array(offsets - starts[origin] + own_starts[origin]),
        }


def _accepted(batch: Batch) -> np.ndarray | slice:
    """The records that are games: as a slice where possible, since that copies nothing."""
    count = int(batch.used[0]["records"])
    rejections = batch.records["rejection"][1:count]
    return 1 + np.flatnonzero(rejections == ACCEPTED) if rejections.any() else slice(1, count)
