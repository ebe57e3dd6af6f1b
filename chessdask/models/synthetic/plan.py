"""What to generate: how many games and players, and which effects to plant."""

import math
import zlib
from dataclasses import dataclass

import numpy as np

from chessdask.errors import ChessdaskError
from chessdask.hashing import salted
from chessdask.parameters import check_seed, check_whole

BATCH_GAMES = 200_000
MIN_PLAYERS = 20
_GAMES_PER_PLAYER = 250  # each game has two players, so the average one plays 500
_MAX_ACTIVE_PLAYERS = 100_000  # bounds a batch's memory


@dataclass(frozen=True)
class Effects:
    """The planted effects. Each is switched off by 0.

    memory:        the share of openings in the common stream that copy an earlier game's.
    tau_c:         a copy is of the game x places back with weight 1 / (tau_c + x), as in Cattuto's model.
    repertoire:    the share of games in which a player follows a fixed repertoire rather than the stream.
    bursty_share:  the share of players who have spells of a pet line. Spells are a kind of memory too.
    winner_effect: how much higher the log-odds of winning are after a win than after a loss, within a session.
    """

    memory: float = 0.95
    tau_c: float = 20.0
    repertoire: float = 0.15
    bursty_share: float = 0.2
    winner_effect: float = 0.3

    def __post_init__(self) -> None:
        for name in ("memory", "repertoire", "bursty_share"):
            if not 0 <= (share := getattr(self, name)) <= 1:
                raise ChessdaskError(f"{name} is a share, from 0 to 1; got {share}.")
        if not 0 <= self.tau_c < math.inf:
            raise ChessdaskError(f"tau_c must be finite, and 0 or more; got {self.tau_c}.")
        if not math.isfinite(self.winner_effect):
            raise ChessdaskError(f"winner_effect must be finite; got {self.winner_effect}.")


@dataclass(frozen=True)
class Plan:
    """Games are numbered in time order. Players are numbered in the order in which they join, and later leave."""

    games: int
    players: int
    seed: int
    effects: Effects

    def __post_init__(self) -> None:
        check_whole("games", self.games, 1)
        check_whole("players", self.players, MIN_PLAYERS)
        check_seed(self.seed)
        if self.players > max(2 * self.games, default_players(self.games)):
            raise ChessdaskError(f"{self.games:,} games cannot seat {self.players:,} players.")

    @property
    def active_players(self) -> int:
        """How many players have joined and not yet left, at any time."""
        return min(self.players // 2, _MAX_ACTIVE_PLAYERS)

    def first_active(self, games: np.ndarray) -> np.ndarray:
        """The lowest-numbered player who has not left by the time of each of these games."""
        return (games * ((self.players - self.active_players + 1) / self.games)).astype(np.int64)

    def batches(self) -> list["Batch"]:
        return [Batch(self, number) for number in range(math.ceil(self.games / BATCH_GAMES))]

    def bits(self, purpose: str, numbers: np.ndarray) -> np.ndarray:
        """64 random bits for each game's or player's number, the same in every batch."""
        return salted(salted(numbers, self.seed), zlib.crc32(purpose.encode()))

    def uniform(self, purpose: str, numbers: np.ndarray) -> np.ndarray:
        """`bits` as numbers in [0, 1)."""
        return (self.bits(purpose, numbers) >> np.uint64(11)) * 2.0**-53


@dataclass(frozen=True)
class Batch:
    """The consecutive games that one task makes."""

    plan: Plan
    number: int

    @property
    def games(self) -> np.ndarray:
        first = self.number * BATCH_GAMES
        return np.arange(first, min(first + BATCH_GAMES, self.plan.games))

    def seed(self, purpose: str) -> tuple[int, int, int]:
        return self.plan.seed, self.number, zlib.crc32(purpose.encode())

    def random(self, purpose: str) -> np.random.Generator:
        """A stream of its own for each purpose, so that switching one effect off changes nothing else."""
        return np.random.default_rng(self.seed(purpose))


def default_players(games: int) -> int:
    return max(100, games // _GAMES_PER_PLAYER)
