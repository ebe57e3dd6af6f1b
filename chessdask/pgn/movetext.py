"""Reading a game's movetext: one pass finds the words, replays the main line and collects its readings."""

from typing import Any

import numpy as np

from chessdask.jit import hot_step, step
from chessdask.pgn.batch import WORD_CACHE_BITS, Workspace
from chessdask.pgn.bits import at, at_most, bits_below, char, load_word, lowest_bit, put, slot_of
from chessdask.pgn.board import AMBIGUOUS, Position
from chessdask.pgn.comments import LICHESS_CLOCK_BYTES, lichess_clock, read_commands
from chessdask.pgn.limits import ACCEPTED, MAX_NESTING, MAX_PLIES, TOO_DEEP, TOO_MANY_PLIES, UNCLOSED_COMMENT
from chessdask.pgn.move_codes import encode
from chessdask.pgn.readings import MISSING
from chessdask.pgn.schema import Flag
from chessdask.pgn.searching import UNCLOSED, comment_end, line_end, skip_blanks, starts_line_comment, starts_tag
from chessdask.pgn.tokens import (
    DETAILS,
    NULL_MOVE,
    REMARK,
    RESULT,
    TYPE_MASK,
    UNREADABLE,
    is_first_move_number,
    read_token,
    resolve,
    starts_movetext,
)

NO_RESULT = -1
_ILLEGAL_MOVE, _AMBIGUOUS_MOVE, _NULL_MOVE = int(Flag.ILLEGAL_MOVE), int(Flag.AMBIGUOUS_MOVE), int(Flag.NULL_MOVE)
_UNREADABLE_MOVE, _UNCLOSED_VARIATION = int(Flag.UNREADABLE_MOVE), int(Flag.UNCLOSED_VARIATION)


@step(_nrt=False)
def read_movetext(
    text: np.ndarray,
    index: int,
    end: int,
    is_final: bool,
    position: Position,
    record: Any,
    moves: np.ndarray,
    work: Workspace,
) -> int:
    """Read to the game's result, to the next game's tags or to `end`, and give that place.

    Sets the record's plies, result, flags and rejection, and appends to `moves`. The first defect ends the main line.
    """
    depth = 0
    in_main_line = True
    while True:
        if in_main_line and depth == 0 and record.is_replayed and record.has_tags:
            index, position = _read_usual_plies(text, index, end, position, record, moves, work)
        index = skip_blanks(text, index, end)
        if index >= end:
            break
        byte = at(text, index)
        if byte == char("{"):
            closing = comment_end(text, index, end, is_final)
            if closing == UNCLOSED:
                record.rejection = UNCLOSED_COMMENT
                return index
            if in_main_line and depth == 0 and record.plies:
                _note_readings(read_commands(text, index, closing), record.plies - 1, work)
            index = closing + 1
        elif byte == char("(") or byte == char(")"):
            depth, index = max(0, depth + (1 if byte == char("(") else -1)), index + 1
            record.rejection = TOO_DEEP if depth > MAX_NESTING else record.rejection
        elif starts_line_comment(text, index):
            stop = line_end(text, index, end)
            if in_main_line and depth == 0 and record.plies:
                _note_readings(read_commands(text, index, stop), record.plies - 1, work)
            index = stop
        elif starts_tag(text, index) or (depth == 0 and _starts_next_tagless_game(text, index, record)):
            break
        else:
            meaning, index = _read_and_remember(text, index, end, work.words)
            if depth == 0 and meaning & TYPE_MASK == RESULT:
                record.result = meaning >> DETAILS
                break
            if depth == 0 and in_main_line and meaning & TYPE_MASK != REMARK:
                in_main_line, position = _take_ply(meaning, position, record, moves, work)
    record.flags |= _UNCLOSED_VARIATION if depth else 0
    return min(index, end)


@hot_step
def _starts_next_tagless_game(text: np.ndarray, index: int, record: Any) -> bool:
    """In a list of bare lines, nothing but the numbering may show where one ends."""
    if record.has_tags or not record.plies:
        return False
    return is_first_move_number(text, index) and starts_movetext(text, index)


@step(_nrt=False)
def _read_usual_plies(
    text: np.ndarray, index: int, end: int, position: Position, record: Any, moves: np.ndarray, work: Workspace
) -> tuple[int, Position]:
    """The inner loop: take plies for as long as each is a number, a word seen before and perhaps a Lichess clock."""
    plies, first_move = record.plies, record.moves_end
    while index < end and plies < MAX_PLIES:
        start = skip_blanks(text, _after_move_number(text, index), end)
        word, length = _short_word(text, start)
        place = 2 * slot_of(word, WORD_CACHE_BITS)
        if at(work.words, place) != word:
            break
        move, after = resolve(position, at(work.words, place + 1))
        if move < 0:
            break
        put(moves, first_move + plies, encode(position, move, work.legal_moves))
        position, plies, index = after, plies + 1, start + length + 1
        clock = lichess_clock(text, index) if at(text, index) == char("{") else MISSING
        if clock != MISSING:
            put(work.clocks, plies - 1, clock)
            index += LICHESS_CLOCK_BYTES
            index += at(text, index) == char(" ")
    record.plies = plies
    return index, position


@hot_step
def _after_move_number(text: np.ndarray, index: int) -> int:
    dots_and_digits = at_most(text, index, char("9")) & ~at_most(text, index, char("-"))
    stop = index + lowest_bit(~dots_and_digits)
    return stop if stop > index and at(text, stop - 1) == char(".") else index


@hot_step
def _short_word(text: np.ndarray, index: int) -> tuple[int, int]:
    """The bytes up to the next blank as an integer, and their number. A word of over 7 bytes gives 0, as none does."""
    length = lowest_bit(at_most(text, index, char(" ")))
    return load_word(text, index) & bits_below(8 * length) if length < 8 else 0, length


@hot_step
def _read_and_remember(text: np.ndarray, index: int, end: int, words: np.ndarray) -> tuple[int, int]:
    word, length = _short_word(text, index)
    place = 2 * slot_of(word, WORD_CACHE_BITS)
    if words[place] == word:
        return words[place + 1], index + length
    meaning, stop = read_token(text, index, end)
    if word and stop == index + length and stop < end and text[index] != char("["):
        words[place], words[place + 1] = word, meaning
    return meaning, stop


@hot_step
def _take_ply(
    meaning: int, position: Position, record: Any, moves: np.ndarray, work: Workspace
) -> tuple[bool, Position]:
    """Give whether the main line goes on, and its position."""
    if record.plies == MAX_PLIES:
        record.rejection = TOO_MANY_PLIES if record.rejection == ACCEPTED else record.rejection
        return False, position
    if record.is_replayed:
        move, after = resolve(position, meaning)
        if move < 0:
            record.flags |= _defect(meaning, move)
            return False, position
        moves[record.moves_end + record.plies] = encode(position, move, work.legal_moves)
        position = after
    else:
        record.unreplayed_hash = slot_of(record.unreplayed_hash ^ meaning, 63)
    record.plies += 1
    return True, position


@hot_step
def _defect(meaning: int, failure: int) -> int:
    if meaning & TYPE_MASK == UNREADABLE:
        return _UNREADABLE_MOVE
    if meaning & TYPE_MASK == NULL_MOVE:
        return _NULL_MOVE
    return _AMBIGUOUS_MOVE if failure == AMBIGUOUS else _ILLEGAL_MOVE


@hot_step
def _note_readings(readings: tuple[int, int], ply: int, work: Workspace) -> None:
    """A move may have several comments, and the first reading counts."""
    if work.clocks[ply] == MISSING:
        work.clocks[ply] = readings[0]
    if work.evals[ply] == MISSING:
        work.evals[ply] = readings[1]
