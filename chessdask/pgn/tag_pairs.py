"""Reading `[Name "value"]`. Most tags repeat, so each is parsed once and then recognised by its bytes."""

from typing import Any

import numpy as np

from chessdask.jit import hot_step, kernel, step
from chessdask.pgn.batch import TAG_CACHE_BITS, TAG_HEADER_BYTES, TagStore
from chessdask.pgn.bits import (
    VECTOR,
    at,
    at_most,
    bits_below,
    char,
    claim_slot,
    copy_bytes,
    differing,
    equal_to,
    load_word,
    lowest_bit,
    never_inline,
    put,
    slot_of,
    store_word,
)
from chessdask.pgn.searching import LOOKAHEAD, find_either, is_line_break, line_end, skip_blanks, tag_name
from chessdask.pgn.tag_names import OTHER_TAG, TAG_CODES, TYPED_TAGS, find_name

_ADDRESS = int.from_bytes(b'"http', "little")
_SITE, _WHITE, _BLACK = map(TYPED_TAGS.index, ("Site", "White", "Black"))
_SITE_OPENING, _WHITE_OPENING, _BLACK_OPENING = (
    int.from_bytes(opening, "little") for opening in (b'[Site "', b'[White "', b'[Black "')
)
_QUOTE, _BACKSLASH = ord('"'), ord("\\")


@hot_step
def tag_end(text: np.ndarray, bracket: int, end: int) -> int:
    """Just past the tag that opens at `bracket`, or at the end of its line if it never closes."""
    index = bracket
    while index < end:
        found = equal_to(text, index, char("]")) | equal_to(text, index, char("\n")) | equal_to(text, index, char("\r"))
        if not found:
            index += VECTOR
            continue
        index += lowest_bit(found)
        if at(text, index) != char("]"):
            return min(_wrapped_tag_end(text, index), end)
        if _closes_tag(text, index):
            return min(index + 1, end)
        index += 1
    return min(index, end)


@step(_nrt=False)
def _wrapped_tag_end(text: np.ndarray, line_break: int) -> int:
    """Just past the rest of a tag that was wrapped here; `line_break` itself if the tag was only left unclosed."""
    for index in range(line_break, line_break + LOOKAHEAD - 1):
        if text[index] == char("[") or text[index] == char("{"):
            break
        if text[index] == char("]") and _closes_tag(text, index):
            return index + 1
    return line_break


@hot_step
def _closes_tag(text: np.ndarray, bracket: int) -> bool:
    quote = bracket - 1
    while at(text, quote) <= char(" "):
        quote -= 1
    # At the end of a line, even a quote after a backslash closes: people write paths without escaping them.
    return at(text, quote) == _QUOTE and (is_line_break(at(text, bracket + 1)) or not _is_escaped(text, quote))


@hot_step
def _is_escaped(text: np.ndarray, index: int) -> bool:
    first = index
    while text[first - 1] == _BACKSLASH:
        first -= 1
    return (index - first) & 1 == 1


@hot_step
def intern(text: np.ndarray, start: int, stop: int, store: TagStore, used: Any) -> int:
    """The number of the tag `text[start:stop]`, which is stored if it is new."""
    is_known, number, _ = look_up(text, start, stop, store)
    return number if is_known else _store_tag(text, start, stop, store, used)


@hot_step
def short_tag_end(text: np.ndarray, start: int) -> int:
    """Just past the first `]` on a short line that opens with `[`; `start` itself if there is none."""
    closings = equal_to(text, start, char("]")) | equal_to(text, start + VECTOR, char("]")) << VECTOR
    return start + lowest_bit(closings) + 1 if closings and at(text, start) == char("[") else start


@hot_step
def seldom_repeated(text: np.ndarray, start: int) -> tuple[int, int]:
    """The slot of a tag that names a game or a player, and where its value starts; for any other, OTHER_TAG.

    There are so many of those that the cache would miss the processor's own, and copying each is quicker.
    """
    word = load_word(text, start)
    if word == _WHITE_OPENING or word == _BLACK_OPENING:
        return _WHITE if word == _WHITE_OPENING else _BLACK, start + 8
    return _SITE if word & bits_below(56) == _SITE_OPENING else OTHER_TAG, start + 7


@hot_step
def is_plain_value(text: np.ndarray, start: int, stop: int) -> bool:
    """Whether `text[start:stop]` is a short value and then `"]`, with nothing to trim, unwrap or unescape."""
    length = stop - start - 2
    special = equal_to(text, start, _QUOTE) | equal_to(text, start, _BACKSLASH) | at_most(text, start, char(" ") - 1)
    has_ends = at(text, start) > char(" ") and at(text, stop - 3) > char(" ") and at(text, stop - 2) == _QUOTE
    return 0 < length == lowest_bit(special) < VECTOR and has_ends


@hot_step
def store_plain_value(text: np.ndarray, start: int, stop: int, slot: int, store: TagStore, used: Any) -> int:
    """Store a typed tag of which `is_plain_value` holds, without its name, and give its number."""
    number, used.tags = used.tags, used.tags + 1
    tag, end = store.tags[np.uint64(number)], at(store.string_ends, 2 * number)
    tag.slot, tag.is_malformed = slot, False
    put(store.string_ends, 2 * number + 1, end)
    put(store.string_ends, 2 * number + 2, copy_bytes(text, start, stop - 2, store.strings, end))
    return number


@hot_step
def look_up(text: np.ndarray, start: int, stop: int, store: TagStore) -> tuple[bool, np.int64, np.int64]:
    """Whether the tag `text[start:stop]` is in the cache and, if so, its number and slot."""
    place = _place_in_cache(text, start, stop)
    for way in range(2):
        entry = at(store.cache, place ^ way)
        number, length, slot = _header_parts(load_word(store.raw, entry))
        if length == stop - start and _same_bytes(text, start, store.raw, entry + TAG_HEADER_BYTES, stop - start):
            return True, number, slot
    return False, number, slot


@hot_step
def _remember(text: np.ndarray, start: int, stop: int, number: int, store: TagStore, used: Any) -> None:
    """Entries lie end to end, so that all of a dump's tags fit the processor's cache."""
    claim_slot(store.cache, _place_in_cache(text, start, stop), used.raw)
    store_word(store.raw, used.raw, _header(number, stop - start, store.tags[number].slot))
    used.raw = copy_bytes(text, start, stop, store.raw, used.raw + TAG_HEADER_BYTES)


@hot_step
def _header(number: int, length: int, slot: int) -> int:
    """One word. A batch has under a million tags, and there is room for eight million."""
    return number << 40 | length << 8 | slot


@hot_step
def _header_parts(header: int) -> tuple[int, int, int]:
    return header >> 40, header >> 8 & bits_below(32), header & bits_below(8)


@hot_step
def _place_in_cache(text: np.ndarray, start: int, stop: int) -> int:
    """A hash of a tag's first and last 16 bytes."""
    last_word = max(start, stop - 8)
    first, second = load_word(text, start), load_word(text, min(start + 8, last_word))
    last, last_but_one = load_word(text, last_word), load_word(text, max(start, last_word - 8))
    return slot_of(first ^ slot_of(second, 63) ^ slot_of(last_but_one, 47) ^ slot_of(last, 55), TAG_CACHE_BITS)


@hot_step
def _same_bytes(first: np.ndarray, first_start: int, second: np.ndarray, second_start: int, length: int) -> bool:
    """The first and last vector cover most tags, with no branch on a length that would often be guessed wrong."""
    last = max(length - VECTOR, 0)
    unequal = differing(first, first_start, second, second_start)
    unequal |= differing(first, first_start + last, second, second_start + last)
    while last > VECTOR and not unequal:
        last -= VECTOR
        unequal = differing(first, first_start + last, second, second_start + last)
    return unequal & bits_below(min(length, VECTOR)) == 0


@step(_nrt=False)
def _store_tag(text: np.ndarray, start: int, stop: int, store: TagStore, used: Any) -> int:
    never_inline()
    number = used.tags
    tag, used.tags = store.tags[number], number + 1
    name_start, name_stop, value_start = tag_name(text, start)
    name_stop = min(name_stop, stop)
    tag.slot = find_name(text, name_start, name_stop, TAG_CODES)
    name_end = copy_bytes(text, name_start, name_stop, store.strings, np.int64(store.string_ends[2 * number]))
    value_end, tag.is_malformed = _copy_value(text, min(value_start, stop), stop, store.strings, name_end)
    store.string_ends[2 * number + 1], store.string_ends[2 * number + 2] = name_end, value_end
    is_address = load_word(text, value_start) & bits_below(40) == _ADDRESS  # it names a game, so it will not recur
    if not (tag.is_malformed or is_address):
        _remember(text, start, stop, number, store, used)
    return number


@step(_nrt=False)
def _copy_value(text: np.ndarray, start: int, stop: int, strings: np.ndarray, end: int) -> tuple[int, bool]:
    """Append the value unwrapped, without quotes, escapes or outer blanks; give the new end and if it was malformed."""
    stop, has_bracket = _without_last(text, start, _trimmed(text, start, stop), char("]"))
    has_opening_quote = start < stop and text[start] == _QUOTE
    start += has_opening_quote
    stop, has_closing_quote = _without_last(text, start, _trimmed(text, start, stop), _QUOTE)
    is_malformed = not (has_bracket and has_opening_quote and has_closing_quote)
    stop = _trimmed(text, start, stop)
    start = skip_blanks(text, start, stop)
    index = min(find_either(text, start, stop, _QUOTE, _BACKSLASH), line_end(text, start, stop))
    end = copy_bytes(text, start, index, strings, end)  # nearly always all of it
    while index < stop:
        byte = at(text, index)
        is_malformed |= byte == _QUOTE
        if byte == _BACKSLASH and index + 1 < stop and (text[index + 1] == _QUOTE or text[index + 1] == _BACKSLASH):
            index += 1
            byte = at(text, index)
        elif is_line_break(byte):
            byte, index = char(" "), skip_blanks(text, index, stop) - 1
        put(strings, end, byte)
        index, end = index + 1, end + 1
    return end, is_malformed


@hot_step
def _trimmed(text: np.ndarray, start: int, stop: int) -> int:
    while stop > start and at(text, stop - 1) <= char(" "):
        stop -= 1
    return stop


@hot_step
def _without_last(text: np.ndarray, start: int, stop: int, byte: int) -> tuple[int, bool]:
    is_there = stop > start and at(text, stop - 1) == byte
    return stop - is_there, is_there


@kernel(_nrt=False)
def gather_values(store: TagStore, numbers: np.ndarray, values: np.ndarray, ends: np.ndarray) -> None:
    """Copy the values of some tags end to end. `values` must have VECTOR bytes to spare."""
    for row, number in enumerate(numbers):
        start, stop = value_span(store, number)
        ends[row + 1] = copy_bytes(store.strings, start, stop, values, at(ends, row))


@hot_step
def value_span(store: TagStore, number: int) -> tuple[int, int]:
    """Where a tag's value lies in `store.strings`."""
    return at(store.string_ends, 2 * number + 1), at(store.string_ends, 2 * number + 2)
