"""The passes that turn timelines into samples: each side's history, a swap with the opponent, and a split by pool."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from chessdask.analyses.timelines import TimelineBucket, Timelines, pool_name
from chessdask.analyses.winner_loser import sessions
from chessdask.analyses.winner_loser.cohorts import Cohort
from chessdask.analyses.winner_loser.samples import Piece, Sample
from chessdask.analyses.winner_loser.sessions import Rows, take
from chessdask.analyses.winner_loser.settings import Settings
from chessdask.columns import numbers
from chessdask.engine.ordering import buckets_by_hash, places_in
from chessdask.engine.regroup import Bucket, regroup
from chessdask.engine.scratch import Scratch
from chessdask.engine.sorted_buckets import SavedArrays
from chessdask.engine.tasks import run
from chessdask.hashing import salted
from chessdask.models.streaks.history import DRAW
from chessdask.stats.tally import Tally

_COHORT_BITS = 32


@dataclass(frozen=True)
class Samples:
    """Every pool and cohort that has games, the largest first, and an account of the games."""

    samples: list[Sample]
    games: int  # selected, fully dated and with a known player
    left_out: Counter[str]  # those that no cohort could use, by reason
    memberships: Tally  # the games that are outcomes, by their pool and then the bits of their cohorts

    def games_in(self, samples: Sequence[Sample]) -> int:
        """How many games are outcomes in at least one of these, since cohorts may share games."""
        pools, cohorts = np.divmod(self.memberships.values, 1 << _COHORT_BITS)
        within = [(pools == sample.pool_code) & (cohorts >> sample.cohort_number & 1 == 1) for sample in samples]
        return int(self.memberships.counts[np.logical_or.reduce(within)].sum())


def draw_samples(
    timelines: Timelines, cohorts: list[Cohort], settings: Settings, new_scratch: Callable[[], Scratch]
) -> Samples:
    """Work out every covariate, and leave each sample's games in a scratch folder. The steps between use another."""
    buckets, count, scratch = timelines.by_number, timelines.bucket_count, new_scratch()
    described = run(partial(_describe_sides, cohorts, settings, scratch), buckets.items(), "Following sessions")
    sides = [saved for saved, _ in described]
    mail = regroup(partial(_to_opponents, count), sides, count, scratch, "Matching opponents")
    jobs = [(bucket, saved, mail[number]) for (number, bucket), saved in zip(buckets.items(), sides, strict=True)]
    split = run(partial(_split, len(cohorts), settings, new_scratch()), jobs, "Sorting into cohorts")

    pieces = defaultdict(list)
    for bucket_pieces, _ in split:
        for place, piece in bucket_pieces.items():
            pieces[place].append(piece)
    samples = [
        Sample(pool_name(pool), cohorts[cohort].name, pool, cohort, pieces[pool, cohort], settings)
        for pool, cohort in sorted(pieces)
    ]
    fates = sum((counted for _, counted in described), Counter[str]())
    return Samples(
        sorted(samples, key=lambda sample: -sample.counts["games"]),
        fates.total(),
        Counter({reason: games for reason, games in fates.items() if reason != sessions.USABLE}),
        sum((tally for _, tally in split[1:]), split[0][1]),
    )


def _describe_sides(
    cohorts: list[Cohort], settings: Settings, scratch: Scratch, job: tuple[int, TimelineBucket]
) -> tuple[SavedArrays, Counter[str]]:
    """Each side's covariates, the cohorts it is a `member` of, and those in which it `claims` the game's outcome."""
    number, bucket = job
    rows, fates = sessions.screen(bucket.read(*sessions.COLUMNS), settings.paper)
    sides = sessions.covariates(rows, settings)
    players, member = bucket.players(), np.zeros(len(rows["player"]), np.uint32)
    for bit, cohort in enumerate(cohorts):
        member[cohort.members(rows, rows["eligible"], players, settings.min_games)] |= np.uint32(1 << bit)
    sides |= {name: rows[name] for name in ("player", "opponent", "white", "score", "rating", "rated", "pool")}
    sides |= {
        "rating_diff": rows["rating"] - rows["opponent_rating"],
        "seat": 2 * rows["game"] + rows["white"],
        "drawn_lot": (salted(rows["key"], settings.seed) & np.uint64(1) == 1) == rows["white"],
        "member": member,
        "claims": member * ((rows["score"] != DRAW) & (settings.rematches | (sides["fresh"] > 0))),
    }
    return SavedArrays.save(scratch, f"sides-{number}", **sides), fates


def _to_opponents(bucket_count: int, saved: SavedArrays) -> tuple[pa.Table, np.ndarray]:
    sides = saved.load()
    told = {name: values for name, values in sides.items() if name == "claims" or name.startswith("history")}
    has_news = (sides["opponent"] != 0) & (sides["in_session"] | (sides["claims"] != 0))
    addresses = np.where(has_news, buckets_by_hash(sides["opponent"], bucket_count), -1)
    return pa.table({"seat": sides["seat"] ^ 1, **told}), addresses


def _from_opponents(seats: np.ndarray, mail: Bucket) -> Rows:
    """What each seat's opponent sent, or zeros."""
    table = mail.read()
    places = places_in(numbers(table["seat"]), seats)
    found = table.drop_columns("seat").take(pa.array(places, mask=places < 0))
    return {f"opponent_{name}": numbers(found[name]) for name in found.column_names}


def _split(
    cohort_count: int, settings: Settings, scratch: Scratch, job: tuple[TimelineBucket, SavedArrays, Bucket]
) -> tuple[dict[tuple[int, int], Piece], Tally]:
    bucket, saved, mail = job
    sides = saved.load()
    sides = take(sides | {"row": np.arange(len(sides["member"]), dtype=np.int32)}, sides["member"] != 0)
    sides |= _from_opponents(sides.pop("seat"), mail)
    member, claims, rival_claims = (sides.pop(name) for name in ("member", "claims", "opponent_claims"))
    owns = claims if settings.paper else claims & ~(rival_claims * ~sides["drawn_lot"])

    pieces = {}
    for pool in np.flatnonzero(np.bincount(sides["pool"])).tolist():
        for cohort in range(cohort_count):
            rows = np.flatnonzero((sides["pool"] == pool) & (member >> cohort & 1 == 1))
            if len(rows):
                chosen = take(sides, rows) | {"owned": owns[rows] >> cohort & 1 == 1}
                pieces[pool, cohort] = Piece.save(chosen, bucket, scratch, f"{saved.name}-{pool}-{cohort}")
    once_a_game = (claims != 0) & (sides["drawn_lot"] | (rival_claims == 0))
    memberships = sides["pool"].astype(np.int64) << _COHORT_BITS | claims | rival_claims
    return pieces, Tally.of(memberships[once_a_game])
