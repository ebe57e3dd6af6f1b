"""The choices that a user can make about a winner/loser analysis."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields
from numbers import Real
from typing import Any

from chessdask.errors import ChessdaskError
from chessdask.models.winner_loser.posterior import DEFAULT_DRAWS, FEWEST_DRAWS
from chessdask.parameters import check_whole

CHECKS = ("predictive", "history", "permutation", "simulation")
COMPARED_WINDOWS = (1, 5, 10)

_SESSION_GAP = 600.0
_PAPER_SESSION_GAP = 300.0
_CHECK_OPTIONS = {"permutations": "permutation", "simulat": "simulation"}  # by the start of their names
_GRID = ("simulated_effects", "simulated_games")
_SMALLEST = {
    "history": 1,
    "min_games": 1,
    "draws": FEWEST_DRAWS,
    "permutations": 20,
    "simulations": 1,
    "simulated_players": 2,
    "seed": 0,
}


@dataclass(frozen=True)
class Settings:
    """See `winner_loser` for what each means."""

    history: int = 1
    min_games: int = 10
    session_gap: float = _SESSION_GAP
    rematches: bool = True
    paper: bool = False
    max_drift: float = 10.0
    draws: int = DEFAULT_DRAWS
    player_draws: bool = False
    checks: tuple[str, ...] = ()
    permutations: int = 1000
    simulated_effects: Sequence[float] = (-0.5, 0.12, 0.5)
    simulated_games: Sequence[int] = (1000, 5000, 20_000)
    simulated_players: int = 10
    simulations: int = 20
    seed: int = 0

    @classmethod
    def parse(cls, checks: str | Iterable[str] = (), **options: Any) -> "Settings":
        """Settings from keywords, in which None stands for the default."""
        names = [field.name for field in fields(cls)]
        if unknown := options.keys() - names:
            raise ChessdaskError(f"There is no option {unknown.pop()!r}. The options are {', '.join(names)}.")
        asked = {checks} if isinstance(checks, str) else set(checks or ())
        if unknown := asked - {*CHECKS, "all"}:
            raise ChessdaskError(f"There is no check {unknown.pop()!r}. The checks are {', '.join(CHECKS)} and all.")
        given = {name: value for name, value in options.items() if value is not None}
        given |= {name: (given[name],) for name in _GRID if isinstance(given.get(name), Real)}
        given.setdefault("session_gap", _PAPER_SESSION_GAP if given.get("paper") else _SESSION_GAP)
        return cls(checks=tuple(check for check in CHECKS if asked & {check, "all"}), **given)

    def __post_init__(self) -> None:
        for name, smallest in _SMALLEST.items():
            check_whole(name, getattr(self, name), smallest)
        for games in self.simulated_games:
            check_whole("simulated_games", games, 10)
        for name in ("session_gap", "max_drift"):
            if not (isinstance(value := getattr(self, name), Real) and 0 < float(value) < math.inf):
                raise ChessdaskError(f"{name} must be a positive number, not {value!r}.")
        if not len(self.simulated_games) or not len(self.simulated_effects):
            raise ChessdaskError("The simulation needs at least one effect and one number of games.")
        if not all(abs(effect) <= 5 for effect in self.simulated_effects):
            raise ChessdaskError("Simulated effects are log odds, and must lie between -5 and 5.")

    def describe(self) -> dict[str, Any]:
        """The settings that had a part in the result."""
        idle = ["seed", *(start for start, check in _CHECK_OPTIONS.items() if check not in self.checks)]
        return {name: value for name, value in asdict(self).items() if not name.startswith(tuple(idle))}

    @property
    def windows(self) -> list[int]:
        """Every history length that will be fitted."""
        return sorted({self.history, *(COMPARED_WINDOWS if "history" in self.checks else ())})
