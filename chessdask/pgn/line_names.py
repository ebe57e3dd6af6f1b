"""The SAN of a tree's lines, a depth at a time, so that each line costs one move."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from chessdask.columns import from_spans, pooled
from chessdask.errors import ChessdaskError
from chessdask.jit import hot_step, kernel
from chessdask.pgn.bits import VECTOR, at, char, copy_bytes, put
from chessdask.pgn.board import ILLEGAL, MAX_LEGAL_MOVES, START, Position
from chessdask.pgn.move_codes import decode
from chessdask.pgn.notation import DAMAGED, MAX_SAN_BYTES, write_san


class _Texts(NamedTuple):
    data: np.ndarray
    ends: np.ndarray  # from 0

    @classmethod
    def with_room(cls, count: int, size: int) -> "_Texts":
        return cls(pooled(size + VECTOR), np.zeros(count + 1, np.int32))

    def as_arrow(self) -> pa.Array:
        return from_spans(self.data[: self.ends[-1]], self.ends, pa.string())


class NamedLines(NamedTuple):
    """Some lines of one depth: the position after each, its last move, and all its moves with spaces between."""

    positions: np.ndarray
    last_moves: _Texts
    all_moves: _Texts

    @classmethod
    def root(cls) -> "NamedLines":
        return cls(np.array([START]), _Texts.with_room(1, 0), _Texts.with_room(1, 0))

    def extended(self, parents: np.ndarray, codes: np.ndarray) -> "NamedLines":
        """The lines in which these moves follow these of the present lines."""
        count, inherited = len(parents), int(np.diff(self.all_moves.ends)[parents].sum())
        longer = NamedLines(
            pooled(count * len(START), np.int64).reshape(count, len(START)),
            _Texts.with_room(count, count * MAX_SAN_BYTES),
            _Texts.with_room(count, inherited + count * (1 + MAX_SAN_BYTES)),
        )
        if not _extend(self, parents, codes, longer, np.empty(MAX_LEGAL_MOVES, np.int64)):
            raise ChessdaskError(DAMAGED)
        return longer


@kernel(_nrt=False)
def _extend(lines: NamedLines, parents: np.ndarray, codes: np.ndarray, longer: NamedLines, scratch: np.ndarray) -> bool:
    last_moves = longer.last_moves
    for line, parent in enumerate(parents):
        position = _position(lines.positions, parent)
        move, after = decode(position, at(codes, line), scratch)
        if move == ILLEGAL:
            return False
        for field in range(len(after)):
            longer.positions[line, field] = after[field]
        end = write_san(position, move, after, last_moves.data, at(last_moves.ends, line), scratch)
        put(last_moves.ends, line + 1, end)
        _join(lines.all_moves, parent, last_moves, line, longer.all_moves)
    return True


@hot_step
def _position(positions: np.ndarray, line: int) -> Position:
    row = positions[line]
    return Position(row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7])


@hot_step
def _join(earlier: _Texts, parent: int, last_moves: _Texts, line: int, joined: _Texts) -> None:
    start = at(joined.ends, line)
    end = _append(earlier, parent, joined.data, start)
    put(joined.data, end, char(" "))
    end += end > start
    put(joined.ends, line + 1, _append(last_moves, line, joined.data, end))


@hot_step
def _append(texts: _Texts, row: int, target: np.ndarray, end: int) -> int:
    return copy_bytes(texts.data, at(texts.ends, row), at(texts.ends, row + 1), target, end)
