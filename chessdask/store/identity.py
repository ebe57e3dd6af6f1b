"""Who is who: players' ids, with spellings joined by FIDE id and by the user's alias table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from chessdask.columns import Column, numbers, per_distinct
from chessdask.hashing import hash_bytes
from chessdask.pgn.names import KEYS_PER_NAME, keys_meant_by

SIDES = ("white", "black")


def fide_pairs(games: pa.Table) -> np.ndarray:
    """The distinct rows (name's id, FIDE number's id) in a table with both sides' keys and FIDE numbers."""
    pairs = np.concatenate(
        [np.column_stack([hash_bytes(games[f"{side}_key"]), _fide_ids(games[f"{side}_fide_id"])]) for side in SIDES]
    )
    return np.unique(pairs[pairs.all(axis=1)], axis=0)


@dataclass(frozen=True, eq=False)
class _Renaming:
    """Replaces the ids in the sorted array `old` by those in `new`."""

    old: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    new: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))

    def __call__(self, ids: np.ndarray) -> np.ndarray:
        if not len(self.old):
            return ids
        places = np.searchsorted(self.old, ids).clip(max=len(self.old) - 1)
        return np.where(self.old[places] == ids, self.new[places], ids)


@dataclass(frozen=True, eq=False)
class Identities:
    """Gives each player one 64-bit id; 0 is an unknown player.

    A FIDE number decides where a game has one. A name without it joins the number that the name has elsewhere,
    unless it has several. Aliases then join whole players.
    """

    fide: np.ndarray
    by_fide: _Renaming
    by_alias: _Renaming

    @classmethod
    def build(cls, aliases: Mapping[str, str], pairs: Sequence[np.ndarray] = ()) -> "Identities":
        fide = np.unique(np.concatenate([np.empty((0, 2), np.uint64), *pairs]), axis=0)
        _, first, count = np.unique(fide[:, 0], return_index=True, return_counts=True)
        by_fide = _Renaming(*fide[first[count == 1]].T)
        # An alias for a name that several FIDE ids share must not join those players.
        ids = by_fide(_ids_meant_by(tuple(name for pair in aliases.items() for name in pair)))
        return cls(fide, by_fide, _joining(ids.reshape(-1, 2 * KEYS_PER_NAME)))

    def of(self, keys: Column, fide_numbers: Column) -> np.ndarray:
        """The ids of one side of some games."""
        ids = numbers(per_distinct(keys, lambda distinct: pa.array(self.by_alias(self.by_fide(hash_bytes(distinct))))))
        if fide_numbers.null_count == len(fide_numbers):
            return ids
        fide_ids = _fide_ids(fide_numbers)
        return np.where(fide_ids != 0, self.by_alias(fide_ids), ids)

    def named(self, names: Iterable[str]) -> np.ndarray:
        """The sorted ids of everyone whom these names could mean."""
        ids = _ids_meant_by(tuple(names))
        namesakes = self.fide[np.isin(self.fide[:, 0], ids), 1]
        return np.unique(self.by_alias(np.concatenate([self.by_fide(ids), namesakes])))


@lru_cache(maxsize=8)  # a selection asks again for every part, and may list a great many names
def _ids_meant_by(names: tuple[str, ...]) -> np.ndarray:
    return hash_bytes(keys_meant_by(names))


def _fide_ids(fide_numbers: Column) -> np.ndarray:
    return hash_bytes(pc.binary_join_element_wise("fide:", fide_numbers.cast(pa.string()), ""))


def _joining(groups: Iterable[np.ndarray]) -> _Renaming:
    """Rename every id to the smallest one that a chain of groups links it with."""
    group_of: dict[int, set[int]] = {}
    for group in groups:
        joined = set().union(*(group_of.get(member, {member}) for member in group.tolist()))
        group_of.update(dict.fromkeys(joined, joined))
    old = sorted(group_of)
    return _Renaming(np.array(old, np.uint64), np.array([min(group_of[member]) for member in old], np.uint64))
