"""The scanner: cuts PGN text into records and reads each into a Batch.

A game is a block of tags and then movetext, which ends at a result or at the next tag. Blank lines mean nothing. Where
a record ends never depends on whether its moves are legal, nor on how much of the text was in memory.
"""

from typing import Any

import numpy as np

from chessdask.jit import hot_step, kernel, section, step
from chessdask.pgn.batch import Batch, has_room
from chessdask.pgn.bits import at, char, load_word, slot_of
from chessdask.pgn.board import START, Position
from chessdask.pgn.fen import BAD_SETUP, is_usual_start, read_fen
from chessdask.pgn.limits import (
    ACCEPTED,
    CUT_OFF,
    MAX_RECORD_BYTES,
    NO_GAME,
    TOO_LONG,
    TOO_MANY_TAGS,
    UNCLOSED_COMMENT,
)
from chessdask.pgn.movetext import NO_RESULT, read_movetext
from chessdask.pgn.readings import BY_PLY, BY_SIDE, pack
from chessdask.pgn.replay import replay
from chessdask.pgn.searching import (
    LOOKAHEAD,
    UNCLOSED,
    comment_end,
    is_line_break,
    line_end,
    next_tag,
    skip_blanks,
    starts_tag,
)
from chessdask.pgn.tag_names import OTHER_TAG, PLAYABLE_CODES, TYPED_TAGS, find_name
from chessdask.pgn.tag_pairs import value_span
from chessdask.pgn.tag_section import read_tags
from chessdask.pgn.tokens import is_first_move_number, starts_movetext

# What follows the text in memory.
MORE, END_OF_FILE, TRUNCATED = range(3)
# Why a scan returned.
NEEDS_TEXT, BATCH_FULL, STOPPED = range(3)
# After a rejected record, the scanner may have to pass the rest of its tags and then of its movetext.
_READING, _PASSING_TAGS, _PASSING_MOVETEXT = range(3)

CURSOR = np.dtype(
    [
        ("index", np.int64),  # where to go on, in the text in memory
        ("end", np.int64),  # of that text, which LOOKAHEAD line breaks must follow
        ("ending", np.int64),
        ("base", np.int64),  # the offset of text[0] in the stream
        ("stop", np.int64),  # return at the first record that starts at or after this offset
        ("skims", np.int64),  # 1 to keep only the tags
        ("state", np.int64),
        ("stray_text", np.int64),  # 1 once there was text outside any game
    ],
    align=True,
)

_FEN, _VARIANT = TYPED_TAGS.index("FEN"), TYPED_TAGS.index("Variant")
_BYTE_ORDER_MARK = int.from_bytes("\N{BYTE ORDER MARK}".encode(), "little")
_LONGEST_CLOCK = 2**31 - 1  # 24 days, in milliseconds
_NOT_A_RECORD = -1  # in place of a rejection


@kernel(_nrt=False)
def scan(text: np.ndarray, cursors: np.ndarray, batch: Batch) -> int:
    """Add whole records to the batch from each cursor's place to its stop, and say why no more were added."""
    status = STOPPED
    for cursor in cursors:
        status = _scan_from(text, cursor, batch)
        if status == BATCH_FULL:
            break
    return status


@section
def _scan_from(text: np.ndarray, cursor: Any, batch: Batch) -> int:
    used = batch.used[0]
    is_final = cursor.ending != MORE
    safe_end = cursor.end if is_final else cursor.end - LOOKAHEAD  # so that no decision rests on missing text
    while True:
        if cursor.state != _READING:
            _pass_rejected(text, cursor, safe_end)
        if cursor.state != _READING:
            return NEEDS_TEXT
        start = cursor.index = skip_blanks(text, cursor.index, safe_end)
        if start >= safe_end:
            return NEEDS_TEXT
        if cursor.base + start >= cursor.stop:
            return STOPPED
        if not has_room(batch):
            return BATCH_FULL

        end = min(safe_end, start + MAX_RECORD_BYTES)
        is_last = is_final and end == safe_end
        record = batch.records[used.records]
        record.offset = cursor.base + start
        stop = _read_record(text, start, end, is_last and cursor.ending == END_OF_FILE, cursor.skims != 0, batch)
        if stop >= end and not is_last:
            if end - start < MAX_RECORD_BYTES:
                return NEEDS_TEXT
            record.rejection, stop = TOO_LONG, start
        elif stop >= end and cursor.ending == TRUNCATED and record.result == NO_RESULT:
            record.rejection = CUT_OFF

        cursor.index = stop
        if record.rejection == TOO_LONG or record.rejection == TOO_MANY_TAGS:
            cursor.state = _PASSING_TAGS if text[stop] == char("[") else _PASSING_MOVETEXT
        elif record.rejection == UNCLOSED_COMMENT:
            cursor.state = _PASSING_MOVETEXT
        cursor.stray_text |= record.rejection != ACCEPTED
        used.records += record.rejection != _NOT_A_RECORD


@step(_nrt=False)
def _pass_rejected(text: np.ndarray, cursor: Any, end: int) -> None:
    """Move on to the next game's first tag, needing no more text in memory than there is."""
    while cursor.state == _PASSING_TAGS and cursor.index < end:
        cursor.index = line_end(text, cursor.index, end)
        if cursor.index < end:
            following = skip_blanks(text, cursor.index, cursor.index + LOOKAHEAD // 4)
            cursor.index += 1
            cursor.state = _PASSING_TAGS if text[following] == char("[") else _PASSING_MOVETEXT
    if cursor.index < end:
        cursor.index = next_tag(text, cursor.index, end)
        cursor.state = _READING if cursor.index < end else _PASSING_MOVETEXT


@section
def _read_record(text: np.ndarray, start: int, end: int, is_final: bool, skims: bool, batch: Batch) -> int:
    """Fill in the batch's next record from the text at `start`, and give where it ends."""
    number = batch.used[0].records
    record = _blank_record(batch, number)
    if load_word(text, start) & 0xFFFFFF == _BYTE_ORDER_MARK:
        record.rejection = _NOT_A_RECORD
        return start + 3
    record.has_tags = starts_tag(text, start)
    if not (record.has_tags or starts_movetext(text, start)):
        return _skip_stray_text(text, start, end, is_final, record)

    index, has_typed_tag = read_tags(text, start, end, is_final, batch, number)
    if record.rejection != ACCEPTED:
        return index
    index = read_movetext(text, index, end, is_final, record, batch.workspace)
    if skims and has_typed_tag:  # without tags, only a legal move tells a game from other text
        return index
    position, record.is_replayed = _starting_position(batch, number)
    _store_moves(position, batch, record)
    if record.has_tags:
        is_game = has_typed_tag or record.result != NO_RESULT or record.plies > 0
    else:  # the tail of a broken game may happen to be legal from the start
        is_game = record.plies > 0 and is_first_move_number(text, start)
    if record.rejection == ACCEPTED and not is_game:
        record.rejection = NO_GAME
    _store_readings(batch, record)
    return index


@hot_step
def _blank_record(batch: Batch, number: int) -> Any:
    record, previous = batch.records[number], batch.records[number - 1]
    record.rejection, record.result = ACCEPTED, NO_RESULT
    record.flags = record.plies = record.is_replayed = record.is_set_up = record.unreplayed_hash = 0
    record.moves_end, record.others_end = previous.moves_end, previous.others_end
    record.clocks_end, record.evals_end = previous.clocks_end, previous.evals_end
    for slot in range(OTHER_TAG):
        batch.typed_tags[slot, np.uint64(number)] = 0
    return record


@step(_nrt=False)
def _skip_stray_text(text: np.ndarray, index: int, end: int, is_final: bool, record: Any) -> int:
    """Pass a comment, or else a line up to any tag in it."""
    record.rejection = _NOT_A_RECORD
    if text[index] == char("{"):
        closing = comment_end(text, index, end, is_final)
        record.rejection = UNCLOSED_COMMENT if closing == UNCLOSED else _NOT_A_RECORD
        return index if closing == UNCLOSED else min(closing + 1, end)
    if text[index] == char(";") or text[index] == char("%"):
        return line_end(text, index, end)
    # One pass, since a search for each in turn would reread a long line after every comment in it.
    for stop in range(index + 1, end):
        byte = at(text, stop)
        if is_line_break(byte) or byte == char("{") or (byte == char("[") and starts_tag(text, stop)):
            return stop
    return end


@hot_step
def _starting_position(batch: Batch, number: int) -> tuple[Position, bool]:
    """The game's first position, and whether its moves can be replayed."""
    record, store = batch.records[number], batch.store
    start, stop = value_span(store, batch.typed_tags[_VARIANT, number])
    is_playable = find_name(store.strings, start, stop, PLAYABLE_CODES) < len(PLAYABLE_CODES)
    start, stop = value_span(store, batch.typed_tags[_FEN, number])
    record.is_set_up = stop - start > 1  # some programs write "?" or "-" for the usual start
    if not (is_playable and record.is_set_up):
        return START, is_playable
    position, flags = read_fen(store.strings, start, stop)
    record.flags |= flags
    record.is_set_up = flags != 0 or not is_usual_start(position)
    return position, flags != BAD_SETUP


@section
def _store_moves(position: Position, batch: Batch, record: Any) -> None:
    meanings = batch.workspace.meanings[: record.plies]
    if record.is_replayed:
        record.plies, defect = replay(position, meanings, batch.moves[record.moves_end :], batch.workspace.bench)
        record.flags |= defect
        record.moves_end += record.plies
    else:
        for meaning in meanings:
            record.unreplayed_hash = slot_of(record.unreplayed_hash ^ meaning, 63)


@hot_step
def _store_readings(batch: Batch, record: Any) -> None:
    plies, clocks, evals = np.int64(record.plies), batch.workspace.clocks, batch.workspace.evals
    record.clocks_end = pack(clocks, plies, BY_SIDE, batch.clocks, np.int64(record.clocks_end))
    record.evals_end = pack(evals, plies, BY_PLY, batch.evals, np.int64(record.evals_end))
    record.white_first_clock, record.white_last_clock = _first_and_last_clock(clocks, plies, np.int64(0))
    record.black_first_clock, record.black_last_clock = _first_and_last_clock(clocks, plies, np.int64(1))


@hot_step
def _first_and_last_clock(clocks: np.ndarray, plies: int, turn: int) -> tuple[int, int]:
    """Those of the side that moves first, or second. Both are -1 unless both sides moved and both can be told."""
    if plies < 2:
        return -1, -1
    first, last = at(clocks, turn), at(clocks, (plies - 1 - turn & ~1) + turn)
    return (first, last) if min(first, last) >= 0 and max(first, last) <= _LONGEST_CLOCK else (-1, -1)
