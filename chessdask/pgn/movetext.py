"""Reading a game's movetext: the meaning of each ply of the main line, and its clock and evaluation."""

from typing import Any

import numpy as np

from chessdask.jit import hot_step, step
from chessdask.pgn.batch import Workspace
from chessdask.pgn.bits import at, bits_below, char, load_word, never_inline, put, read_ahead
from chessdask.pgn.comments import lichess_readings, read_commands
from chessdask.pgn.limits import MAX_NESTING, MAX_PLIES, TOO_DEEP, TOO_MANY_PLIES, UNCLOSED_COMMENT
from chessdask.pgn.readings import MISSING
from chessdask.pgn.schema import Flag
from chessdask.pgn.searching import UNCLOSED, comment_end, line_end, skip_blanks, starts_line_comment, starts_tag
from chessdask.pgn.tokens import DETAILS, REMARK, RESULT, TYPE_MASK, is_first_move_number, read_token, starts_movetext
from chessdask.pgn.words import WordCache, recall, remember, short_word

NO_RESULT = -1
_UNCLOSED_VARIATION = int(Flag.UNCLOSED_VARIATION)
_NUMBERING = [f"{move}{dots} ".encode() for move in range(1, 1000) for dots in (".", "...")]  # by ply
_LABELS = np.array([int.from_bytes(label, "little") for label in _NUMBERING])
_LABEL_BYTES = np.array(list(map(len, _NUMBERING)), np.uint8)


@hot_step
def read_movetext(text: np.ndarray, index: int, end: int, is_final: bool, record: Any, work: Workspace) -> int:
    """Read to the game's result, to the next game's tags or to `end`, and give that place.

    Fills the workspace, and sets the record's plies, result, flags and rejection.
    """
    depth = 0
    while True:
        if depth == 0 and record.has_tags:
            index, plies = _read_lichess_plies(text, skip_blanks(text, index, end), end, np.int64(record.plies), work)
            if plies == record.plies:  # a game is written one way throughout, so this only saves a call
                index, plies = _read_bare_plies(text, index, end, plies, work)
            record.plies = plies
        index = skip_blanks(text, index, end)
        if index >= end:
            break
        byte = at(text, index)
        if byte == char("{") or starts_line_comment(text, index):
            stop = comment_end(text, index, end, is_final) if byte == char("{") else line_end(text, index, end)
            if stop == UNCLOSED:
                record.rejection = UNCLOSED_COMMENT
                return index
            if depth == 0 and record.plies:
                _note_readings(read_commands(text, index, stop), record.plies - 1, work)
            index = stop + 1
        elif byte == char("(") or byte == char(")"):
            depth, index = max(0, depth + (1 if byte == char("(") else -1)), index + 1
            record.rejection = TOO_DEEP if depth > MAX_NESTING else record.rejection
        elif starts_tag(text, index) or (depth == 0 and _starts_next_tagless_game(text, index, record)):
            break
        else:
            meaning, index = _read_and_remember(text, index, end, work.words)
            if depth == 0 and meaning & TYPE_MASK == RESULT:
                record.result = meaning >> DETAILS
                break
            if depth == 0 and meaning != REMARK:
                _add_ply(meaning, record, work)
    record.flags |= _UNCLOSED_VARIATION if depth else 0
    return min(index, end)


@hot_step
def _starts_next_tagless_game(text: np.ndarray, index: int, record: Any) -> bool:
    """In a list of bare lines, nothing but the numbering may show where one ends."""
    if record.has_tags or not record.plies:
        return False
    return is_first_move_number(text, index) and starts_movetext(text, index)


@step(_nrt=False)
def _read_lichess_plies(text: np.ndarray, index: int, end: int, plies: int, work: Workspace) -> tuple[int, int]:
    """The inner loop for dumps: take plies for as long as each is just like `12... Nf6 { [%clk 0:02:47] } `."""
    never_inline()
    while index < end and plies < len(_LABELS):
        read_ahead(text, index)
        label_bytes = at(_LABEL_BYTES, plies)
        if (load_word(text, index) ^ at(_LABELS, plies)) & bits_below(8 * label_bytes):
            break
        meaning, brace = _known_move(text, index + label_bytes, work.words)
        if meaning == REMARK:
            break
        clock, evaluation, stop = lichess_readings(text, brace)
        if clock == MISSING:
            break
        _put_ply(plies, meaning, clock, evaluation, work)
        index, plies = stop, plies + 1
    return index, plies


@step(_nrt=False)
def _read_bare_plies(text: np.ndarray, index: int, end: int, plies: int, work: Workspace) -> tuple[int, int]:
    """The inner loop for other files: take plies for as long as each is a move, perhaps after a number."""
    never_inline()
    while index < end and plies < MAX_PLIES:
        meaning, stop = _known_move(text, _after_move_number(text, index, end), work.words)
        if meaning == REMARK:
            break
        _put_ply(plies, meaning, MISSING, MISSING, work)
        index, plies = stop, plies + 1
    return index, plies


@hot_step
def _known_move(text: np.ndarray, index: int, words: WordCache) -> tuple[int, int]:
    """The meaning of a word that has been read as a ply before, else REMARK; and the place past the blank after it."""
    word, length = short_word(text, index)
    is_known, meaning = recall(word, words)
    return meaning if is_known and meaning & TYPE_MASK < RESULT else REMARK, index + length + 1


@hot_step
def _put_ply(ply: int, meaning: int, clock: int, evaluation: int, work: Workspace) -> None:
    put(work.meanings, ply, meaning)
    put(work.clocks, ply, clock)
    put(work.evals, ply, evaluation)


@hot_step
def _after_move_number(text: np.ndarray, index: int, end: int) -> int:
    """Byte by byte: these branches repeat from move to move, so the processor can run ahead of the loads."""
    start = index = skip_blanks(text, index, end)
    while char("0") <= at(text, index) <= char("9"):
        index += 1
    if at(text, index) != char("."):
        return start
    while at(text, index) == char("."):
        index += 1
    return skip_blanks(text, index, end)


@hot_step
def _read_and_remember(text: np.ndarray, index: int, end: int, words: WordCache) -> tuple[int, int]:
    word, length = short_word(text, index)
    is_known, meaning = recall(word, words)
    if is_known:
        return meaning, index + length
    meaning, stop = read_token(text, index, end)
    needs_context = text[index] == char("[") or text[index] == char("%")  # it may open a tag, or an escaped line
    if word and stop == index + length and stop < end and not needs_context:
        remember(word, meaning, words)
    return meaning, stop


@hot_step
def _add_ply(meaning: int, record: Any, work: Workspace) -> None:
    if record.plies == MAX_PLIES:
        record.rejection = TOO_MANY_PLIES
    else:
        _put_ply(np.int64(record.plies), meaning, MISSING, MISSING, work)
        record.plies += 1


@hot_step
def _note_readings(readings: tuple[int, int], ply: int, work: Workspace) -> None:
    """A move may have several comments, and the first reading counts."""
    if work.clocks[ply] == MISSING:
        work.clocks[ply] = readings[0]
    if work.evals[ply] == MISSING:
        work.evals[ply] = readings[1]
