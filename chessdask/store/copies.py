"""The rule for duplicates: which games are copies of one another, and which copy is kept.

A game is dropped if it matches any better copy, even one that was dropped itself. Adding games can then never bring a
dropped one back, and the outcome cannot depend on the order of ingests.
"""

import re
import unicodedata
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from chessdask.columns import codes, numbers, per_distinct
from chessdask.hashing import hash_bytes, hash_columns
from chessdask.jit import hot_step, kernel
from chessdask.pgn.schema import PRECISIONS, RESULTS, TWIN_PLIES
from chessdask.store.identity import SIDES
from chessdask.store.selection import period_ends

_TEXT = ("white", "black", "event", "place", "round", "eco", "opening", "time_control", "termination", "result")
_CONTENT = (*_TEXT, "white_title", "black_title", "moves", "clocks", "evals")
_NUMBERS = ("white_rating", "black_rating", "white_fide_id", "black_fide_id", "time", "plies", "flags")
PLACE = ("source", "source_frame", "source_offset")
TRAIT_COLUMNS = (*_CONTENT, *_NUMBERS, *PLACE, "key", "twin_key", "time_precision", "white_key", "black_key")
_UNFINISHED = RESULTS.index("*")
_DAY = PRECISIONS.index("day")
_PARTICLES = {"van", "von", "de", "der", "den", "del", "la", "le", "di", "da", "el", "al", "jr", "sr"}
_COMPARED = (
    *("group", "key", "has_id", "both_named", "has_moves", "is_long", "result", "precision", "start", "end", "round"),
    *("white_first", "white_last", "black_first", "black_last", "place"),
)


def groups(games: pa.Table) -> np.ndarray:
    """A number that all possible copies of a game share. Games without an id need the PLACE columns too."""
    key, twin_key = games["key"], games["twin_key"]
    if twin_key.null_count == len(games):
        return numbers(key)
    # Too little is known of a game whose twin key is 0 to match anything but its own record, read again.
    group = numbers(pc.coalesce(twin_key, key))
    return np.where(group == 0, hash_columns(numbers(key), _places(games)), group)


def _places(games: pa.Table) -> np.ndarray:
    return hash_columns(hash_bytes(games["source"]), *(numbers(games[name]) for name in PLACE[1:]))


def traits(games: pa.Table) -> dict[str, np.ndarray]:
    """What the rule needs to know about each game, as integers."""
    precision, result = codes(games["time_precision"], PRECISIONS), codes(games["result"], RESULTS)
    has_clocks, has_evals, *named = (
        numbers(games[name].is_valid()) for name in ("clocks", "evals", "white_key", "black_key")
    )
    surnames = {
        f"{side}_{end}": _surname_hashes(games[side], word) * is_named
        for side, is_named in zip(SIDES, named, strict=True)
        for end, word in (("first", 0), ("last", -1))
    }
    content = [hash_bytes(games[name]) for name in _CONTENT] + [numbers(games[name]) for name in _NUMBERS]
    return surnames | {
        "group": groups(games),
        "key": numbers(games["key"]),
        "has_id": numbers(games["twin_key"].is_null()),
        "both_named": named[0] & named[1],
        "has_moves": numbers(games["plies"]) > 0,
        "is_long": numbers(games["plies"]) >= TWIN_PLIES,
        "result": result,
        "precision": precision,
        "start": numbers(games["time"]),
        "end": period_ends(games),
        "round": hash_bytes(per_distinct(games["round"], _without_board)),
        "merit": (result != _UNFINISHED) * 32 + (precision + 1) * 4 + has_clocks * 2 + has_evals,
        "content": hash_columns(*content),
        "place": _places(games),
    }


def _without_board(rounds: pa.Array) -> pa.Array:
    """Round 01.3 is round 1."""
    return pc.replace_substring_regex(rounds, r"^0+|\..*", "")


def kept_copies(games: pa.Table) -> np.ndarray:
    """For each row of `traits` and `age`, the row of the copy that is kept: its own unless it is a duplicate."""
    column = {name: numbers(games[name]) for name in (*_COMPARED, "merit", "content", "age")}
    order = np.lexsort((column["age"], column["place"], column["content"], -column["merit"], column["group"]))
    best_first = np.empty(len(order), [(name, np.int64) for name in _COMPARED])
    for name in _COMPARED:
        best_first[name] = column[name][order]
    kept = np.empty_like(order)
    kept[order] = order[_follow_matches(best_first)]
    return kept


@kernel
def _follow_matches(best_first: np.ndarray) -> np.ndarray:
    kept = np.empty(len(best_first), np.int64)
    group_start = 0
    for row in range(len(best_first)):
        if best_first[row].group != best_first[group_start].group:
            group_start = row
        better = group_start
        while better < row and not _are_copies(best_first[better], best_first[row]):
            better += 1
        kept[row] = kept[better] if better < row else row
    return kept


@hot_step
def _are_copies(one: Any, other: Any) -> bool:
    """For two games of one group, which therefore have the same id or the same moves."""
    if one.key == other.key and (one.has_id or one.both_named or one.place == other.place):
        # Where a database has results but no moves, only the result tells a day's games apart.
        return one.has_id or one.has_moves or one.result == other.result or max(one.result, other.result) == _UNFINISHED
    same_white = _share_a_word(one.white_first, one.white_last, other.white_first, other.white_last)
    same_black = _share_a_word(one.black_first, one.black_last, other.black_first, other.black_last)
    return one.is_long and one.result == other.result and (same_white or same_black) and _dates_agree(one, other)


@hot_step
def _dates_agree(one: Any, other: Any) -> bool:
    """Whether nothing in their dates, times or, on one known day, rounds tells two games apart."""
    precision = min(one.precision, other.precision)
    if precision < 0:
        return True
    rounds_differ = one.round != 0 and other.round != 0 and one.round != other.round
    return one.start < other.end and other.start < one.end and not (precision >= _DAY and rounds_differ)


@hot_step
def _share_a_word(first: int, last: int, other_first: int, other_last: int) -> bool:
    return first != 0 and (first == other_first or first == other_last or last == other_first or last == other_last)


def _surname_hashes(names: pa.ChunkedArray, word: int) -> np.ndarray:
    def hashes(distinct: pa.Array) -> pa.Array:
        return pa.array(
            hash_bytes(pa.array([_surname_words(name)[word] for name in distinct.to_pylist()], pa.string()))
        )

    return numbers(per_distinct(names, hashes))


@lru_cache(maxsize=1 << 17)
def _surname_words(name: str) -> list[str]:
    """The words before the comma. With no comma the surname may come first or last, so both are tried."""
    unaccented = re.sub(r"[\u0300-\u036f'`]|\(.*", "", unicodedata.normalize("NFKD", name)).casefold()
    words = re.findall(r"\w{2,}", unaccented.partition(",")[0])
    return [word for word in words if word not in _PARTICLES] or words or [""]
