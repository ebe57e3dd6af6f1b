"""Games' movetext, from plain lists of moves, clocks and evaluations. Each distinct piece of text is made once."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from chessdask.columns import Column, numbers, per_distinct, whole

# Old programs stop reading at 255 bytes a line.
_PLIES_PER_LINE = 10
_COMMENTED_PLIES_PER_LINE = 2


def movetext(games: pa.Table) -> pa.Array:
    """Each game's numbered moves with readings as Lichess writes them, and without the result. Empty if it has none."""
    moves = whole(games["moves"])
    lengths = numbers(pc.list_value_length(moves))
    offsets = np.append(0, np.cumsum(lengths))
    game = np.repeat(np.arange(len(games)), lengths)
    ply = np.arange(len(game)) - offsets[game]

    comments = _comments(*(_by_ply(games[name], game, ply) for name in ("evals", "mates", "clocks")))
    commented = numbers(comments.is_valid())
    has_readings = numbers(games["clocks"].is_valid()) | numbers(games["evals"].is_valid())
    starts_line = ply % np.where(has_readings, _COMMENTED_PLIES_PER_LINE, _PLIES_PER_LINE)[game] == 0
    separators = pa.array([" ", "\n", ""]).take(starts_line.astype(np.int8) + (ply == 0))

    halfmove = ply + _first_halfmoves(games["fen"])[game]
    numbered = (halfmove % 2 == 0) | (ply == 0) | np.roll(commented, 1)
    labels = per_distinct(pa.array(halfmove, mask=~numbered), _move_numbers)
    plies = pc.binary_join_element_wise(separators, labels, moves.flatten(), comments, "", null_handling="skip")
    return pc.binary_join(pa.ListArray.from_arrays(offsets, plies), "")


def joined(*parts: Column | str) -> pa.Array:
    """Text and numbers end to end in each row; null where any part is."""
    return pc.binary_join_element_wise(*(p if isinstance(p, str) else p.cast(pa.string()) for p in parts), "")


def clock_faces(seconds: np.ndarray, hour_digits: int) -> pa.Array:
    """Whole seconds as hours:MM:SS."""
    return joined(_padded(seconds // 3600, hour_digits), ":", _padded(seconds // 60 % 60), ":", _padded(seconds % 60))


def _by_ply(lists: Column, game: np.ndarray, ply: np.ndarray) -> pa.Array:
    """The item for each move, from lists that may be null."""
    lists = whole(lists)
    if lists.null_count == len(lists):
        return pa.nulls(len(ply), lists.type.value_type)
    absent = ply >= numbers(pc.list_value_length(lists))[game]
    return lists.values.take(pa.array(numbers(lists.offsets)[game] + ply, mask=absent))


def _comments(evals: pa.Array, mates: pa.Array, clocks: pa.Array) -> pa.Array:
    evaluation = pc.coalesce(
        per_distinct(evals, lambda pawns: joined(" [%eval ", pawns, "]")),
        per_distinct(mates, lambda moves: joined(" [%eval #", moves, "]")),
    )
    clock = per_distinct(clocks, _clock_commands)
    return joined(" {", pc.coalesce(joined(evaluation, clock), evaluation, clock), " }")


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
