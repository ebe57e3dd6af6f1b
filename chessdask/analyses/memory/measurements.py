"""Everything that the memory analysis measured, as tables and a summary."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from chessdask.analyses.memory.heaps import Heaps
from chessdask.analyses.memory.own_memory import OwnMemory
from chessdask.analyses.nulls import NULLS
from chessdask.stats.assignments import RULES, Assignments
from chessdask.stats.dfa import LONG_RANGE, Fluctuations, Windows


@dataclass(frozen=True)
class Measurements:
    """`sequences` holds the DFA of the `games` as played, and of each null."""

    depth: int
    order: int
    rules: Assignments
    sequences: dict[str, Windows]
    chance_error: float
    own_memory: OwnMemory
    by_depth: pd.DataFrame
    by_rating: pd.DataFrame
    heaps: Heaps

    @cached_property
    def played(self) -> Fluctuations:
        return self.sequences["games"].fluctuations(self.order)

    @cached_property
    def hurst(self) -> pd.DataFrame:
        """By sequence and rule: H and its deviation over assignments, H at short and long range and at each order."""
        rows = []
        for name, windows in self.sequences.items():
            whole = windows.fluctuations(self.order)
            variants = {f"hurst_order_{order}": windows.fluctuations(order) for order in (1, 2)}
            if whole.reaches_long_range:
                variants |= {"hurst_short": whole.between(largest=LONG_RANGE), "hurst_long": whole.between(LONG_RANGE)}
            for rule, (hurst, sd) in self.rules.hurst(whole).items():
                others = {column: self.rules.hurst(variant)[rule].mean for column, variant in variants.items()}
                rows.append({"sequence": name, "rule": rule, "hurst": hurst, "sd": sd, **others})
        columns = ["sequence", "rule", "hurst", "sd", "hurst_short", "hurst_long", "hurst_order_1", "hurst_order_2"]
        return pd.DataFrame(rows, columns=columns)

    @cached_property
    def fluctuation(self) -> pd.DataFrame:
        """By sequence, rule and scale: F and the local slope. Over assignments, F is a geometric mean."""
        frames = []
        for name, windows in self.sequences.items():
            for rule in RULES:
                series = windows.fluctuations(self.order).of(self.rules.columns(rule)).typical()
                columns = {
                    "scale": series.scales,
                    "fluctuation": series.fluctuation,
                    "local_slope": series.local_slopes,
                }
                frames.append(pd.DataFrame({"sequence": name, "rule": rule, **columns}))
        return pd.concat(frames, ignore_index=True)

    @cached_property
    def by_length(self) -> pd.DataFrame:
        """By sequence and rule, H of the first so many games."""
        frames = {name: self.rules.hurst_by_length(windows, self.order) for name, windows in self.sequences.items()}
        return pd.concat(frames, names=["sequence", None]).reset_index("sequence").reset_index(drop=True)

    def of(self, sequence: str, column: str = "hurst") -> dict[str, float]:
        """A column of `hurst` for each rule."""
        rows = self.hurst[self.hurst.sequence == sequence]
        return dict(zip(rows.rule, rows[column], strict=True))

    def over_turnover(self) -> dict[str, float]:
        """For each rule, H less what it is when each White player's openings are permuted."""
        return {rule: hurst - self.of("within_player")[rule] for rule, hurst in self.of("games").items()}

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            "hurst": self.hurst,
            "fluctuation": self.fluctuation,
            "hurst_by_length": self.by_length,
            "hurst_by_depth": self.by_depth,
            "hurst_by_rating": self.by_rating,
            "heaps": self.heaps.table,
        }

    def summary(self) -> dict[str, Any]:
        test = self.own_memory
        return {
            "games": self.played.length,
            "lines": self.heaps.table.lines.iloc[-1],
            "hurst": self.of("games"),
            "hurst_sd": self.of("games", "sd"),
            "hurst_short": self.of("games", "hurst_short"),
            "hurst_long": self.of("games", "hurst_long"),
            "chance_error": self.chance_error,
            "fitted_range": self.played.fitted_range,
            "nulls": {null: self.of(null) for null in NULLS},
            "over_turnover": self.over_turnover(),
            "own_memory": {"found": test.found, "plies": test.plies, "games": test.games}
            | (test.verdict._asdict() if test.verdict else {}),
            "heaps": self.heaps.summary,
        }
