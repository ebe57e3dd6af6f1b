"""How popular each line is, and when it first appears, however many lines there are."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from chessdask.engine.key_counts import TOTALS, KeySummary, Totals, count_keys
from chessdask.stats.tally import Tally
from chessdask.store.chunks import Chunk
from chessdask.store.games import Games
from chessdask.store.line_ids import moves_of_lines
from chessdask.store.ordinal import LinePiece, OrderedLines, ordered_lines
from chessdask.store.time_order import planned_piece_rows

_MOVES_PER_PLY = 12  # a generous branching factor, which only plans the number of buckets


class TopLine(NamedTuple):
    """One of the most played lines."""

    line: int
    moves: bytes
    games: int


@dataclass(frozen=True)
class CountedPiece(LinePiece):
    """A piece of ordinal time that also knows the totals of its lines."""

    totals: Totals

    def read(self, *names: str) -> dict[str, np.ndarray]:
        """As `LinePiece.read`, with two more int64 columns.

        - `popularity`: the games on this game's line, in all of ordinal time
        - `first_seen`: the ordinal time of the line's first game, so a line is new where it equals `ordinal`
        """
        totals = [name for name in names if name in TOTALS]
        if not totals:
            return super().read(*names)
        columns = super().read("line", *(name for name in names if name not in TOTALS))
        columns |= self.totals.of(columns["line"], totals)
        return {name: columns[name] for name in names}


@dataclass(frozen=True)
class LineCounts:
    """The popularity of the lines in ordinal time. Pass its `pieces` to tasks, not the whole."""

    lines: OrderedLines
    pieces: list[CountedPiece]
    _summary: KeySummary
    _chunks: list[Chunk]

    @property
    def histogram(self) -> Tally:
        """`counts[i]` lines were each played in `values[i]` games."""
        return self._summary.histogram

    @property
    def distinct(self) -> int:
        """The number of different lines."""
        return self.histogram.total

    def top(self, count: int = 1) -> list[TopLine]:
        """The most played lines, at most 1,000 of them. Ties go to the lower id."""
        ids, games = self._summary.top_keys[:count], self._summary.top_counts[:count]
        return list(map(TopLine, ids.tolist(), moves_of_lines(self._chunks, ids, self.lines.depth), games.tolist()))


def count_lines(games: Games, depth: int = 4, seed: int = 0) -> LineCounts:
    """Count the lines of `ordered_lines` with the same arguments, once for each `games`."""
    return games.cached(("line counts", depth, seed), partial(_count, games, ordered_lines(games, depth, seed)))


def _count(games: Games, lines: OrderedLines) -> LineCounts:
    most_rows = sum(min(piece.rows, _MOVES_PER_PLY**lines.depth) for piece in lines.pieces)
    bucket_count = -(-most_rows // planned_piece_rows(lines.games))
    totals, summary = count_keys(_lines_of, lines.pieces, bucket_count, games.scratch(), "lines")
    pieces = [
        CountedPiece(piece.source, piece.depth, piece.start, its_totals)
        for piece, its_totals in zip(lines.pieces, totals, strict=True)
    ]
    return LineCounts(lines, pieces, summary, games.chunks())


def _lines_of(piece: LinePiece) -> tuple[int, np.ndarray]:
    return piece.start, piece.read("line")["line"]
