"""The scanner: cuts PGN text into records and reads each into a Batch.

A game is a block of tags and then movetext, which ends at a result or at the next tag. Blank lines mean nothing. Where
a record ends never depends on whether its moves are legal, nor on how much of the text was in memory.
"""

from typing import Any

import numpy as np

from chessdask.jit import hot_step, kernel, step
from chessdask.pgn.batch import Batch, has_room
from chessdask.pgn.bits import at, char, load_word, never_inline, put, slot_of
from chessdask.pgn.board import START, Position
from chessdask.pgn.fen import BAD_SETUP, is_usual_start, read_fen
from chessdask.pgn.limits import (
    ACCEPTED,
    CUT_OFF,
    MAX_RECORD_BYTES,
    MAX_TAGS,
    NO_GAME,
    TOO_LONG,
    TOO_MANY_TAGS,
    UNCLOSED_COMMENT,
)
from chessdask.pgn.movetext import NO_RESULT, read_movetext
from chessdask.pgn.readings import BY_PLY, BY_SIDE, pack
from chessdask.pgn.replay import replay
from chessdask.pgn.schema import Flag
from chessdask.pgn.searching import (
    LOOKAHEAD,
    UNCLOSED,
    comment_end,
    is_line_break,
    line_end,
    next_tag,
    skip_blanks,
    starts_line_comment,
    starts_tag,
)
from chessdask.pgn.tag_names import OTHER_TAG, PLAYABLE_CODES, TYPED_TAGS, find_name
from chessdask.pgn.tag_pairs import intern, tag_end, value_span
from chessdask.pgn.tokens import REMARK, UNREADABLE, is_first_move_number, read_token, starts_movetext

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
        ("replays", np.int64),  # 0 to count plies without playing them
        ("state", np.int64),
        ("stray_text", np.int64),  # 1 once there was text outside any game
    ],
    align=True,
)

_FEN, _VARIANT = TYPED_TAGS.index("FEN"), TYPED_TAGS.index("Variant")
_MALFORMED_TAG = int(Flag.MALFORMED_TAG)
_BYTE_ORDER_MARK = int.from_bytes("\N{BYTE ORDER MARK}".encode(), "little")
_MAX_STRAY_BYTES = 120  # among tags; this and the name of the next tag fit in LOOKAHEAD
_NOT_A_RECORD = -1  # in place of a rejection


@kernel(_nrt=False)
def scan(text: np.ndarray, cursors: np.ndarray, batch: Batch) -> int:
    """Add whole records to the batch, from the one cursor's place on, and say why no more were added."""
    cursor, used = cursors[0], batch.used[0]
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
        stop = _read_record(text, start, end, is_last and cursor.ending == END_OF_FILE, cursor.replays != 0, batch)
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


@hot_step
def _read_record(text: np.ndarray, start: int, end: int, is_final: bool, replays: bool, batch: Batch) -> int:
    """Fill in the batch's next record from the text at `start`, and give where it ends."""
    number = batch.used[0].records
    record = _blank_record(batch, number)
    if load_word(text, start) & 0xFFFFFF == _BYTE_ORDER_MARK:
        record.rejection = _NOT_A_RECORD
        return start + 3
    record.has_tags = starts_tag(text, start)
    if not (record.has_tags or starts_movetext(text, start)):
        return _skip_stray_text(text, start, end, is_final, record)

    index, has_typed_tag = _read_tags(text, start, end, is_final, batch, number)
    if record.rejection != ACCEPTED:
        return index
    index = read_movetext(text, index, end, is_final, record, batch.workspace)
    position, is_playable = _starting_position(batch, number)
    # Without tags, only a legal move tells a game from other text.
    record.is_replayed = is_playable and (replays or not has_typed_tag)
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


@step(_nrt=False)
def _read_tags(text: np.ndarray, index: int, end: int, is_final: bool, batch: Batch, number: int) -> tuple[int, bool]:
    """Give where the tags end, and whether a well-formed one of them has a column."""
    never_inline()
    record, store = batch.records[number], batch.store
    count, first_slot, has_typed_tag, previous_end = 0, np.int64(OTHER_TAG), False, index
    while True:
        index = skip_blanks(text, index, end)
        if index >= end:
            break
        if at(text, index) != char("[") or at(text, index + 1) == char("%"):
            following = _after_interruption(text, index, end, is_final, record)
            if following == index:
                break
            index = following
            continue
        if count == MAX_TAGS:
            record.rejection = TOO_MANY_TAGS
            break
        stop = tag_end(text, index, end)
        following = skip_blanks(text, stop, end)
        if following >= end and not is_final:
            return end, has_typed_tag
        tag_number = intern(text, index, stop, store, batch.used[0])
        tag = store.tags[np.uint64(tag_number)]
        slot = np.int64(tag.slot)
        if tag.is_malformed and not (starts_tag(text, index) or starts_tag(text, following)):
            break  # movetext that opens with a bracket
        if slot == OTHER_TAG:
            put(batch.other_tags, record.others_end, tag_number)
            record.others_end += 1
        else:
            is_repeated, reopens = batch.typed_tags[slot, number] != 0, slot == first_slot and count > 1
            if is_repeated and (reopens or _has_blank_line(text, previous_end, index)):
                break  # this game has no movetext, and the next one has begun
            batch.typed_tags[slot, number] = tag_number
            has_typed_tag |= not tag.is_malformed
        record.flags |= _MALFORMED_TAG if tag.is_malformed else 0
        first_slot = slot if count == 0 else first_slot
        count, previous_end, index = count + 1, stop, following
    return index, has_typed_tag


@step(_nrt=False)
def _after_interruption(text: np.ndarray, index: int, end: int, is_final: bool, record: Any) -> int:
    """The end of a comment among the tags, or of a few stray words before another tag; else `index` itself."""
    if is_first_move_number(text, index):
        return index
    if text[index] == char("{"):
        closing = comment_end(text, index, end, is_final)
        return index if closing == UNCLOSED else min(closing + 1, end)
    if starts_line_comment(text, index):
        return line_end(text, index, end)
    following, limit = index, index + _MAX_STRAY_BYTES
    while following < limit and text[following] != char("{") and text[following] != char(";"):
        if starts_tag(text, following):
            record.flags |= _MALFORMED_TAG
            return min(following, end)
        meaning, following = read_token(text, following, limit)
        if meaning != REMARK and meaning != UNREADABLE:  # a move or a result, so this is the movetext
            break
        following = skip_blanks(text, following, limit)
    return index


@hot_step
def _has_blank_line(text: np.ndarray, start: int, stop: int) -> bool:
    feeds = returns = 0
    for index in range(start, stop):
        feeds, returns = feeds + (text[index] == char("\n")), returns + (text[index] == char("\r"))
    return max(feeds, returns) > 1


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


@hot_step
def _store_moves(position: Position, batch: Batch, record: Any) -> None:
    meanings = batch.workspace.meanings[: record.plies]
    if record.is_replayed:
        record.plies, defect = replay(position, meanings, batch.moves[record.moves_end :], batch.workspace.legal_moves)
        record.flags |= defect
        record.moves_end += record.plies
    else:
        for meaning in meanings:
            record.unreplayed_hash = slot_of(record.unreplayed_hash ^ meaning, 63)


@hot_step
def _store_readings(batch: Batch, record: Any) -> None:
    plies, clocks, evals = record.plies, batch.workspace.clocks, batch.workspace.evals
    record.clocks_end = pack(clocks, plies, BY_SIDE, batch.clocks, record.clocks_end)
    record.evals_end = pack(evals, plies, BY_PLY, batch.evals, record.evals_end)
    record.white_first_clock, record.black_first_clock = clocks[0], clocks[1]  # read only if there are two plies
    record.white_last_clock, record.black_last_clock = clocks[max(plies - 1, 0) & ~1], clocks[max(plies - 2, 0) | 1]
