"""Appendix A.3: the same fit with history over the last 1, 5 and 10 games."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from chessdask.analyses.winner_loser import figures
from chessdask.analyses.winner_loser.checks.outcome import Checked, on_each
from chessdask.analyses.winner_loser.fits import Fit, effect_draws, effect_name
from chessdask.analyses.winner_loser.sections import PARAMETER_LABELS
from chessdask.models import winner_loser
from chessdask.report import Plot, Section

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHARED = ("gamma1", "gamma2")


def check_history(fits: list[Fit]) -> Checked:
    """Refit every sample at each length of history. Each fit is spread over all the workers."""
    done, skipped = on_each(_refits, fits)
    table = pd.DataFrame([row for _, _, rows in done for row in rows])
    effects = table[~table.parameter.isin(_SHARED)]
    largest = effects[effects.group == table.group[0]]
    listed = ", ".join(f"{row.mean:+.3f} ± {row.sd:.3f} over {row.history}" for row in largest.itertuples())
    plots = [
        Plot(
            f"history_{name}",
            "Posterior means with 66% and 95% intervals, for history over the last n games.",
            partial(_draw, rows, PARAMETER_LABELS.get(name, figures.LOG_ODDS)),
            figures.size_for(len(rows)),
        )
        for name, rows in table.groupby("parameter", sort=False)
    ]
    note = "Rating updates and drifting skill bias the effect about n times as much, so a trend with n shows no cause."
    finding = f"In {table.group[0]} the effect, with its posterior standard deviation, is {listed} games."
    section = Section("Check: the length of history", finding, [note, *skipped], plots, headline=False)
    summary = effects[["pool", "cohort", "history", "mean", "sd"]].to_dict("records")
    return Checked(section, {"history": table.drop(columns="group")}, summary)


def _refits(fit: Fit) -> list[dict[str, object]]:
    return [row for window in fit.sample.settings.windows for row in _refit(fit, window)]


def _refit(fit: Fit, window: int) -> list[dict[str, object]]:
    sample, settings, posterior = fit.sample, fit.sample.settings, fit.posterior
    blocks = sample.blocks(window)
    if window != settings.history:
        posterior = winner_loser.fit(blocks, sample.model, settings.draws, settings.seed)
    compared = {effect_name(posterior): effect_draws(blocks, posterior)}
    compared |= {name: draws for name, draws in posterior.draws.items() if name in _SHARED}
    labels = {**sample.labels, "group": sample.name, "history": window}
    return [
        {**labels, "parameter": name, **figures.spread(draws), "sd": draws.std(ddof=1)}
        for name, draws in compared.items()
    ]


def _draw(rows: pd.DataFrame, xlabel: str, ax: Axes) -> None:
    by_window = rows.groupby("history")
    for series, (window, some) in enumerate(by_window):
        offset = 0.7 * ((series + 0.5) / len(by_window) - 0.5)
        figures.draw_intervals(some, np.arange(len(some)) + offset, ax, series, f"n = {window}")
    figures.label_rows(rows.group.unique(), xlabel, ax, legend=True)
