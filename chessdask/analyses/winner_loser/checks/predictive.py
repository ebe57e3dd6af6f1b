"""Appendix A.2: held-out games played again from the posterior, and the Glicko-2 ratings that follow."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import dask
import numpy as np
import pandas as pd

from chessdask.analyses.winner_loser import figures
from chessdask.analyses.winner_loser.checks.outcome import Checked, labelled, on_each
from chessdask.analyses.winner_loser.checks.subset import is_outcome, joined
from chessdask.analyses.winner_loser.fits import Fit
from chessdask.analyses.winner_loser.samples import as_block, as_careers, covariate
from chessdask.analyses.winner_loser.sessions import Rows, take
from chessdask.analyses.winner_loser.settings import Settings
from chessdask.engine.tasks import run_delayed
from chessdask.errors import NotEnoughDataError
from chessdask.models import winner_loser
from chessdask.models.streaks.rating_paths import rating_paths
from chessdask.report import Plot, Section, style
from chessdask.report.values import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HELD_OUT = 1000  # games, or half of a shorter career; as many before them are fitted
_FEWEST_GAMES = 40
_PATHS = 500
_DRAWN_PLAYERS = 2


def check_predictive(fits: list[Fit]) -> Checked:
    """How often the busiest players' real ratings lie within the 95% band of their predicted ones."""
    paths, plots, summary = [], [], []
    done, skipped = on_each(_predicted_paths, fits)
    for number, fit, players in done:
        for rank, rows in enumerate(players[:_DRAWN_PLAYERS], 1):
            caption = f"{rows.player.iloc[0]} in {fit.sample.name}: the real rating, and {_PATHS} predicted ones."
            plots.append(Plot(f"predictive_{number}_{rank}", caption, partial(_draw, rows)))
        paths.append(labelled(pd.concat(players), fit.sample.labels))
        summary.append({**fit.sample.labels, "players": len(players), "coverage": paths[-1].covered.mean()})
    table, coverage = pd.concat(paths, ignore_index=True), pd.DataFrame(summary)
    finding = (
        f"Over {counted(len(table), 'held-out game')} of {counted(coverage.players.sum(), 'player')}, the real rating "
        f"lies within the predicted 95% band {table.covered.mean():.0%} of the time."
    )
    note = (
        f"The model was fitted to up to {_HELD_OUT:,} earlier games of each player. The games after them were then "
        "played again against the recorded opponents, with simulated results feeding the history and the rating. One "
        "player's ratings move slowly, so coverage is a rough figure; it falls where skill drifts."
    )
    tables = {"Coverage": coverage}
    section = Section("Check: predicted ratings", finding, [note, *skipped], plots, tables, headline=False)
    return Checked(section, {"predictive": table}, summary)


@dataclass(frozen=True)
class _Forecast:
    """One player's games, of which those from row `first` are held out, and draws of every coefficient."""

    name: str
    sides: Rows
    first: int
    draws: dict[str, np.ndarray]
    settings: Settings


def _predicted_paths(fit: Fit) -> list[pd.DataFrame]:
    settings, model = fit.sample.settings, fit.sample.model
    rated = {player: take(sides, sides["rated"]) for player, sides in fit.sample.last_games(2 * _HELD_OUT).items()}
    lengths = {player: len(sides["rated"]) for player, sides in rated.items()}
    firsts = {player: length // 2 for player, length in lengths.items() if length >= _FEWEST_GAMES}
    if not firsts:
        raise NotEnoughDataError(f"No player has {_FEWEST_GAMES} rated games.")
    training = joined((take(rated[player], slice(first)) for player, first in firsts.items()), settings)
    block = as_block(model, settings.history, take(training, is_outcome(training)))
    posterior = winner_loser.fit(winner_loser.in_memory(block), model, _PATHS, settings.seed)
    tasks = []
    for player, alpha, beta in zip(block.players, *winner_loser.player_draws(block, posterior), strict=True):
        draws = posterior.draws | {"alpha": alpha, "beta": beta}
        forecast = _Forecast(fit.names[player], rated[player], firsts[player], draws, settings)
        tasks.append(dask.delayed(partial(_predict, forecast), pure=False)())
    return run_delayed(tasks, f"Predicting ratings in {fit.sample.name}")


def _predict(forecast: _Forecast) -> pd.DataFrame:
    draws, window = forecast.draws, forecast.settings.history
    held_out = take(forecast.sides, slice(forecast.first, None))
    known = [name for name in ("gamma1", "gamma_opponent") if name in draws]
    rest = np.outer(draws["alpha"], np.ones(len(held_out["score"])))
    rest += sum(np.outer(draws[name], covariate(name, window, held_out)) for name in known)
    slopes = np.column_stack([draws.get(name, np.zeros(_PATHS)) for name in ("beta", "gamma_rematch", "gamma2")])
    random = np.random.default_rng([forecast.settings.seed, int(held_out["player"][0])])
    paths = rating_paths(as_careers(forecast.sides), forecast.first, window, slopes, rest, random)
    rows = pd.DataFrame({"player": forecast.name, "rating": held_out["rating"], **figures.spread(paths.T)})
    # Paths start from the real rating, so the first says nothing. Recorded ratings are rounded.
    rows = rows.rename_axis("game").iloc[1:].reset_index()
    return rows.assign(covered=rows.rating.between(rows.low.round(), rows.high.round()))


def _draw(rows: pd.DataFrame, ax: Axes) -> None:
    ax.fill_between(rows.game, rows.low, rows.high, label="95% of predictions", **style.band("null"))
    ax.plot(rows.game, rows["mean"], label="mean prediction", **style.line("fit", linewidth=0.8))
    ax.plot(rows.game, rows.rating, label="real", **style.line("data", linewidth=0.8))
    ax.set(xlabel="held-out game", ylabel="rating")
