"""How a player's name becomes a key, and a key an id."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from chessdask.columns import byte_spans
from chessdask.pgn.schema import SITES

KEYS_PER_NAME = 1 + len(SITES)
_PREFIXES = {  # as typed before a colon, or as the address of a profile
    prefix: re.compile(rf"(?:https?://)?(?:www\.)?(?:{pattern})\s*([^/]*).*", re.IGNORECASE)
    for prefix, pattern in {
        "lichess": r"lichess(?:\.org)?:|lichess\.org/@/",
        "chess.com": r"chess\.?com:|chess\.com/member/",
        "fide": r"fide:|ratings\.fide\.com/profile/",
    }.items()
}


def folded(names: pa.Array) -> pa.Array:
    """Names without case, spacing or punctuation. One made of nothing else is kept as it is."""
    letters = pc.replace_substring_regex(pc.utf8_lower(pc.utf8_normalize(names, "NFKC")), r"[^\pL\pN\pM]+", "")
    return pc.if_else(pc.equal(letters, ""), names, letters)


def account_keys(site: str, names: pa.Array) -> pa.Array:
    is_ascii = byte_spans(names)[0].max(initial=0) < 128  # as on both sites, and then several times faster
    return pc.binary_replace_slice(pc.ascii_lower(names) if is_ascii else pc.utf8_lower(names), 0, 0, f"{site}:")


def keys_meant_by(names: Sequence[str]) -> pa.Array:
    """KEYS_PER_NAME keys for each typed name: one for each site and one for none, all alike if it names its site."""
    prefixes, bare = zip(*map(_prefix_and_name, names), strict=True) if names else ((), ())
    texts = pa.array(bare, pa.string())
    stated = pc.binary_join_element_wise(pa.array(prefixes, pa.string()), pc.utf8_lower(texts), ":")
    anywhere = (folded(texts), *(account_keys(site, texts) for site in SITES))
    keys = pa.concat_arrays([pc.coalesce(stated, each) for each in anywhere])
    return keys.take(np.arange(len(keys)).reshape(KEYS_PER_NAME, -1).T.ravel())


def _prefix_and_name(name: str) -> tuple[str | None, str]:
    name = name.strip()
    for prefix, pattern in _PREFIXES.items():
        if match := pattern.fullmatch(name):
            return prefix, match[1]
    return None, name.removeprefix("@")
