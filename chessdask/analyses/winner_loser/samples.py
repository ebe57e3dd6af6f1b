"""A sample: one cohort's games in one rating pool, which is what one fit sees."""

import heapq
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain

import numpy as np

from chessdask.analyses.timelines import TimelineBucket
from chessdask.analyses.winner_loser.fitting import stored_blocks
from chessdask.analyses.winner_loser.sessions import Rows, take
from chessdask.analyses.winner_loser.settings import Settings
from chessdask.engine.scratch import Scratch
from chessdask.engine.sorted_buckets import SavedArrays
from chessdask.engine.tasks import run
from chessdask.errors import NotEnoughDataError
from chessdask.models.streaks.history import WIN, Careers, Past, RatedCareers, changes, places
from chessdask.models.winner_loser.model import Blocks, Model, PlayerGames

BUSIEST = 20  # the players who are shown by name, and on whom the checks run

_FEWEST_SEQUELS = 100
_FEWEST_FOR_A_COVARIATE = 30
_OUTCOME_COLUMNS = ("player", "score", "white", "rating_diff", "fresh", "history", "opponent_history")


@dataclass(frozen=True)
class Piece:
    """A sample's share of one bucket of players: all its `sides`, and those whose outcomes are fitted."""

    bucket: TimelineBucket
    sides: SavedArrays
    outcomes: SavedArrays
    counts: Counter[str]
    rating_moments: np.ndarray  # summed products of 1, own rating and rating difference
    busiest: list[tuple[int, int]]  # games and player

    @classmethod
    def save(cls, sides: Rows, bucket: TimelineBucket, scratch: Scratch, name: str) -> "Piece":
        """`row` is each side's place in the timelines. Sessions here end wherever a game was left out."""
        owned = np.flatnonzero(sides["owned"])
        outcomes = {name: values[owned] for name, values in sides.items() if name.startswith(_OUTCOME_COLUMNS)}
        sequels, new_opponent = sides["in_session"][owned], outcomes["fresh"] > 0
        told = np.logical_or.reduce([values != 0 for name, values in outcomes.items() if name.startswith("opponent")])
        counts = Counter(
            games=len(owned),
            sequels=int(sequels.sum()),
            rematches=int((~new_opponent).sum()),
            opponent_sequels=int((told & new_opponent).sum()),
        )
        starts = np.flatnonzero(changes(outcomes["player"]))
        players, games = outcomes["player"][starts], np.diff(starts, append=len(owned))
        top = np.lexsort((players, games))[-BUSIEST:]
        in_a_row = places(~sides["in_session"] | (np.diff(sides["row"], prepend=-1) != 1))
        kept = {name: values for name, values in sides.items() if name not in ("row", "pool", "in_session", "owned")}
        ratings = np.array([np.ones(len(in_a_row)), sides["rating"], sides["rating_diff"]])
        return cls(
            bucket,
            SavedArrays.save(scratch, name, **kept, in_a_row=in_a_row),
            SavedArrays.save(scratch, f"{name}-outcomes", **outcomes),
            counts,
            np.einsum("ag,bg->ab", ratings, ratings),
            list(zip(games[top].tolist(), players[top].tolist(), strict=True)),
        )


@dataclass(frozen=True)
class Sample:
    pool: str
    cohort: str
    pool_code: int
    cohort_number: int
    pieces: Sequence[Piece]
    settings: Settings

    @property
    def name(self) -> str:
        return self.pool if self.cohort == "all" else f"{self.pool}, {self.cohort}"

    @property
    def labels(self) -> dict[str, str]:
        """The columns that say which sample a row of a table belongs to."""
        return {"pool": self.pool, "cohort": self.cohort}

    @cached_property
    def counts(self) -> Counter[str]:
        """Outcomes: all `games`, `sequels` to a game of the same session, `rematches`, and `opponent_sequels`."""
        return sum((piece.counts for piece in self.pieces), Counter())

    @property
    def tracking(self) -> float:
        """The slope of opponents' ratings on the players' own, from 0 for random pairs to 1 under matchmaking."""
        moments = np.sum([piece.rating_moments for piece in self.pieces], axis=0)
        variance, covariance = moments[1, 1:] / moments[0, 0] - moments[0, 1] * moments[0, 1:] / moments[0, 0] ** 2
        return float(np.clip(1 - covariance / variance, 0, 1)) if variance > 1 else 1.0

    @property
    def model(self) -> Model:
        """The default model gains a slope for the opponent's history, and one for history in a rematch.

        In a rematch the last result also carries the opponent's mirror-image history and the error in their rating,
        so with its own slope there, beta is the effect of a result on a game against someone new.
        """
        if self.settings.paper:
            return Model(paper=True)
        support = {"gamma_opponent": self.counts["opponent_sequels"], "gamma_rematch": self.counts["rematches"]}
        return Model(("gamma1", "gamma2", *(name for name in support if support[name] >= _FEWEST_FOR_A_COVARIATE)))

    def blocks(self, window: int) -> Blocks:
        """The outcomes as passes on Dask. Raises NotEnoughDataError if too few say anything about history."""
        sequels = self.counts["sequels"] - (0 if self.settings.paper else self.counts["rematches"])
        if sequels < _FEWEST_SEQUELS:
            against = "" if self.settings.paper else " against a new opponent"
            raise NotEnoughDataError(
                f"A fit needs {_FEWEST_SEQUELS} decisive games{against} that follow another game in the same session, "
                f"and the count here is {sequels}."
            )
        outcomes = [piece.outcomes for piece in self.pieces]
        return stored_blocks(partial(load_block, self.model, window), outcomes, f"Fitting {self.name}")

    @cached_property
    def busiest(self) -> list[int]:
        """The players with the most outcomes, the busiest first."""
        candidates = chain.from_iterable(piece.busiest for piece in self.pieces)
        return [player for _, player in heapq.nlargest(BUSIEST, candidates)]

    def last_games(self, count: int) -> dict[int, Rows]:
        """Up to `count` of each of the busiest players' last sides."""
        jobs = [(piece.sides, [id_ for _, id_ in piece.busiest if id_ in self.busiest]) for piece in self.pieces]
        found = run(partial(_last_games, count), [job for job in jobs if job[1]], "Reading the busiest players")
        by_player = dict(chain.from_iterable(found))
        return {player: by_player[player] for player in self.busiest}


def load_block(model: Model, window: int, outcomes: SavedArrays) -> PlayerGames:
    return as_block(model, window, outcomes.load())


def as_block(model: Model, window: int, outcomes: Rows) -> PlayerGames:
    """Decisive sides as the model's input."""
    covariates = [covariate(name, window, outcomes) for name in model.covariates]
    return PlayerGames.from_rows(
        outcomes["player"], outcomes["score"] == WIN, outcomes[f"history_{window}"], covariates
    )


def covariate(coefficient: str, window: int, sides: Rows) -> np.ndarray:
    """The values that a shared coefficient multiplies."""
    if coefficient == "gamma_opponent":
        return sides[f"opponent_history_{window}"] * (sides["fresh"] > 0)
    if coefficient == "gamma_rematch":
        return sides[f"history_{window}"] * (sides["fresh"] == 0)
    return sides[{"gamma1": "white", "gamma2": "rating_diff"}[coefficient]]


def as_careers(sides: Rows) -> RatedCareers:
    """A sample's sides as careers of their own, beside the `past` that the fit saw."""
    earlier = places(changes(sides["player"]))
    careers = Careers(sides["score"], earlier, np.minimum(sides["in_a_row"], earlier))
    known = {name: sides[name] for name in ("player", "white", "rating", "rating_diff", "fresh")}
    return RatedCareers(careers, **known, past=Past(sides["past_games"], sides["past_score"]))


def _last_games(count: int, job: tuple[SavedArrays, list[int]]) -> list[tuple[int, Rows]]:
    saved, players = job
    sides = saved.load()
    return [(player, take(sides, np.flatnonzero(sides["player"] == np.uint64(player))[-count:])) for player in players]
