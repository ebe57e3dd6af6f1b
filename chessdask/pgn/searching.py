"""Finding the next thing in PGN text. A search gives `end` if there is none, and may read LOOKAHEAD bytes past it."""

import numpy as np

from chessdask.jit import hot_step, step
from chessdask.pgn.bits import VECTOR, at, char, equal_to, load_word, lowest_bit
from chessdask.pgn.limits import MAX_COMMENT_BYTES
from chessdask.pgn.tag_names import OTHER_TAG, TAG_CODES, find_name

LOOKAHEAD = 256
UNCLOSED = -1
_MAX_TAG_NAME = 128
_CURLED_QUOTE = int.from_bytes("\N{LEFT DOUBLE QUOTATION MARK}".encode(), "little")
_IN_TAG_NAME = np.array([byte > 32 and byte not in b'"[]{}%' for byte in range(256)])


@hot_step
def skip_blanks(text: np.ndarray, index: int, end: int) -> int:
    """Control characters, NUL among them, count as blank."""
    while index < end and at(text, index) <= char(" "):
        index += 1
    return index


@hot_step
def find_either(text: np.ndarray, index: int, end: int, one: int, other: int) -> int:
    while index < end:
        found = equal_to(text, index, one) | equal_to(text, index, other)
        if found:
            return min(index + lowest_bit(found), end)
        index += VECTOR
    return end


@hot_step
def find(text: np.ndarray, index: int, end: int, byte: int) -> int:
    return find_either(text, index, end, byte, byte)


@hot_step
def line_end(text: np.ndarray, index: int, end: int) -> int:
    return find_either(text, index, end, char("\n"), char("\r"))


@hot_step
def is_line_break(byte: int) -> bool:
    return byte == char("\n") or byte == char("\r")


@hot_step
def tag_name(text: np.ndarray, bracket: int) -> tuple[int, int, int]:
    """The span of the name after a bracket, and where the value starts."""
    limit = bracket + _MAX_TAG_NAME
    start = skip_blanks(text, bracket + 1, limit)
    stop = start
    while stop < limit and _IN_TAG_NAME[text[stop]]:
        stop += 1
    return start, stop, skip_blanks(text, stop, limit)


@hot_step
def _is_opening_quote(text: np.ndarray, index: int) -> bool:
    """Straight, or curled by a word processor, in Windows-1252 or UTF-8."""
    is_curled = text[index] == 0x93 or load_word(text, index) & 0xFFFFFF == _CURLED_QUOTE
    return text[index] == char('"') or is_curled


@step(_nrt=False)
def starts_tag(text: np.ndarray, index: int) -> bool:
    """Whether a tag starts here: a bracket, a name and a quote. A well-known name needs no quote."""
    if text[index] != char("["):
        return False
    start, stop, value = tag_name(text, index)
    if _is_opening_quote(text, value):
        return stop > start
    return value > stop and find_name(text, start, stop, TAG_CODES) != OTHER_TAG


@step(_nrt=False)
def next_tag(text: np.ndarray, index: int, end: int) -> int:
    index = find(text, index, end, char("["))
    while index < end and not starts_tag(text, index):
        index = find(text, index + 1, end, char("["))
    return index


@step(_nrt=False)
def comment_end(text: np.ndarray, brace: int, end: int, is_final: bool) -> int:
    """Where the comment that opens at `brace` closes: at its brace, at `end` if more text may close it, or UNCLOSED.

    A comment may quote whole games, but not their comments. So one that meets a line of tags and then another opening
    brace was never closed, and must not swallow the games that follow.
    """
    limit = min(end, brace + MAX_COMMENT_BYTES)
    while True:
        following = find_either(text, brace + 1, limit, char("{"), char("}"))
        if following == limit:
            return UNCLOSED if is_final or limit < end else end
        if text[following] == char("}"):
            return following
        while brace < following:
            brace = next_tag(text, brace + 1, following)
            if brace < following and _is_first_on_line(text, brace):
                return UNCLOSED


@hot_step
def _is_first_on_line(text: np.ndarray, index: int) -> bool:
    while index > 0 and (text[index - 1] == char(" ") or text[index - 1] == char("\t")):
        index -= 1
    return index == 0 or is_line_break(at(text, index - 1))


@hot_step
def starts_line_comment(text: np.ndarray, index: int) -> bool:
    return text[index] == char(";") or (text[index] == char("%") and _is_first_on_line(text, index))
