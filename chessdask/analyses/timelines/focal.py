"""The players of a bucket of timelines, and which of them an analysis is about."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chessdask.errors import ChessdaskError
from chessdask.store.games import Games

TITLES = ("GM", "IM", "FM", "CM", "NM", "LM", "WGM", "WIM", "WFM", "WCM", "WNM", "AGM", "AIM", "AFM", "ACM", "BOT")
BOT = TITLES.index("BOT")


class Players(NamedTuple):
    """One entry for each player of a bucket. Player i has the rows from `starts[i]` to `starts[i + 1]`."""

    id: np.ndarray  # uint64, ascending
    starts: np.ndarray  # int64, one longer than the rest
    focal: np.ndarray  # chosen by the selection of the games
    active: np.ndarray  # has a game in the window
    rating: np.ndarray  # int16, at the first game in the window that records one; else 0
    title: np.ndarray  # int8 into TITLES, likewise; else -1
    bot: np.ndarray  # titled BOT in any game


@dataclass(frozen=True)
class FocalRule:
    """The part of a selection that chooses players. Several rules can be applied to one set of timelines."""

    rating: tuple[float, float] | None
    titles: list[int] | None
    only: np.ndarray | None
    excluded: np.ndarray

    @classmethod
    def of(cls, games: Games) -> "FocalRule":
        """The rule that the selection of `games` states."""
        selection = games.selection
        return cls(
            rating=selection.rating,
            titles=[_title_code(title) for title in selection.title] if selection.title else None,
            only=games.player_ids(selection.player) if selection.player else None,
            excluded=games.player_ids(selection.exclude_players or ()),
        )

    def admits(self, players: Players) -> np.ndarray:
        """Whether each player is focal. Bots never are, nor players with no game in the window."""
        focal = players.active & ~players.bot & ~np.isin(players.id, self.excluded)
        if self.rating is not None:
            focal &= (players.rating > 0) & (players.rating >= self.rating[0]) & (players.rating <= self.rating[1])
        if self.titles is not None:
            focal &= np.isin(players.title, self.titles)
        if self.only is not None:
            focal &= np.isin(players.id, self.only)
        return focal


def first_values(values: np.ndarray, eligible: np.ndarray, starts: np.ndarray, missing: int) -> np.ndarray:
    """Each player's value at their first eligible row, or `missing` if they have none."""
    if eligible.all():
        return values[starts[:-1]]
    rows = np.append(np.flatnonzero(eligible), len(values))
    first = rows[np.searchsorted(rows, starts[:-1])]
    return np.where(first < starts[1:], values.take(first, mode="clip"), values.dtype.type(missing))


def _title_code(title: str) -> int:
    if title.upper() not in TITLES:
        raise ChessdaskError(f"Players cannot be chosen by the title {title!r}. Use one of {', '.join(TITLES[:BOT])}.")
    return TITLES.index(title.upper())
