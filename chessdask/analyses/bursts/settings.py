"""The choices that a user can make, checked before any work starts."""

from dataclasses import dataclass
from numbers import Real

from chessdask.errors import ChessdaskError
from chessdask.parameters import check_whole
from chessdask.store.line_ids import check_depth


@dataclass(frozen=True)
class Settings:
    """See `bursts` for their meanings."""

    depth: int
    min_games: int
    step: int | None
    fdr: float
    paper: bool
    seed: int

    def __post_init__(self) -> None:
        check_depth(self.depth)
        check_whole("min_games", self.min_games, 1)
        if self.step is not None:
            check_whole("step", self.step, 1)
        if not isinstance(self.fdr, Real) or not 0.0 < float(self.fdr) < 1.0:
            raise ChessdaskError(f"The false discovery rate must lie between 0 and 1, like 0.05, not {self.fdr!r}.")

    @property
    def clock(self) -> str:
        """The clock on which players are ranked. On the database's, breaks from playing mask the choice of line."""
        return "database" if self.paper else "own"
