"""Lines as 64-bit ids: one more than the moves themselves up to 8 plies, and a hash of them beyond.

Ids compare within one depth only. 0 is left free, to stand for no line.
"""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from chessdask.columns import Column, byte_spans, numbers, pooled
from chessdask.engine.tasks import fold
from chessdask.hashing import hash_columns
from chessdask.jit import hot_step, kernel
from chessdask.parameters import check_whole
from chessdask.pgn.bits import at, bits_below, load_word, reversed_bytes
from chessdask.store.chunks import Chunk

PLIES_PER_WORD = 8
MAX_DEPTH = 200


def check_depth(depth: int) -> None:
    """Refuse a depth at which lines cannot be told apart."""
    check_whole("depth", depth, 1, MAX_DEPTH)


def word_count(depth: int) -> int:
    """How many 64-bit words hold `depth` plies."""
    return -(-depth // PLIES_PER_WORD)


def opening_words(moves: Column, depth: int) -> tuple[np.ndarray, np.ndarray]:
    """Each game's first plies as `words[word, game]`, padded with zeros, and how many plies its words hold."""
    words = pooled(word_count(depth) * len(moves), np.uint64).reshape(word_count(depth), len(moves))
    return words, _pack_openings(*byte_spans(moves), words)


def line_ids(words: Iterable[np.ndarray], depth: int) -> np.ndarray:
    """The id of each game's line, from the `word_count(depth)` words of its opening."""
    *full_words, last_word = words
    last_plies = last_word >> np.uint64(8 * (-depth % PLIES_PER_WORD))
    return hash_columns(*full_words, last_plies) if full_words else last_plies + np.uint64(1)


def line_id(moves: bytes) -> int:
    """The id of one line, at the depth that is its length."""
    words, _ = opening_words(pa.array([moves], pa.binary()), len(moves))
    return int(line_ids(words, len(moves))[0])


def moves_in_words(words: Iterable[np.ndarray], depth: int) -> list[bytes]:
    """The inverse of `opening_words`: the first `depth` plies of each game."""
    plies = np.column_stack(list(words)).astype(">u8").view(np.uint8)
    return [row.tobytes() for row in plies[:, :depth]]


def moves_of_lines(chunks: list[Chunk], ids: Sequence[int] | np.ndarray, depth: int) -> list[bytes]:
    """The moves of some lines that occur in `chunks`. Beyond 8 plies this takes a pass over the games, so ask once."""
    wanted = np.asarray(ids, np.uint64)
    if depth <= PLIES_PER_WORD or not len(wanted):
        return [(line - 1).to_bytes(depth, "big") for line in wanted.tolist()]
    found = fold(partial(_find_lines, wanted=wanted, depth=depth), chunks, _either, "Naming lines")
    return [found[line] for line in wanted.tolist()]


def _find_lines(chunk: Chunk, wanted: np.ndarray, depth: int) -> dict[int, bytes]:
    table = chunk.read(["moves", "standard"])
    words, plies = opening_words(table["moves"], depth)
    ids = line_ids(words, depth)
    rows = np.flatnonzero(np.isin(ids, wanted) & (plies >= depth) & numbers(table["standard"]))
    found, first = np.unique(ids[rows], return_index=True)
    return dict(zip(found.tolist(), moves_in_words(words[:, rows[first]], depth), strict=True))


def _either(first: dict[int, bytes], second: dict[int, bytes]) -> dict[int, bytes]:
    return first | second


@kernel
def _pack_openings(data: np.ndarray, offsets: np.ndarray, words: np.ndarray) -> np.ndarray:
    plies = np.empty(len(offsets) - 1, np.uint8)
    for game in range(len(plies)):
        start, stop = at(offsets, game), at(offsets, game + 1)
        plies[game] = min(stop - start, len(words) * PLIES_PER_WORD)
        for word in range(len(words)):
            words[word, game] = _plies_as_word(data, min(start + word * PLIES_PER_WORD, stop), stop)
    return plies


@hot_step
def _plies_as_word(data: np.ndarray, start: int, stop: int) -> int:
    """The first 8 of `data[start:stop]`, the first of them highest, padded with zeros."""
    if start + PLIES_PER_WORD <= len(data):
        word = load_word(data, start)
        return reversed_bytes(word if stop - start >= PLIES_PER_WORD else word & bits_below(8 * (stop - start)))
    word = 0
    for index in range(start, stop):
        word |= at(data, index) << 8 * (index - start)
    return reversed_bytes(word)
