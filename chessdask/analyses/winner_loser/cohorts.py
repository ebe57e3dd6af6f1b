"""Cohorts: groups of players who are fitted separately and then compared."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from chessdask.analyses.timelines import TITLES, FocalRule, Players, pool_code
from chessdask.engine.ordering import stable_order
from chessdask.errors import ChessdaskError
from chessdask.models.streaks.history import changes
from chessdask.pgn.schema import SITES, SPEEDS
from chessdask.pgn.time_control import parse_time_control
from chessdask.store.games import Games
from chessdask.store.name_lists import read_players

CohortChoices = str | Iterable[str] | Mapping[str, str | Mapping[str, Any]]

_MOST_COHORTS = 32  # a game's cohorts are the bits of a uint32
_KEYS = ("rating", "title", "speed", "time_control", "player", "exclude_players")


@dataclass(frozen=True)
class Cohort:
    """Whose games count, and which of them. None leaves a condition open."""

    name: str
    rule: FocalRule
    pools: list[int] | None = None
    clocks: list[tuple[int, int]] | None = None  # base and increment in seconds

    def members(self, rows: dict[str, np.ndarray], eligible: np.ndarray, players: Players, fewest: int) -> np.ndarray:
        """The eligible timeline rows that count, by pool, player and time.

        In each pool a member needs `fewest` games, and is placed by their rating at the first. Someone seen only
        against one opponent, like the opponents in an export of one account, cannot be told apart from that opponent.
        """
        chosen = np.flatnonzero(eligible & self._plays(rows))
        if not len(chosen):
            return chosen
        chosen = chosen[stable_order(rows["pool"][chosen])]
        player, opponent = rows["player"][chosen], rows["opponent"][chosen]
        starts = np.flatnonzero(changes(rows["pool"][chosen], player))
        games = np.diff(starts, append=len(chosen))
        varied = np.logical_or.reduceat((opponent != np.repeat(opponent[starts], games)) | (opponent == 0), starts)
        index = np.searchsorted(players.id, player[starts])
        in_pool = Players(*(column[index] for column in players))._replace(rating=rows["rating"][chosen[starts]])
        return chosen[np.repeat(self.rule.admits(in_pool) & varied & (games >= fewest), games)]

    def _plays(self, rows: dict[str, np.ndarray]) -> np.ndarray:
        plays = np.ones(len(rows["pool"]), bool) if self.pools is None else np.isin(rows["pool"], self.pools)
        if self.clocks is not None:
            base, increment = rows["base_seconds"], rows["increment_seconds"]
            plays &= np.logical_or.reduce([(base == clock[0]) & (increment == clock[1]) for clock in self.clocks])
        return plays


def parse_cohorts(games: Games, choices: CohortChoices | None) -> list[Cohort]:
    """The cohorts that a user named, each within the selection of `games`; with none, that selection alone."""
    if not choices:
        name = str(replace(games.selection, since=None, until=None, speed=None))  # the pool's name has the speed
        return [Cohort(name or "all", FocalRule.of(games))]
    if not isinstance(choices, Mapping):
        texts = choices if isinstance(choices, Iterable) and not isinstance(choices, str) else [choices]
        choices = {str(text): text for text in texts}
    if len(choices) > _MOST_COHORTS:
        raise ChessdaskError(f"At most {_MOST_COHORTS} cohorts can be compared at once.")
    return [_cohort(games, str(name), choice) for name, choice in choices.items()]


def _cohort(games: Games, name: str, choice: str | Mapping[str, Any]) -> Cohort:
    options = choice if isinstance(choice, Mapping) else _options(str(choice))
    if unknown := options.keys() - _KEYS:
        raise ChessdaskError(f"A cohort cannot be chosen by {unknown.pop()!r}; use {', '.join(_KEYS)}.")
    narrowed = games.select(**options)
    speeds, controls = narrowed.selection.speed, narrowed.selection.time_control
    if () in (speeds, controls):
        raise ChessdaskError(f"The cohort {name!r} lies outside the selected games.")
    pools = [pool_code(site, speed) for site in (None, *SITES) for speed in speeds] if speeds else None
    clocks = list(map(_clock, controls)) if controls and "time_control" in options else None
    return Cohort(name, FocalRule.of(narrowed), pools, clocks)


def _clock(text: str) -> tuple[int, int]:
    _, base, increment = parse_time_control(text)
    if base is None or increment is None:
        raise ChessdaskError(f"A cohort's time control is in seconds, like 180+2, not {text!r}.")
    return base, increment


def _options(text: str) -> dict[str, Any]:
    """Read "1700-1900", "GM,IM,60+0" or "blitz,@club.txt" as keywords for `Games.select`."""
    options: dict[str, Any] = {}
    for word in map(str.strip, text.split(",")):
        if word.startswith("@"):
            options.setdefault("player", []).extend(read_players(word[1:]))
        elif word.upper() in TITLES:
            options.setdefault("title", []).append(word)
        elif word.lower() in SPEEDS:
            options.setdefault("speed", []).append(word)
        elif re.fullmatch(r"\d+\+\d+", word):
            options.setdefault("time_control", []).append(word)
        elif re.fullmatch(r"\d*-\d*|\d+\+", word) and "rating" not in options:
            options["rating"] = word
        else:
            raise ChessdaskError(
                f"{text!r} is not a cohort. Join with commas one rating band (1700-1900), titles (GM), speeds (blitz), "
                "time controls (60+0) or a file of players (@club.txt)."
            )
    return options
