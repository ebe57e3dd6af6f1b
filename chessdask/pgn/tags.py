"""A batch's tags as text. All work on a tag is done once for each distinct value, then spread over the games."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from chessdask.columns import byte_spans, from_spans, numbers
from chessdask.pgn.batch import Batch
from chessdask.pgn.bits import VECTOR
from chessdask.pgn.tag_names import TYPED_TAGS, USUAL_CASE
from chessdask.pgn.tag_pairs import gather_values
from chessdask.pgn.text import decode

_QUOTED = r"""^["'\x{2018}-\x{201E}](.*)["'\x{2018}-\x{201E}]$"""
_NO_TEXT = pa.scalar(None, pa.string())


@dataclass(frozen=True)
class Tag:
    """Game i has the text `values[index[i]]`. Value 0 is null, for the games without the tag."""

    values: pa.Array
    index: np.ndarray
    is_distinct: bool = False  # whether each other value is known to be there once, and not null

    @property
    def is_absent(self) -> bool:
        return len(self.values) == 1

    def present(self) -> np.ndarray:
        return self.spread(numbers(self.values.is_valid()))

    def spread(self, by_value: np.ndarray) -> np.ndarray:
        """From an entry for each value to an entry for each game."""
        return by_value.repeat(len(self.index), axis=0) if self.is_absent else by_value.take(self.index, axis=0)

    def map(self, function: Callable[[pa.Array], pa.Array]) -> "Tag":
        return self if self.is_absent else Tag(function(self.values), self.index)

    def map_each(self, function: Callable[[str], str | None]) -> "Tag":
        """`map` by a Python function, for tags with few values."""
        return Tag(pa.array([text and function(text) for text in self.values.to_pylist()], pa.string()), self.index)

    def without(self, *texts: str) -> "Tag":
        return self.map(lambda values: _without(values, texts))

    def only(self, games: np.ndarray) -> "Tag":
        if games.all():
            return self
        return Tag(self.values if games.any() else self.values[:1], self.index * games)

    def compacted(self) -> "Tag":
        """Without the values that no game has."""
        if self.is_absent:
            return self
        is_used = np.bincount(np.append(self.index, 0), minlength=len(self.values)) > 0
        return Tag(self.values.filter(is_used), self.spread(np.cumsum(is_used, dtype=np.int32) - 1))

    def distinct(self) -> "Tag":
        """With each value once."""
        if self.is_distinct:
            return self
        encoded = self.values.dictionary_encode()
        values = pa.concat_arrays([pa.nulls(1, self.values.type), encoded.dictionary])
        return Tag(values, self.spread(numbers(encoded.indices, missing=-1) + 1), is_distinct=True)

    def where(self, games: np.ndarray, other: "Tag") -> "Tag":
        """`other` for these games, and this tag for the rest."""
        if not games.any() or games.all():
            return other if games.any() else self
        index = np.where(games, other.index + len(self.values), self.index)
        return Tag(pa.concat_arrays([self.values, other.values]), index)

    def matches(self, pattern: str) -> np.ndarray:
        if self.is_absent:
            return np.zeros(len(self.index), bool)
        return self.spread(numbers(pc.match_substring_regex(self.values, pattern, ignore_case=True)))

    def plain(self) -> pa.Array:
        """Each game's value. Arrow gathers several times faster from values without nulls, and most games have one."""
        if self.values.null_count == 1 and self.index.all():
            return pc.take(self.values[1:].drop_null(), self.index - 1, boundscheck=False)
        return pc.take(self.values, self.index, boundscheck=False)

    def column(self) -> pa.DictionaryArray:
        if self.values.null_count == len(self.values):
            return pa.nulls(len(self.index), pa.dictionary(pa.int32(), pa.string()))
        tag = self.distinct()
        indices = pa.array(tag.index - 1, mask=None if tag.index.all() else tag.index == 0)
        return pa.DictionaryArray.from_arrays(indices, tag.values[1:], safe=False)

    @classmethod
    def constant(cls, text: str, games: np.ndarray) -> "Tag":
        """The text for these games, and null for the rest."""
        return cls(pa.array([None, text]), games.astype(np.int32))


class Tags:
    """The tags of some of a batch's records."""

    def __init__(self, batch: Batch, rows: np.ndarray | slice) -> None:
        count = batch.used[0]["tags"]
        self._batch, self._rows = batch, rows
        self._strings = from_spans(batch.store.strings, batch.store.string_ends[: 2 * count + 1], pa.binary())
        self._slots = batch.store.tags["slot"][:count].copy()
        self._is_malformed = batch.store.tags["is_malformed"][:count] != 0
        self._lengths = np.diff(byte_spans(self._strings)[1])[1::2].copy()
        self._place = np.zeros(count, np.int32)
        self._kept: list[tuple[np.ndarray, str, Tag]] = []

    def __getitem__(self, name: str) -> Tag:
        slot = TYPED_TAGS.index(name)
        has_slot = self._slots == slot
        has_slot[0] = True  # the blank tag, for the games without this one
        tags, index = np.flatnonzero(has_slot), self._batch.typed_tags[slot, self._rows]
        if len(tags) == 1:
            return Tag(pa.nulls(1, pa.string()), index)
        self._place[tags] = np.arange(len(tags))
        values = from_spans(*byte_spans(self._values(tags)), pa.string(), valid=tags != 0)
        return Tag(_without(values, ("", "?")), self._place.take(index))

    def _values(self, tags: np.ndarray) -> pa.Array:
        raw, ends = np.empty(self._lengths.take(tags).sum() + VECTOR, np.uint8), np.zeros(len(tags) + 1, np.int32)
        gather_values(self._batch.store, tags, raw, ends)
        values = _decoded(from_spans(raw, ends, pa.binary()))
        return _without_stray_quotes(values, self._is_malformed.take(tags))

    def keep(self, name: str, tag: Tag, games: np.ndarray) -> None:
        """List a typed tag among the others for the games where its column does not say all that it did."""
        if not tag.is_absent and len(rows := np.flatnonzero(games & tag.present())):
            self._kept.append((rows, name, tag))

    def others(self) -> pa.MapArray:
        """The tags that have no column, sorted by name. Of a repeated tag, the last counts."""
        games, names, values = self._entries()
        count = len(self._batch.records[self._rows])
        if not len(games):
            return pa.nulls(count, pa.map_(pa.string(), pa.string()))
        name_ranks = numbers(pc.rank(names.dictionary)).astype(int)
        sort_key = games * len(name_ranks) + name_ranks[numbers(names.indices)]
        order = np.argsort(sort_key, kind="stable")
        order = order[np.diff(sort_key[order], append=-1) != 0]
        offsets = np.searchsorted(games[order], np.arange(count + 1)).astype(np.int32)
        keys = names.take(order).cast(pa.string())
        return pa.MapArray.from_arrays(offsets, keys, values.take(order), mask=pa.array(np.diff(offsets) == 0))

    def _entries(self) -> tuple[np.ndarray, pa.DictionaryArray, pa.Array]:
        """The game, name and value of every tag that `others` lists."""
        ends = self._batch.records["others_end"][: self._batch.used[0]["records"]]
        per_record = pa.ListArray.from_arrays(np.append(0, ends).astype(np.int32), self._batch.other_tags[: ends[-1]])
        per_game = per_record[self._rows] if isinstance(self._rows, slice) else per_record.take(self._rows)
        tags = numbers(per_game.flatten())
        written = self._strings.take(2 * tags).dictionary_encode()
        spellings = map(str.strip, _decoded(written.dictionary).to_pylist())
        usual = [USUAL_CASE.get(name.lower(), name) for name in spellings]

        games = [np.repeat(np.arange(len(per_game)), numbers(per_game.value_lengths()))]
        names, values = [pa.array(usual, pa.string()).take(written.indices)], [self._values(tags.astype(np.intp))]
        for rows, name, tag in self._kept:
            games.append(rows)
            names.append(pa.repeat(name, len(rows)))
            values.append(tag.values.take(tag.index[rows]))
        return np.concatenate(games), pa.concat_arrays(names).dictionary_encode(), pa.concat_arrays(values)


def _without_stray_quotes(values: pa.Array, is_malformed: np.ndarray) -> pa.Array:
    """The scanner leaves curled, single or doubled quotes around a value, and only marks its tag as malformed."""
    if not is_malformed.any():
        return values
    mask = pa.array(is_malformed)
    return pc.replace_with_mask(values, mask, pc.replace_substring_regex(values.filter(mask), _QUOTED, r"\1"))


def _without(values: pa.Array, texts: Sequence[str]) -> pa.Array:
    """With null in place of these texts. Lengths rule out most columns without hashing them."""
    if np.diff(byte_spans(values)[1])[1:].min(initial=2**31 - 1) > max(map(len, texts)):
        return values
    return pc.if_else(pc.is_in(values, pa.array(texts)), _NO_TEXT, values)


def _decoded(raw: pa.Array) -> pa.Array:
    """Each string is decoded by itself, so the result cannot depend on where the file was cut."""
    text = raw.view(pa.string())
    data, offsets = byte_spans(raw)
    if data[offsets[0] : offsets[-1]].max(initial=0) < 128:
        return text
    is_foreign = pc.invert(pc.string_is_ascii(text)).fill_null(False)
    foreign = pa.array(map(decode, raw.filter(is_foreign).to_pylist()), pa.string())
    return pc.replace_with_mask(text, is_foreign, foreign)
