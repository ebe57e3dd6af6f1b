"""Reading the tags that open a game, and telling where they end."""

from typing import Any

import numpy as np

from chessdask.jit import hot_step, step
from chessdask.pgn.batch import Batch, TagStore
from chessdask.pgn.bits import at, char, never_inline, put, read_ahead
from chessdask.pgn.limits import MAX_TAGS, TOO_MANY_TAGS
from chessdask.pgn.schema import Flag
from chessdask.pgn.searching import (
    UNCLOSED,
    comment_end,
    is_line_break,
    line_end,
    skip_blanks,
    starts_line_comment,
    starts_tag,
)
from chessdask.pgn.tag_names import OTHER_TAG
from chessdask.pgn.tag_pairs import (
    intern,
    is_plain_value,
    look_up,
    seldom_repeated,
    short_tag_end,
    store_plain_value,
    tag_end,
)
from chessdask.pgn.tokens import REMARK, UNREADABLE, is_first_move_number, read_token

_MALFORMED_TAG = int(Flag.MALFORMED_TAG)
_MAX_STRAY_BYTES = 120  # among tags; this and the name of the next tag fit in LOOKAHEAD


@hot_step
def read_tags(text: np.ndarray, index: int, end: int, is_final: bool, batch: Batch, number: int) -> tuple[int, bool]:
    """Note the tags of record `number`. Give where they end, and whether a well-formed one of them has a column."""
    record, store, used = batch.records[number], batch.store, batch.used[0]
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
        if count >= MAX_TAGS:
            record.rejection = TOO_MANY_TAGS
            break
        stop = tag_end(text, index, end)
        following = skip_blanks(text, stop, end)
        if following >= end and not is_final:
            return end, has_typed_tag
        tag_number = intern(text, index, stop, store, used)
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
        index, usual = _read_usual_tags(text, stop, end, MAX_TAGS - count - 1, store, used, batch.typed_tags[:, number])
        count, previous_end, has_typed_tag = count + 1 + usual, index, has_typed_tag or usual > 0
    return index, has_typed_tag


@step(_nrt=False)
def _read_usual_tags(
    text: np.ndarray, index: int, end: int, most: int, store: TagStore, used: Any, by_slot: np.ndarray
) -> tuple[int, int]:
    """The inner loop: take lines that each hold a sound typed tag, of a usual kind, that this game lacks.

    Starts at the end of a tag. Gives the end of the last that it took, and their number.
    """
    never_inline()
    for taken in range(most):
        read_ahead(text, index)
        start = index + 1
        if at(text, index) != char("\n"):
            if at(text, index) != char("\r") or at(text, start) != char("\n"):
                return index, taken
            start += 1
        stop = short_tag_end(text, start)
        if not (start < stop < end and is_line_break(at(text, stop))):
            return index, taken
        slot, value_start = seldom_repeated(text, start)
        if slot != OTHER_TAG:
            if at(by_slot, slot) or not is_plain_value(text, value_start, stop):
                return index, taken
            tag_number = store_plain_value(text, value_start, stop, slot, store, used)
        else:
            is_known, tag_number, slot = look_up(text, start, stop, store)
            if not is_known or slot == OTHER_TAG or at(by_slot, slot):
                return index, taken
        put(by_slot, slot, tag_number)
        index = stop
    return index, most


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
