"""The memory analysis in words."""

from functools import partial

import pandas as pd

from chessdask.analyses.memory import depths, figures, ratings
from chessdask.analyses.memory.measurements import Measurements
from chessdask.analyses.memory.own_memory import FEWEST_DEPARTURES, SIGNIFICANCE, OwnMemory
from chessdask.analyses.nulls import NULLS
from chessdask.report import Answer, Plot, Section
from chessdask.report.values import counted
from chessdask.stats.assignments import RULES
from chessdask.stats.departures import SIGN_FLIPS
from chessdask.stats.dfa import LONG_RANGE

_RULE_NAMES = {"par": "popularity rule (PAR)", "gar": "Gaussian rule (GAR)"}


def sections(measured: Measurements) -> list[Section]:
    """The decision first, then the measurements behind it."""
    return [
        _turnover(measured),
        _hurst(measured),
        _length(measured),
        _depth_and_rating(measured),
        _heaps(measured),
    ]


def _leading_rule(measured: Measurements) -> str:
    """The paper's rule, unless it makes a constant series because all lines are equally popular."""
    return "gar" if pd.isna(measured.of("games")["par"]) else "par"


def _turnover(measured: Measurements) -> Section:
    rule = _leading_rule(measured)
    played, permuted = measured.of("games")[rule], measured.of("within_player")[rule]
    amount = (
        f"H is {played:.3f} as played and {permuted:.3f} with {NULLS['within_player']}, "
        f"which leaves {played - permuted:+.3f} ± {2**0.5 * measured.chance_error:.3f} over the turnover of White's "
        f"players ({rule.upper()}); that is a rougher measure, which does not allow for Black's."
    )
    return Section(
        "Memory, or turnover of players?",
        finding=f"{_decision(measured.own_memory)} {amount}",
        notes=[
            "H is the Hurst exponent: 0.5 for games in random order, and higher when games far apart in the sequence "
            "resemble each other. To measure it, each game becomes a number: its line's popularity (PAR), or a "
            "Gaussian (GAR) or uniform (UAR) random value for its line.",
            "Players come and go, each with favourite openings, and that alone raises H above 0.5. Permuting each "
            "White player's own openings keeps who had White and when, and removes everything else.",
            "That null does not keep who had Black, so the decision rests on a test that allows for both sides. Each "
            f"move of the first {counted(measured.own_memory.plies, 'ply', 'plies')} is compared with that player's "
            "earlier moves in the same position. If repertoires are fixed, those departures are white noise, whoever "
            f"plays when. Their H is set against {SIGN_FLIPS} copies with random signs, at the {SIGNIFICANCE:.0%} "
            "level. Fashions, and players who change their own repertoires, both count as memory. Weak memory can take "
            "tens of thousands of games to detect, and preparation for particular opponents can pass for it.",
        ],
        tables={"H of the games and of three nulls": _nulls_table(measured)},
        answer=_answer(measured, rule),
    )


def _answer(measured: Measurements, rule: str) -> Answer:
    question, test = "Do openings have long-range memory?", measured.own_memory
    overall = (
        f"On a scale where 0.5 is no memory (the Hurst exponent), the sequence of openings scores "
        f"{measured.of('games')[rule]:.2f}, against {measured.of('shuffled')[rule]:.2f} ± "
        f"{max(measured.chance_error, 0.01):.2f} when shuffled."
    )
    if test.verdict is None:
        reason = "Too few known players vary their openings to rule out players coming and going as the cause."
        return Answer(question, "These games cannot tell.", f"{overall} {reason}")
    hurst, null_hurst, null_sd, p_value = test.verdict
    return Answer(
        question,
        f"{'Yes,' if test.found else 'None is found'} beyond what comes of players arriving and leaving.",
        f"{overall} Players' departures from their own habits score {hurst:.3f}, against {null_hurst:.3f} ± "
        f"{null_sd:.3f} by chance ({_p_text(p_value)}, where below {SIGNIFICANCE:g} counts).",
    )


def _p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def _decision(test: OwnMemory) -> str:
    if test.verdict is None:
        return (
            "These games cannot tell memory from turnover of players: that takes "
            f"{FEWEST_DEPARTURES} in which a known player varies from their earlier games, and there are {test.games}."
        )
    hurst, null_hurst, null_sd, p_value = test.verdict
    claim = (
        "The openings have memory of their own, beyond turnover of players"
        if test.found
        else f"At the {SIGNIFICANCE:.0%} level, the openings show no memory beyond what turnover of players explains"
    )
    return (
        f"{claim}: players' departures from their own repertoires have H = {hurst:.3f}, "
        f"against {null_hurst:.3f} ± {null_sd:.3f} without memory ({_p_text(p_value)})."
    )


def _nulls_table(measured: Measurements) -> pd.DataFrame:
    names = {"games": "as played", **NULLS}
    rows = [{"order of the games": label, **measured.of(sequence)} for sequence, label in names.items()]
    return pd.DataFrame(rows).rename(columns={rule: f"H ({rule.upper()})" for rule in RULES})


def _hurst(measured: Measurements) -> Section:
    hurst, sd, rule = measured.of("games"), measured.of("games", "sd"), _leading_rule(measured)
    by_popularity = f"{hurst['par']:.3f} by popularity, " if rule == "par" else ""
    smallest, largest = measured.played.fitted_range
    curves = measured.fluctuation[measured.fluctuation.rule == rule]
    return Section(
        "The Hurst exponent",
        finding=(
            f"Over windows of {smallest} to {largest:,} games, lines of {counted(measured.depth, 'ply', 'plies')} have "
            f"a Hurst exponent H of {by_popularity}{hurst['gar']:.3f} ± {sd['gar']:.3f} by Gaussian values and "
            f"{hurst['uar']:.3f} ± {sd['uar']:.3f} by uniform ones. With all games shuffled it is "
            f"{measured.of('shuffled')[rule]:.3f} ± {measured.chance_error:.3f}; 0.5 means no memory."
        ),
        notes=[
            f"± is the standard deviation over {measured.rules.count} assignments of random values, or among series of "
            f"white noise. H is from detrended fluctuation analysis (DFA) of order {measured.order}.",
            "Where the local slope is not level, F is no power law and H depends on the range of windows. An H that is "
            "much lower at order 2 than at order 1 points to a slow trend. Games with no time of day are already in "
            "random order within their day, so shuffling the days changes little for them.",
        ],
        plots=[
            Plot(
                "fluctuation",
                f"Fluctuation against window length, by the {_RULE_NAMES[rule]}.",
                partial(figures.draw_fluctuation, curves),
            ),
            Plot(
                "local_slopes",
                "The slope of those curves around each window length; the dotted line is no memory.",
                partial(figures.draw_local_slopes, curves),
            ),
        ],
        tables={"H of the games by range and order": _ranges_table(measured)},
    )


def _ranges_table(measured: Measurements) -> pd.DataFrame:
    headings = {
        "rule": "rule",
        "hurst": "all windows",
        "hurst_short": f"up to {LONG_RANGE:,}",
        "hurst_long": f"from {LONG_RANGE:,}",
        "hurst_order_1": "order 1",
        "hurst_order_2": "order 2",
    }
    played = measured.hurst[measured.hurst.sequence == "games"]
    return (
        played.assign(rule=played.rule.str.upper())[list(headings)].dropna(axis=1, how="all").rename(columns=headings)
    )


def _length(measured: Measurements) -> Section:
    table, title = measured.by_length, "H against the length of the series"
    played = table[(table.sequence == "games") & (table.rule == "gar")].dropna()
    if len(played) < 2:
        return Section(title, "There are too few games to compare lengths.", headline=False)
    first, last = played.iloc[0], played.iloc[-1]
    caption = "H as the series grows. The band is one standard deviation over assignments."
    plot = Plot("hurst_by_length", caption, partial(figures.draw_by_length, table))
    return Section(
        title,
        finding=(
            f"By the Gaussian rule, H is {first.hurst:.3f} ± {first.sd:.3f} for the first {first.length:,} games, and "
            f"{last.hurst:.3f} ± {last.sd:.3f} for all {last.length:,}."
        ),
        notes=[
            "Each length is the series' beginning, with windows up to a tenth of it, as in Fig. 4 of Schaigorodsky et "
            "al. (2016). Compare H between datasets only at equal lengths."
        ],
        plots=[plot] if last.length >= 10 * first.length else [],  # a shorter range shows no trend
        headline=False,
    )


def _depth_and_rating(measured: Measurements) -> Section:
    by_depth, by_rating = measured.by_depth.dropna(), measured.by_rating[measured.by_rating.rule == "gar"]
    highest, lowest = by_depth.loc[by_depth.hurst.idxmax()], by_depth.loc[by_depth.hurst.idxmin()]
    plots = [Plot("hurst_by_depth", "H against the depth of the lines.", partial(figures.draw_by_depth, by_depth))]
    if len(by_rating):
        caption = "H of the games in each band of rating."
        plots.append(Plot("hurst_by_rating", caption, partial(figures.draw_by_rating, by_rating)))
    return Section(
        "H by depth and by rating",
        finding=(
            f"By the uniform rule, H runs from {lowest.hurst:.3f} ± {lowest.sd:.3f} at depth {lowest.depth} to "
            f"{highest.hurst:.3f} ± {highest.sd:.3f} at depth {highest.depth}. {_rating_finding(by_rating)}"
        ),
        notes=[
            f"Bars are one standard deviation over assignments. Depths use {depths.ASSIGNMENTS} of their own, and "
            "include the effect of turnover. The bands hold about as many games each, because H depends on a series' "
            "length; games without both ratings are in none."
        ],
        plots=plots,
        headline=False,
    )


def _rating_finding(by_rating: pd.DataFrame) -> str:
    if by_rating.empty:
        return f"Comparing strengths takes two bands of {ratings.FEWEST_GAMES:,} rated games, which these do not fill."
    played, permuted = (by_rating[by_rating.sequence == sequence] for sequence in ("games", "within_player"))
    own, null = (", ".join(f"{hurst:.3f}" for hurst in bands.hurst) for bands in (played, permuted))
    return (
        f"In {len(played)} bands of rating from {played.rating_from.min()} to {played.rating_below.max() - 1}, weakest "
        f"first, the Gaussian rule gives {own} (each about ± {played.sd.mean():.3f}), against {null} with "
        f"{NULLS['within_player']}."
    )


def _heaps(measured: Measurements) -> Section:
    law, table = measured.heaps.summary, measured.heaps.table
    return Section(
        "New lines",
        finding=(
            f"The number of distinct lines grows as games to the power {law['exponent']:.2f} (Heaps' law; "
            f"{law['shuffled_exponent']:.2f} if shuffled), and reaches {table.lines.iloc[-1]:,}. A new line comes in "
            f"{law['innovation_rate']:.2%} of all games, and in {law['final_innovation_rate']:.2%} of the last "
            f"{table.games.iloc[-1] - table.games.iloc[-2]:,}."
        ),
        notes=[
            "An exponent below 1 means that innovation slows, whereas the growth models hold its rate constant. The "
            f"curve need not be straight: over the last tenfold growth, the exponent is {law['final_exponent']:.2f}."
        ],
        plots=[Plot("heaps", "Distinct lines as the games go by.", partial(figures.draw_heaps, measured.heaps))],
        headline=False,
    )
