"""The meanings of the words of movetext that have been read before. A dump has only some thousands."""

from typing import NamedTuple

import numpy as np

from chessdask.jit import hot_step
from chessdask.pgn.bits import at, bits_below, claim_slot, first_blank, load_word, slot_of

_SLOT_BITS = 16
_ENTRY_WORDS = 1 << 16


class WordCache(NamedTuple):
    """Entries lie in order of first appearance, so the common ones share a few lines of the processor's cache."""

    slots: np.ndarray  # places in `entries`, two to a hash; a word that loses its slot is only read again
    entries: np.ndarray  # -1, which is no word; the newest entry's place; then a ring of words and their meanings


def new_word_cache() -> WordCache:
    entries = np.zeros(_ENTRY_WORDS, np.int64)
    entries[0] = -1
    return WordCache(np.zeros(1 << _SLOT_BITS, np.uint16), entries)


@hot_step
def short_word(text: np.ndarray, index: int) -> tuple[int, int]:
    """The bytes up to the next blank as an integer, and their number. Over 7 give 0, which is never remembered."""
    word = load_word(text, index)
    length = first_blank(word)
    return word & bits_below(8 * length & 63), length


@hot_step
def recall(word: int, cache: WordCache) -> tuple[bool, int]:
    """Whether the word is known and, if so, its meaning."""
    slot = slot_of(word, _SLOT_BITS)
    for way in range(2):
        place = at(cache.slots, slot ^ way)
        if at(cache.entries, place) == word:
            return True, at(cache.entries, place + 1)
    return False, place


@hot_step
def remember(word: int, meaning: int, cache: WordCache) -> None:
    place = cache.entries[1] = cache.entries[1] % (_ENTRY_WORDS - 2) + 2
    cache.entries[place], cache.entries[place + 1] = word, meaning
    claim_slot(cache.slots, slot_of(word, _SLOT_BITS), place)
