"""Whether players are bursty, as the top of the page says it."""

import math
from typing import Any

from chessdask.analyses.bursts.line_sections import CHANCE, SCALE, SLIGHT
from chessdask.analyses.bursts.settings import Settings
from chessdask.report import Answer
from chessdask.report.values import numbered, with_error
from chessdask.stats.gaps import MIN_EVENTS

Player = dict[Any, Any]  # a row of the table of players


def about_everyone(tested: dict[str, Any], settings: Settings) -> Answer:
    """`tested` sums up the players who have enough games on a line."""
    question = "Do players choose their openings in bursts?"
    if not tested["players"]:
        return Answer(question, "These games cannot tell.", f"No player has {MIN_EVENTS} games on one line.")
    return Answer(
        question,
        f"Bursts are found in {tested['bursty']:,} of {tested['players']:,} tested ({tested['bursty_share']:.0%}).",
        f"The test asks whether a favourite line comes in spells that the player's calendar does not explain, and "
        f"allows {100 * settings.fdr:g}% false discoveries. {SCALE}, the median player scores "
        f"{tested['median_finite_burstiness']:z.2f}, against {tested['median_null_finite_burstiness']:z.2f} with their "
        "openings in random order.",
    )


def about_one(player: Player, settings: Settings) -> Answer:
    """A player can be bursty in when they play, and in what they play."""
    (in_time, time_evidence), (in_choice, choice_evidence) = _in_time(player), _in_choice(player, settings.clock)
    scores = "; ".join(filter(None, (time_evidence, choice_evidence)))
    too_few = "" if choice_evidence else f"No line has the {MIN_EVENTS} games that its test needs."
    return Answer(
        f"Is {player['player']} bursty?",
        f"In when they play, {in_time}; in their choice of opening, {in_choice}.",
        f"{SCALE}, {scores}. {too_few}".strip() if scores else too_few,
        player["player"],
    )


def _in_time(player: Player) -> tuple[str, str]:
    if math.isnan(score := player["real_finite_burstiness"]):
        return "these games cannot tell", ""
    chance = 0.5 / math.sqrt(player["real_events"])  # the standard deviation of B for a Poisson process
    evidence = f"their start times score {score:z.2f}, against {with_error(0, chance)} for random times"
    return _verdict(score > CHANCE * chance, score), evidence


def _in_choice(player: Player, clock: str) -> tuple[str, str]:
    if player["events"] < MIN_EVENTS:
        return "these games cannot tell", ""
    evidence = (
        f"their {player['events']:,} games on {numbered(player['moves'])} score "
        f"{player[f'{clock}_finite_burstiness']:z.2f}, against {player[f'{clock}_null_finite_burstiness']:z.2f} ± "
        f"{player[f'{clock}_null_sd']:.2f} with their openings in random order ({p_text(player, clock)})"
    )
    return _verdict(player[f"{clock}_bursty"], player[f"{clock}_excess"]), evidence


def p_text(player: Player, clock: str) -> str:
    return f"p {'≤' if player[f'{clock}_p_is_bound'] else '='} {player[f'{clock}_p_value']:.2g}"


def _verdict(is_bursty: bool, excess: float) -> str:
    if not is_bursty:
        return "not clearly"
    return "slightly" if excess < SLIGHT else "yes"
