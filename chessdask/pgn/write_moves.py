"""Games' movetext, from plain lists of moves, clocks and evaluations. Each distinct piece of text is made once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from chessdask.columns import Column, byte_spans, from_spans, numbers, per_distinct, pooled, whole
from chessdask.jit import kernel
from chessdask.pgn.bits import VECTOR, at, copy_bytes

# Old programs stop reading at 255 bytes a line.
_PLIES_PER_LINE = 10
_COMMENTED_PLIES_PER_LINE = 2
_NOTHING, _SPARE = pa.array([""]), pa.array([" " * VECTOR])


class _Pieces(NamedTuple):
    """Ply i has the text `texts[picks[i]]`, or none where that is -1."""

    texts: pa.Array
    picks: np.ndarray


def movetext(games: pa.Table) -> pa.Array:
    """Each game's numbered moves with readings as Lichess writes them, and without the result. Empty if it has none."""
    moves = whole(games["moves"])
    lengths = numbers(pc.list_value_length(moves))
    offsets = np.append(0, np.cumsum(lengths))
    ply = (np.arange(offsets[-1]) - offsets[:-1].repeat(lengths)).astype(np.int32)

    evals, mates, clocks = (_by_ply(games[name], lengths, ply) for name in ("evals", "mates", "clocks"))
    commands = [
        _each_distinct(evals, lambda pawns: joined(" [%eval ", pawns, "]")),
        _each_distinct(mates, lambda moves: joined(" [%eval #", moves, "]")),
        _each_distinct(clocks, _clock_commands),
    ]
    commented = np.logical_or.reduce([picks >= 0 for _, picks in commands])
    opening, closing = (_Pieces(pa.array([brace]), commented - np.int32(1)) for brace in (" {", " }"))

    has_readings = numbers(games["clocks"].is_valid()) | numbers(games["evals"].is_valid())
    starts_line = ply % np.where(has_readings, _COMMENTED_PLIES_PER_LINE, _PLIES_PER_LINE).repeat(lengths) == 0
    separators = _Pieces(pa.array([" ", "\n", ""]), starts_line.astype(np.int32) + (ply == 0))

    halfmove = ply + _first_halfmoves(games["fen"]).repeat(lengths)
    numbered = (halfmove & 1 == 0) | (ply == 0) | np.roll(commented, 1)
    labels = _each_distinct(pa.array(halfmove, mask=~numbered), _move_numbers)
    sans = _Pieces(moves.flatten(), np.arange(len(ply), dtype=np.int32))
    return _assembled([separators, labels, sans, opening, *commands, closing], offsets)


def joined(*parts: Column | str) -> pa.Array:
    """Text and numbers end to end in each row; null where any part is."""
    return pc.binary_join_element_wise(*(p if isinstance(p, str) else p.cast(pa.string()) for p in parts), "")


def clock_faces(seconds: np.ndarray, hour_digits: int) -> pa.Array:
    """Whole seconds as hours:MM:SS."""
    return joined(_padded(seconds // 3600, hour_digits), ":", _padded(seconds // 60 % 60), ":", _padded(seconds % 60))


def _by_ply(lists: Column, lengths: np.ndarray, ply: np.ndarray) -> pa.Array:
    """The item for each move, from lists that may be null."""
    lists = whole(lists)
    if lists.null_count == len(lists):
        return pa.nulls(len(ply), lists.type.value_type)
    listed = numbers(pc.list_value_length(lists))
    if np.array_equal(listed, lengths):
        return lists.flatten()
    return lists.values.take(
        pa.array(numbers(lists.offsets)[:-1].repeat(lengths) + ply, mask=ply >= listed.repeat(lengths))
    )


def _each_distinct(values: pa.Array, write: Callable[[pa.Array], pa.Array]) -> _Pieces:
    encoded = values.dictionary_encode()
    return _Pieces(write(encoded.dictionary), numbers(encoded.indices, missing=-1))


def _assembled(columns: list[_Pieces], offsets: np.ndarray) -> pa.Array:
    """For each game, its plies' pieces end to end. Arrow's own joins take several times as long over so many."""
    pool = pa.concat_arrays([*(array for texts, _ in columns for array in (_NOTHING, texts)), _SPARE])
    firsts = np.cumsum([1, *(len(texts) + 1 for texts, _ in columns[:-1])])
    picks = np.array([picks for _, picks in columns], np.int32) + firsts.astype(np.int32)[:, None]
    data, ends = byte_spans(pool)
    size = int(np.diff(ends).take(picks).sum())
    text, game_ends = pooled(size + VECTOR), np.zeros(len(offsets), np.int64)
    _copy_pieces(data, ends, picks, offsets, text, game_ends)
    return from_spans(text[:size], game_ends, pa.string())


@kernel(_nrt=False)
def _copy_pieces(
    data: np.ndarray, ends: np.ndarray, picks: np.ndarray, offsets: np.ndarray, text: np.ndarray, game_ends: np.ndarray
) -> None:
    end = 0
    for game in range(len(offsets) - 1):
        for ply in range(offsets[game], offsets[game + 1]):
            for column in range(len(picks)):
                piece = picks[column, ply]
                end = copy_bytes(data, at(ends, piece), at(ends, piece + 1), text, end)
        game_ends[game + 1] = end


def _clock_commands(seconds: pa.Array) -> pa.Array:
    whole_seconds, milliseconds = np.divmod(np.rint(numbers(seconds) * 1000).astype(np.int64), 1000)
    fraction = pc.utf8_rtrim(joined(".", _padded(milliseconds, 3)), ".0")
    return joined(" [%clk ", clock_faces(whole_seconds, 1), fraction, "]")


def _padded(values: np.ndarray, digits: int = 2) -> pa.Array:
    return pc.utf8_lpad(pa.array(values).cast(pa.string()), digits, "0")


def _move_numbers(halfmoves: pa.Array) -> pa.Array:
    return pa.array([f"{n // 2 + 1}{'...' if n % 2 else '.'} " for n in halfmoves.to_pylist()], pa.string())


def _first_halfmoves(fens: Column) -> np.ndarray:
    """How many plies came before each game's first move, by its FEN's side to move and move number."""

    def before(fen: str) -> int:
        fields = fen.split()
        move = int(fields[5]) if len(fields) > 5 and fields[5].isdecimal() and len(fields[5]) < 6 else 1
        return 2 * max(move - 1, 0) + (fields[1:2] == ["b"])

    return numbers(per_distinct(fens, lambda distinct: pa.array(map(before, distinct.to_pylist()), pa.int64())))
