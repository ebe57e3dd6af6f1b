"""`cd.growth`: fit the growth models, run their ensembles, and set them beside the games."""

import os
from collections.abc import Iterable
from dataclasses import replace

from chessdask.analyses.arguments import check_games_and_seed
from chessdask.analyses.growth import fit_chapters, model_chapters
from chessdask.analyses.growth.chapters import Chapter
from chessdask.analyses.growth.comparison import Comparison
from chessdask.analyses.growth.ensembles import Ensembles, run_ensembles
from chessdask.analyses.growth.settings import Given, Layout, fit_models, given_layout, match_gap, side_by_side
from chessdask.analyses.growth.window import FEWEST_GAMES, Window, read_window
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
    chapters: list[Chapter] = []
    if games is None:
        window, layout = None, given_layout(given)
    else:
        check_games_and_seed(games, seed)
        window = read_window(games, depth, length, seed)
        layout, chapters = _fit(window, given, paper, replicates, seed)
    ensembles = Ensembles(*layout, window.variety.games if window else int(length), int(replicates), int(seed))
    store, scratch = _choose_store(ensembles, games, checkpoints)
    comparison = Comparison(ensembles, run_ensembles(ensembles, store), window.measures if window else None, paper)
    chapters += _compare(comparison, given)
    return Result(
        "growth",
        "Growth models",
        summary={key: value for chapter in chapters for key, value in chapter.summary.items()},
        tables={name: table for chapter in chapters for name, table in chapter.tables.items()},
        sections=[chapter.section for chapter in chapters],
        stored_arrays=Arrays(store.url, scratch),
        parameters={"depth": depth, "length": length, "replicates": replicates, "paper": paper, **given.stated},
        seed=seed,
        provenance={} if games is None else games.provenance,
        games_used=ensembles.length if window else None,
        left_out=window.left_out if window else {},
    )


def _fit(window: Window, given: Given, paper: bool, replicates: int, seed: int) -> tuple[Layout, list[Chapter]]:
    cattuto, yule_simon = fit_models(window, given, paper, seed)
    chapters = [fit_chapters.likelihood_chapter(window)]
    if paper and not given.tau_c:
        match = match_gap(cattuto, window, replicates, seed)
        cattuto = replace(cattuto, tau_c=match.tau_c)
        chapters.append(fit_chapters.gap_match_chapter(match, window.fit))
    return given.grid(cattuto) if given.swept else side_by_side([cattuto, yule_simon]), chapters


def _choose_store(
    ensembles: Ensembles, games: Games | None, checkpoints: str | os.PathLike[str] | None
) -> tuple[Location, Scratch | None]:
    """Where the runs go, and the scratch folder to keep alive if they are not to outlast the result."""
    if checkpoints is not None:
        return ensembles.store_in(Location.of(checkpoints)), None
    scratch = Scratch() if games is None else games.scratch()
    return ensembles.store_in(scratch.location), scratch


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
