"""What a dataset holds: sources, dates, speeds, ratings, and the flagged and rejected games by reason and place."""

from collections import Counter
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from chessdask.columns import Column, numbers
from chessdask.engine.tasks import fold
from chessdask.errors import ChessdaskError
from chessdask.locations import Location
from chessdask.pgn.schema import DAY, Flag
from chessdask.stats.tally import Tally
from chessdask.store.chunks import Chunk
from chessdask.store.games import Games
from chessdask.store.overview_text import as_text

_CATEGORIES = {
    "date_precisions": "time_precision",
    "sites": "site",
    "speeds": "speed",
    "time_controls": "time_control",
    "variants": "variant",
    "results": "result",
}
_PLACE = ["source", "source_frame", "source_offset"]
_PERCENTILES = {"lowest": 0, "5%": 5, "25%": 25, "median": 50, "75%": 75, "95%": 95, "highest": 100}
_MOST_LISTED = 20


@dataclass(frozen=True, repr=False)
class Overview:
    """A description of some games. It prints as text, and `summary` has the same facts as plain data."""

    summary: dict[str, Any]

    def __repr__(self) -> str:
        return as_text(self.summary)


class _Defects(NamedTuple):
    """How many games have each defect, and the first few places of each."""

    counts: Counter[str]
    places: dict[str, list[tuple[str, int, int]]]
    limit: int

    @classmethod
    def of(cls, games_by_reason: dict[str, pa.Table], limit: int) -> Self:
        found = {reason: games for reason, games in games_by_reason.items() if len(games)}
        places = {reason: _first_places(games, limit) for reason, games in found.items()}
        return cls(Counter({reason: len(games) for reason, games in found.items()}), places, limit)

    def merged(self, other: Self) -> Self:
        counts = self.counts + other.counts
        places = {r: sorted(self.places.get(r, []) + other.places.get(r, []))[: self.limit] for r in counts}
        return self._replace(counts=counts, places=places)

    def summary(self) -> dict[str, Any]:
        return {
            reason: {"games": count, "places": [dict(zip(_PLACE, place, strict=True)) for place in self.places[reason]]}
            for reason, count in _commonest_first(self.counts).items()
        }


class _Census(NamedTuple):
    categories: dict[str, Counter[str]]
    days: Tally
    ratings: Tally
    flagged: _Defects

    def merged(self, other: Self) -> "_Census":
        categories = {name: counts + other.categories[name] for name, counts in self.categories.items()}
        flagged = self.flagged.merged(other.flagged)
        return _Census(categories, self.days + other.days, self.ratings + other.ratings, flagged)

    def summary(self) -> dict[str, Any]:
        days = self.days.values.astype("M8[D]")
        months = Tally.of(days.astype("M8[M]"), self.days.counts)
        return {
            "first_date": str(days[0]) if len(days) else None,
            "last_date": str(days[-1]) if len(days) else None,
            "months": dict(zip(map(str, months.values), months.counts.tolist(), strict=True)),
            **{name: _shortened(counts) for name, counts in self.categories.items()},
            "ratings": _percentiles(self.ratings),
            "flagged_by_reason": self.flagged.summary(),
        }


def overview(games: Games, places: int = 3) -> Overview:
    """Describe the selected games, with up to `places` places in the sources for each kind of defect.

    The counts of records, the sources and the rejected games are those of the whole dataset. A partial date counts
    as the first day of its month or year.
    """
    if places < 0:
        raise ChessdaskError(f"The number of places to list cannot be {places}.")
    manifest = games.manifest
    summary: dict[str, Any] = {
        "dataset": str(games.location),
        **games.summary,
        "selection": str(games.selection) or None,
        "selected": len(games),
        "sources": [asdict(source) for source in manifest.sources],
        "skipped_files": list(manifest.skipped),
        "rejected_by_reason": {},
    }
    if games.summary["stored"]:  # where every record was rejected, the reasons are still worth showing
        summary |= fold(partial(_census, places=places), games.chunks(), _Census.merged, "Describing games").summary()
    if files := [games.location / part.path for part in manifest.parts_in("rejected")]:
        rejected = fold(partial(_rejected, places=places), files, _Defects.merged, "Reading rejected games")
        summary["rejected_by_reason"] = rejected.summary()
    return Overview(summary)


def _census(chunk: Chunk, places: int) -> _Census:
    games = chunk.read([*_CATEGORIES.values(), "time", "white_rating", "black_rating"])
    ratings = np.concatenate([numbers(games[name].drop_null()) for name in ("white_rating", "black_rating")])
    return _Census(
        {name: _counted(games[column]) for name, column in _CATEGORIES.items()},
        Tally.of(numbers(games["time"].drop_null()) // DAY),
        Tally.of(ratings.astype(np.int32)),
        _Defects.of(_flagged(chunk), places),
    )


def _flagged(chunk: Chunk) -> dict[str, pa.Table]:
    if not any(part.flagged for part in chunk.parts):
        return {}
    games = chunk.read(["flags", *_PLACE])
    flags = numbers(games["flags"])
    return {str(flag.name).lower().replace("_", " "): games.filter(flags & flag.value != 0) for flag in Flag}


def _rejected(file: Location, places: int) -> _Defects:
    with file.open_random() as opened:
        records = pq.ParquetFile(opened).read(use_threads=False)
    reasons = records["reason"].cast(pa.string())
    return _Defects.of({r: records.filter(pc.equal(reasons, r)) for r in reasons.unique().to_pylist()}, places)


def _first_places(games: pa.Table, limit: int) -> list[tuple[str, int, int]]:
    places = pa.table([games["source"].cast(pa.string()).fill_null(""), *games.select(_PLACE[1:])], _PLACE)
    first = places.sort_by([(name, "ascending") for name in _PLACE]).slice(0, limit)
    return list(zip(*first.to_pydict().values(), strict=True))


def _counted(column: Column) -> Counter[str]:
    values, counts = pc.value_counts(column).flatten()
    counted: Counter[str] = Counter()
    for value, count in zip(values.to_pylist(), counts.to_pylist(), strict=True):
        counted[value or "unknown"] += count
    return counted


def _commonest_first(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def _shortened(counts: Counter[str]) -> dict[str, int]:
    listed = dict(list(_commonest_first(counts).items())[:_MOST_LISTED])
    others = counts.total() - sum(listed.values())
    return listed | ({"all others": others} if others else {})


def _percentiles(ratings: Tally) -> dict[str, int]:
    """Of every rating recorded, so a player counts once for each game."""
    if not ratings.total:
        return {}
    found = np.percentile(ratings.values, list(_PERCENTILES.values()), weights=ratings.counts, method="inverted_cdf")
    return dict(zip(_PERCENTILES, found.tolist(), strict=True)) | {"recorded": ratings.total}
