"""How a player's name becomes a key, and a key an id."""

import pyarrow as pa
import pyarrow.compute as pc

from chessdask.pgn.schema import SITES


def folded(names: pa.Array) -> pa.Array:
    """Names without case, spacing or punctuation. One made of nothing else is kept as it is."""
    letters = pc.replace_substring_regex(pc.utf8_lower(pc.utf8_normalize(names, "NFKC")), r"[^\pL\pN\pM]+", "")
    return pc.if_else(pc.equal(letters, ""), names, letters)


def account_keys(site: str, names: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(f"{site}:", pc.utf8_lower(names), "")


def keys_meant_by(name: str) -> list[str]:
    """The keys that a name typed by a user could mean: one if it starts with a site or "fide:", else one a site."""
    prefix, _, rest = name.strip().partition(":")
    if prefix.lower() in (*SITES, "fide"):
        return [f"{prefix.lower()}:{pc.utf8_lower(rest.strip()).as_py()}"]
    names = pa.array([name.strip()])
    return [keys[0].as_py() for keys in (folded(names), *(account_keys(site, names) for site in SITES))]
