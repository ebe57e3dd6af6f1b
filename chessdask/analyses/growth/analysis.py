"""`cd.growth`: fit the growth models, run their ensembles, and set them beside the games."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

from chessdask.analyses.arguments import check_games_and_seed
from chessdask.analyses.growth import fit_chapters, model_chapters
from chessdask.analyses.growth.chapters import Chapter
from chessdask.analyses.growth.comparison import Comparison
from chessdask.analyses.growth.ensembles import Ensembles, run_ensembles
from chessdask.analyses.growth.measures import Measures
from chessdask.analyses.growth.settings import Given, Layout, fit_models, given_layout, match_gap, side_by_side
from chessdask.analyses.growth.window import FEWEST_GAMES, Window, fit_null, read_window
from chessdask.analyses.nulls import NULLS
from chessdask.engine.branches import together
from chessdask.engine.scratch import Scratch
from chessdask.locations import Location
from chessdask.parameters import check_seed, check_whole
from chessdask.report import Arrays, Result
from chessdask.store.games import Games


def growth(
    games: Games | None = None,
    *,
    depth: int = 4,
    length: int = 500_000,
    replicates: int = 20,
    p: float | Iterable[float] | None = None,
    tau_c: float | Iterable[float] | None = None,
    n0: int | Iterable[int] | None = None,
    paper: bool = False,
    checkpoints: str | os.PathLike[str] | None = None,
    seed: int = 0,
) -> Result:
    """Do the Yule-Simon model and Cattuto's model explain which openings get played, and when?

    games:       the games to fit and to compare with. Without them, the models run from the given parameters.
    length:      the games in each run. With games it is also the window: their first so many in ordinal time.
    replicates:  the runs of each setting.
    p, tau_c, n0: one value replaces the fit, and several make a sweep over every combination. An infinite `tau_c` is
                 the Yule-Simon model.
    paper:       fit `tau_c` by the top line's mean gap, fit Omega in Eq. 3, and report the regressed Weibull.
    checkpoints: a folder or URL that keeps finished runs, so that the same call resumes after an interruption.

    Every run's measures are in `result.arrays`, a Zarr group with labelled dimensions.
    """
    given = Given.parse(p=p, tau_c=tau_c, n0=n0)
    check_whole("length", length, FEWEST_GAMES)
    check_whole("replicates", replicates, 2)
    check_seed(seed)
    plan = _Plan(given, int(replicates), int(seed), paper, checkpoints)
    if games is None:
        window, (chapters, arrays) = None, plan.run_models(given_layout(given), int(length), None, Scratch)
    else:
        check_games_and_seed(games, seed)
        window = read_window(games, depth, length, seed)
        slowest_first = list(reversed(NULLS))
        (chapters, arrays), *fits = together(
            partial(plan.fit_and_run_models, window, games.scratch),
            *(partial(fit_null, games, depth, window.variety.games, seed, null) for null in slowest_first),
        )
        null_fits = {null: fits[slowest_first.index(null)] for null in NULLS}
        chapters = [fit_chapters.likelihood_chapter(window, null_fits), *chapters]
    return Result(
        "growth",
        "Growth models",
        summary={key: value for chapter in chapters for key, value in chapter.summary.items()},
        tables={name: table for chapter in chapters for name, table in chapter.tables.items()},
        sections=[chapter.section for chapter in chapters],
        stored_arrays=arrays,
        parameters={"depth": depth, "length": length, "replicates": replicates, "paper": paper, **given.stated},
        seed=seed,
        provenance={} if games is None else games.provenance,
        games_used=window.variety.games if window else None,
        left_out=window.left_out if window else {},
    )


@dataclass(frozen=True)
class _Plan:
    given: Given
    replicates: int
    seed: int
    paper: bool
    checkpoints: str | os.PathLike[str] | None

    def fit_and_run_models(self, window: Window, new_scratch: Callable[[], Scratch]) -> tuple[list[Chapter], Arrays]:
        given, matching = self.given, []
        cattuto, yule_simon = fit_models(window, given, self.paper, self.seed)
        if self.paper and not given.tau_c:
            match = match_gap(cattuto, window, self.replicates, self.seed)
            cattuto = replace(cattuto, tau_c=match.tau_c)
            matching.append(fit_chapters.gap_match_chapter(match, window.fit))
        layout = given.grid(cattuto) if given.swept else side_by_side([cattuto, yule_simon])
        chapters, arrays = self.run_models(layout, window.variety.games, window.measures, new_scratch)
        return matching + chapters, arrays

    def run_models(
        self, layout: Layout, length: int, observed: Measures | None, new_scratch: Callable[[], Scratch]
    ) -> tuple[list[Chapter], Arrays]:
        """Runs that are not to outlast the result go to scratch space, which its arrays keep alive."""
        ensembles = Ensembles(*layout, length, self.replicates, self.seed)
        if self.checkpoints is None:
            scratch = new_scratch()
            store = ensembles.store_in(scratch.location)
        else:
            scratch, store = None, ensembles.store_in(Location.of(self.checkpoints))
        comparison = Comparison(ensembles, run_ensembles(ensembles, store), observed, self.paper)
        return _compare(comparison, self.given), Arrays(store.url, scratch)


def _compare(comparison: Comparison, given: Given) -> list[Chapter]:
    if given.swept:
        return [model_chapters.sweep_chapter(comparison, given)]
    popularity = model_chapters.popularity_chapter(comparison)
    return [
        model_chapters.verdict_chapter(comparison, given),
        popularity,
        *([fit_chapters.formula_chapter(comparison, popularity.tables["popularity"])] if comparison.paper else []),
        model_chapters.hurst_chapter(comparison),
        model_chapters.gaps_chapter(comparison),
    ]
