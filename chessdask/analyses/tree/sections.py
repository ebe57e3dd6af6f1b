"""The tree's findings, in plain words."""

from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from chessdask.analyses.tree import figures
from chessdask.analyses.tree.explorer import render_explorer
from chessdask.analyses.tree.statistics import SETTLED_BRANCHING, TreeStatistics
from chessdask.report import Answer, Plot, Section
from chessdask.report.values import counted, numbered, with_error
from chessdask.stats.tally import Tally

FOCUS_DEPTH = 4  # the paper's
_TABULATED_DEPTHS = (1, 2, 3, 4, 6, 8, 12, 16, 20, 30, 40, 60, 100)
_PAPER = "Schaigorodsky et al. (2016)"


def sections(tree: TreeStatistics, top_lines: pd.DataFrame) -> list[Section]:
    """The report, section by section."""
    return [_main_lines(tree, top_lines), _popularity(tree, top_lines), _branching(tree), _branch_distribution(tree)]


def _plies(depth: int) -> str:
    return counted(depth, "ply", "plies")


def _main_lines(tree: TreeStatistics, top_lines: pd.DataFrame) -> Section:
    title = "Main lines"
    if top_lines.empty:
        return Section(title, f"With {counted(tree.games, 'game')}, no line is played twice, so there is no main line.")
    depth = min(FOCUS_DEPTH, int(top_lines["depth"].max()))
    row, top = tree.at(depth), top_lines[top_lines["depth"] == depth].iloc[0]
    caption = "The most played lines. A disc's area is its share of the games at that depth (the paper's Fig. 1a)."
    return Section(
        title,
        f"After {_plies(depth)} (half-moves), {counted(row['games'], 'game')} follow "
        f"{counted(row['lines'], 'different line')}. The most played is {numbered(top['san'])}, in {top['share']:.1%} "
        f"of them; if all were equally popular each would have {100 / row['lines']:.3g}%.",
        notes=[
            "A line is the first plies of a game, in the order played: transpositions are different lines. "
            f'"The paper" is {_PAPER}, who studied 1.4 million games of 1998-2007.'
        ],
        plots=[Plot("main_lines", caption, partial(figures.draw_main_lines, top_lines, depth))],
        widget=partial(render_explorer, top_lines, top["san"]),
    )


def _popularity(tree: TreeStatistics, top_lines: pd.DataFrame) -> Section:
    title = "Popularity of lines"
    fitted = tree.depths.dropna(subset="exponent")
    if fitted.empty:
        return Section(title, "The lines' popularities span too narrow a range to fit a power law.")
    rows = fitted[fitted["depth"].isin(_TABULATED_DEPTHS)].to_dict("records")
    table = pd.DataFrame(map(_exponent_row, [*rows, {"depth": "pooled", **tree.pooled_fits}]))
    focus = fitted.loc[(fitted["depth"] - FOCUS_DEPTH).abs().idxmin()]
    return Section(
        title,
        f"{_exponent_by_depth(tree, focus)} {_pooled_exponent(tree)}",
        notes=[
            "P(k) is the share of lines that were played k times, and its exponent says how fast that falls with k. "
            "The binned fit is the paper's: a straight line through bins that double in width, with the slope's "
            "standard error. The likelihood fit is discrete, and starts at the k from which the law fits best; prefer "
            "it for the tail. Neither tests whether a power law is the right shape.",
            "Deep in the tree nearly every game has a line of its own. That surplus at k = 1 steepens the binned fits, "
            "the pooled one included, so the likelihood fit starts above 1 where over 90% of lines have it. Lines of "
            "different depths share games, so the pooled errors are too small.",
        ],
        plots=[
            Plot(
                "popularity",
                "Popularity at the first four depths, with the binned fits and their exponents (the paper's Fig. 1b).",
                partial(figures.draw_popularity, tree),
            ),
            Plot("pooled_popularity", "Popularity of the lines of all depths.", partial(figures.draw_pooled, tree)),
            Plot(
                "exponents",
                f"The exponent ± one standard error, at each depth where it is below {figures.STEEPEST_DRAWN}.",
                partial(figures.draw_exponents, tree),
            ),
        ],
        tables={"Exponents at some depths": table},
        answer=_answer(tree, focus, top_lines),
    )


def _answer(tree: TreeStatistics, row: pd.Series, top_lines: pd.DataFrame) -> Answer:
    top = top_lines[top_lines["depth"] == row["depth"]].iloc[0]
    half = _lines_holding_half(tree.strata[row["depth"]].popularity)
    return Answer(
        "How concentrated are the openings?",
        f"Half of the games follow {half:,} of the {row['lines']:,} lines.",
        f"A line is a game's first {_plies(row['depth'])} (half-moves). The most played, {numbered(top['san'])}, has "
        f"{top['share']:.1%} of the games, against {100 / row['lines']:.2g}% if all were equally popular. A power law "
        f"for popularity has exponent {with_error(row['exponent'], row['exponent_error'])}{_in_paper(row)}.",
    )


def _in_paper(row: pd.Series) -> str:
    published = figures.PAPER_EXPONENTS.get(row["depth"])
    return f"; {_PAPER} found {published:.2f}" if published else ""


def _exponent_row(fits: dict[str, Any]) -> dict[str, Any]:
    return {
        "depth": str(fits["depth"]),
        "binned fit": with_error(fits["exponent"], fits["exponent_error"]),
        "R²": fits["r_squared"],
        "likelihood fit": with_error(fits["mle_exponent"], fits["mle_error"]),
        "from k": fits["k_min"],
    }


def _lines_holding_half(popularity: Tally) -> int:
    """The fewest lines that together have half of the games."""
    games, lines = popularity.values[::-1], popularity.counts[::-1]
    games_so_far = np.cumsum(games * lines)
    last = np.searchsorted(games_so_far, games_so_far[-1] / 2)
    return int(lines[: last + 1].sum() - (games_so_far[last] - games_so_far[-1] / 2) // games[last])


def _exponent_by_depth(tree: TreeStatistics, row: pd.Series) -> str:
    half = _lines_holding_half(tree.strata[row["depth"]].popularity)
    return (
        f"At {_plies(row['depth'])}, {half:,} of the {row['lines']:,} lines take half of the games. A power law for "
        f"the share of lines played k times has exponent {with_error(row['exponent'], row['exponent_error'])} "
        f"(R² = {row['r_squared']:.3f}){_in_paper(row)}."
    )


def _pooled_exponent(tree: TreeStatistics) -> str:
    fits = tree.pooled_fits
    if np.isnan(fits["mle_exponent"]):
        return "Too few lines are repeated for a likelihood fit."
    return (
        f"Over all depths together, the likelihood fit from k = {fits['k_min']:,.0f} gives "
        f"{with_error(fits['mle_exponent'], fits['mle_error'])}, where Zipf's law has 2."
    )


def _branching(tree: TreeStatistics) -> Section:
    row, settled = tree.at(min(FOCUS_DEPTH, tree.deepest)), tree.settled_depth
    finding = f"At {_plies(row['depth'])} a line has {row['branching']:.2f} continuations on average. "
    if settled:
        there = tree.at(settled)
        alone = (there["lines"] - there["repeated_lines"]) / there["games"]
        finding += (
            f"From ply {settled} on that ratio stays at {SETTLED_BRANCHING} or less: by then {alone:.0%} of the games "
            "are on a line that no other game here plays."
        )
    else:
        finding += f"The tree is still spreading near ply {tree.deepest}, the deepest counted."
    columns = {"lines": "distinct lines", "repeated_lines": "played twice or more", "branching": "branching ratio"}
    rows = tree.depths[tree.depths["depth"].isin(_TABULATED_DEPTHS) & (tree.depths["games"] > 0)]
    return Section(
        "Branching",
        finding,
        notes=[
            "The branching ratio is the number of lines one ply deeper, divided by the number at this depth. It drops "
            "below 1 where more games end than part ways. These are exact counts, and they depend on the number of "
            "games: the paper's ratio is about 3.5 at 4 plies, and nears 1 at ply 25."
        ],
        plots=[
            Plot("branching", "Continuations per line (the paper's Fig. 2).", partial(figures.draw_branching, tree)),
            Plot(
                "lines", "Games and lines at each depth (the paper's Fig. 2).", partial(figures.draw_line_counts, tree)
            ),
        ],
        tables={"The tree at some depths": rows[["depth", "games", *columns]].rename(columns=columns)},
    )


def _branch_distribution(tree: TreeStatistics) -> Section:
    title = "Branches per line"
    forking = tree.depths.loc[tree.depths["continuing_variance"] > 0, "depth"].tolist()
    if not forking:
        return Section(title, "Too few lines fork to say how their branches are distributed.", headline=False)
    shown = [depth for depth in (2, 4, 8, 12, 20) if depth in forking] or forking[:1]
    return Section(
        title,
        f"{_branch_laws(tree)} {_regimes(tree)}",
        notes=[
            "Both laws are fitted by maximum likelihood to the lines that go on, and one is preferred when Vuong's "
            "statistic is beyond ±2. On its larger database the paper found an exponential up to ply 19 and a power "
            "law beyond ply 20, though over too short a range to be sure.",
            "The variance over all lines has a floor, set by the games that end at each depth, so the regimes are "
            "fitted to the lines that go on. The division between them is the one that leaves the least squared "
            "error; such a division can always be found, so judge it by the difference between the rates.",
        ],
        plots=[
            Plot(
                "branches",
                "Branches of the lines that go on. An exponential would be straight.",
                partial(figures.draw_branches, tree, shown),
            ),
            Plot("branch_variance", "Variance of branches (the paper's inset).", partial(figures.draw_variance, tree)),
        ],
        headline=False,
    )


def _branch_laws(tree: TreeStatistics) -> str:
    wins = {
        law: _spans(tree.depths.loc[tree.depths["branch_law"] == law, "depth"].tolist())
        for law in ("exponential", "power law")
    }
    verdicts = [f"the {law} fits better at depths {depths}" for law, depths in wins.items() if depths]
    outcome = ", and ".join(verdicts) or "neither fits clearly better at any depth"
    return f"Of an exponential and a power law for the number of branches, {outcome}."


def _spans(depths: list[int]) -> str:
    """Like "2-5, 7"."""
    runs = [[depth for _, depth in run] for _, run in groupby(enumerate(depths), lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _regimes(tree: TreeStatistics) -> str:
    if not tree.regimes:
        return "Too few depths have forks to fit two regimes to the variance."
    early, late = (
        f"{with_error(regime.rate, regime.rate_error)} a ply over depths {regime.first_depth}-{regime.last_depth}"
        for regime in tree.regimes
    )
    return f"The variance of that number decays at a rate of {early}, and {late}."
