"""What one word of movetext means, in any of the ways that people spell it.

A meaning is one integer: a type in the low bits, and above them the details of a move or a result. It does not depend
on the position, so the scanner can remember it by the word's bytes.
"""

import numpy as np

from chessdask.jit import hot_step, step
from chessdask.pgn.bits import at, char
from chessdask.pgn.fen import KIND_OF_LETTER
from chessdask.pgn.geometry import FILES, KING, PAWN, RANKS
from chessdask.pgn.schema import RESULTS
from chessdask.pgn.searching import LOOKAHEAD, find_either, skip_blanks

# A plain move is in SAN and does not promote.
PLAIN_MOVE, OTHER_MOVE, CASTLING, DROP, NULL_MOVE, UNREADABLE, RESULT, REMARK = range(8)
TYPE_MASK, DETAILS = 7, 3
UNKNOWN = 8  # in place of a file or a rank
_FROM_SQUARES = (np.append(RANKS, -1)[:, None] & np.append(FILES, -1)).ravel()  # by 9 * rank + file

_ENDS_TOKEN = np.array([byte <= 32 or byte in b"{}()[];$*,\xa0" for byte in range(256)])
_FIGURINES = np.array([ord(letter) for letter in "KQRBNP" * 2])
_OTHER_SYMBOL = 128
_HALF = 129
_ASCII_OF_SIGN = {0x85: ord("."), 0x96: ord("-"), 0x97: ord("-"), 0xBD: _HALF, 0xD7: ord("x")}
_WINDOWS_SYMBOLS = np.array([_ASCII_OF_SIGN.get(byte, _OTHER_SYMBOL) for byte in range(256)])
_STARTS_ANNOTATION = np.array([symbol in (*b"+#!?", _OTHER_SYMBOL) for symbol in range(256)])
_MAX_STRAY_COMMAND = 64


def _packed(spelling: str) -> int:
    return int.from_bytes(spelling.replace("½", chr(_HALF)).encode("latin-1"))


_SPELLINGS = {
    CASTLING | 1 << DETAILS: ["O-O", "0-0", "o-o", "OO"],
    CASTLING: ["O-O-O", "0-0-0", "o-o-o", "OOO"],
    NULL_MOVE: ["--", "Z0", "0000", "@@@@", "null"],
    RESULT | RESULTS.index("1-0") << DETAILS: ["1-0", "1:0"],
    RESULT | RESULTS.index("0-1") << DETAILS: ["0-1", "0:1"],
    RESULT | RESULTS.index("1/2-1/2") << DETAILS: ["1/2-1/2", "½-½", "½:½", "1/2", "0.5-0.5"],
    RESULT | RESULTS.index("*") << DETAILS: ["*"],
    REMARK: ["e.p.", "e.p", "ep", "N", "TN", "D", "RR"],
}
_FIXED_WORDS = np.array([_packed(word) for words in _SPELLINGS.values() for word in words])
_FIXED_MEANINGS = np.array([meaning for meaning, words in _SPELLINGS.items() for _ in words])


@step(_nrt=False)
def read_token(text: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """The meaning of the word at `start`, and where it ends. A move number is a word of its own."""
    if text[start] == char("["):  # a command such as [%clk 0:01:00] or [#] that has lost its braces
        limit = min(end, start + _MAX_STRAY_COMMAND)
        closing = find_either(text, start + 1, limit, char("]"), char("["))
        return REMARK, closing + 1 if closing < limit and text[closing] == char("]") else start + 1
    stop = _token_end(text, start, end)
    fixed = _fixed_meaning(text, start, stop)
    if fixed >= 0:
        return fixed, stop
    index = start
    while index < stop and (char("0") <= text[index] <= char("9") or text[index] == char("$")):
        index += 1
    while index < stop and _symbol(text, index)[0] == char("."):
        index = _symbol(text, index)[1]
    if index > start:
        return REMARK, min(index, stop)
    return _move_meaning(text, start, stop), stop


@step(_nrt=False)
def starts_movetext(text: np.ndarray, start: int) -> bool:
    """Whether a move number and then a move start here."""
    if not char("1") <= text[start] <= char("9"):
        return False
    limit = start + LOOKAHEAD // 2
    meaning, index = read_token(text, start, limit)
    index = skip_blanks(text, index, limit)
    return meaning == REMARK and index < limit and read_token(text, index, limit)[0] & TYPE_MASK <= CASTLING


@hot_step
def is_first_move_number(text: np.ndarray, index: int) -> bool:
    """Whether this is White's `1.`, rather than Black's `1...` or a later number."""
    second = at(text, index + 1)
    is_bare = second == char(" ") or is_letter(second)
    return at(text, index) == char("1") and (is_bare or (second == char(".") and at(text, index + 2) != char(".")))


@hot_step
def is_letter(byte: int) -> bool:
    return char("a") <= byte | 32 <= char("z")


@hot_step
def move_details(meaning: int) -> tuple[int, int, int, int]:
    """A move's kind (0 if only its origin tells), its target, the squares it may come from, and its promotion."""
    return meaning >> DETAILS & 7, meaning >> 6 & 63, at(_FROM_SQUARES, meaning >> 15), meaning >> 12 & 7


@hot_step
def _token_end(text: np.ndarray, start: int, end: int) -> int:
    stop = start + 1
    if _ENDS_TOKEN[text[start]] and text[start] != char("$"):
        return stop
    while stop < end and not _ENDS_TOKEN[text[stop]]:
        stop += 1
    promotes_in_brackets = text[stop] == char("(") and KIND_OF_LETTER[text[stop + 1]] and text[stop + 2] == char(")")
    return stop + 3 if promotes_in_brackets else stop


@hot_step
def _symbol(text: np.ndarray, index: int) -> tuple[int, int]:
    """The ASCII for the chess symbol at `index`, in UTF-8 or Windows-1252, and where the next one starts."""
    byte = at(text, index)
    if byte < 128:
        return byte, index + 1
    second, third = at(text, index + 1), at(text, index + 2)
    if byte == 0xE2 and second == 0x99 and 0x94 <= third <= 0x9F:
        return _FIGURINES[third - 0x94], index + 3
    if byte == 0xE2 and second == 0x80:
        return char("-") if 0x90 <= third <= 0x95 else char(".") if third == 0xA6 else _OTHER_SYMBOL, index + 3
    if (byte == 0xC2 and second == 0xBD) or (byte == 0xC3 and second == 0x97):
        byte, index = second | byte << 6 & 0xC0, index + 1
    return _WINDOWS_SYMBOLS[byte], index + 1


@hot_step
def _fixed_meaning(text: np.ndarray, index: int, stop: int) -> int:
    """The meaning of a word that is listed in _SPELLINGS, else -1."""
    word = 0
    while index < stop:
        symbol, index = _symbol(text, index)
        if _STARTS_ANNOTATION[symbol] or symbol == char("="):
            break
        if word >> 48:
            return -1
        word = word << 8 | symbol
    for entry in range(len(_FIXED_WORDS)):
        if _FIXED_WORDS[entry] == word:
            return _FIXED_MEANINGS[entry]
    return -1


@hot_step
def _move_meaning(text: np.ndarray, start: int, stop: int) -> int:
    """Read SAN, long algebraic or UCI. The last square named is the target, and whatever came before is the origin."""
    kind = promotion = 0
    file = rank = from_file = from_rank = UNKNOWN
    captures = drops = False
    index = start
    while index < stop:
        symbol, index = _symbol(text, index)
        has_target = file != UNKNOWN and rank != UNKNOWN
        starts_en_passant = symbol == char("e") and (text[index] == char(".") or text[index] == char("p"))
        if has_target and (_STARTS_ANNOTATION[symbol] or starts_en_passant):
            break
        promotes_to_bishop = has_target and symbol == char("b") and not char("1") <= text[index] <= char("8")
        if char("a") <= symbol <= char("h") and not promotes_to_bishop and from_file == from_rank == UNKNOWN:
            from_file, from_rank, file, rank = file, rank, symbol - char("a"), UNKNOWN
        elif char("1") <= symbol <= char("8") and rank == UNKNOWN:
            rank = symbol - char("1")
        elif KIND_OF_LETTER[symbol] and has_target and not promotion:
            promotion = KIND_OF_LETTER[symbol]
        elif KIND_OF_LETTER[symbol] and not kind and file == rank == UNKNOWN:
            kind = KIND_OF_LETTER[symbol]
        elif symbol == char("x") or symbol == char("X") or symbol == char(":"):
            captures = True
        elif symbol == char("@"):
            drops = True
        elif is_letter(symbol) or char("0") <= symbol <= char("9") or symbol == _OTHER_SYMBOL:
            return _not_a_move(text, start, stop)
    if file == UNKNOWN or rank == UNKNOWN:
        return _not_a_move(text, start, stop)

    has_origin = from_file != UNKNOWN and from_rank != UNKNOWN
    if not (kind or has_origin):
        kind, from_file = PAWN, file if from_file == UNKNOWN and not captures else from_file
    promotion = 0 if promotion in (PAWN, KING) else promotion
    is_plain = not has_origin and (kind != PAWN or 0 < rank < 7)
    token_type = DROP if drops else PLAIN_MOVE if is_plain else OTHER_MOVE
    return token_type | kind << DETAILS | (8 * rank + file) << 6 | promotion << 12 | (9 * from_rank + from_file) << 15


@hot_step
def _not_a_move(text: np.ndarray, start: int, stop: int) -> int:
    """Signs such as +- are remarks. A word with letters may be a move that we cannot read, so play must stop."""
    for index in range(start, stop):
        if is_letter(at(text, index)):
            return UNREADABLE
    return REMARK
