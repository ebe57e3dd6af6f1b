"""Appendix A.5: what the fit recovers from cohorts with a known effect. It needs no games, so it can plan a study."""

from dataclasses import dataclass
from functools import partial
from itertools import product

import dask
import numpy as np
import pandas as pd

from chessdask.analyses.winner_loser import figures
from chessdask.analyses.winner_loser.checks.outcome import Checked
from chessdask.analyses.winner_loser.sections import PARAMETER_LABELS
from chessdask.analyses.winner_loser.settings import Settings
from chessdask.engine.tasks import run_delayed
from chessdask.models.streaks.simulation import simulate_cohort
from chessdask.models.winner_loser import Model, fit, in_memory, player_draws
from chessdask.report import Plot, Section
from chessdask.report.values import counted

_DRAWS = 500
_DRAWN_PLAYERS = 20


@dataclass(frozen=True)
class _Trial:
    number: int  # keys the random stream
    effect: float
    games: int
    repeat: int


def check_simulation(settings: Settings) -> Checked:
    """Fit `settings.simulations` cohorts for each effect and number of games a player."""
    effects, sizes = sorted(set(settings.simulated_effects)), sorted(set(settings.simulated_games))
    trials = [_Trial(number, *cell) for number, cell in enumerate(product(effects, sizes, range(settings.simulations)))]
    tasks = [dask.delayed(partial(_run_trial, settings, trial), pure=False)() for trial in trials]
    fitted = pd.concat(run_delayed(tasks, "Simulating cohorts"), ignore_index=True)
    fitted["covered"] = fitted.truth.between(fitted.low, fitted.high)
    fitted["detected"] = (fitted.low > 0) | (fitted.high < 0)
    means = fitted[fitted.parameter == "mu_beta"]
    measures = {"mean": ("mean", "mean"), "sd": ("sd", "mean"), "coverage": ("covered", "mean")}
    power = means.groupby(["mu_beta", "games"], as_index=False).agg(**measures, power=("detected", "mean"))

    smallest = min(effects, key=lambda effect: (effect == 0, abs(effect)))
    detections = ", ".join(f"{row.power:.0%} at {row.games:,}" for row in power[power.mu_beta == smallest].itertuples())
    finding = (
        f"In {counted(len(means), 'simulated cohort')} of {settings.simulated_players:,} players, the 95% interval "
        f"covers the true mean effect {means.covered.mean():.0%} of the time. With an effect of {smallest:g}, the "
        f"share of intervals that exclude zero is {detections} games a player."
    )
    note = (
        "Players' effects spread by 0.1 around the mean. Every game follows another in one session, and skill and "
        "ratings stay put, so real games have less power than this: they must also clear the band of nulls."
    )
    plots = _plots(fitted[fitted.repeat == 0], smallest)
    section = Section("Check: simulated cohorts", finding, [note], plots, {"Coverage and power": power}, headline=False)
    return Checked(section, {"simulation": fitted, "power": power}, power.to_dict("records"))


def _run_trial(settings: Settings, trial: _Trial) -> pd.DataFrame:
    """The posterior of mu_beta beside the truth; for each setting's first cohort, also those of the players' betas."""
    random = np.random.default_rng([settings.seed, trial.number])
    block, betas = simulate_cohort(trial.effect, settings.simulated_players, trial.games, settings.history, random)
    posterior = fit(in_memory(block), Model(paper=settings.paper), _DRAWS, settings.seed)
    draws = posterior.draws["mu_beta"][None]
    if trial.repeat == 0:
        draws = np.vstack([draws, player_draws(block, posterior)[1, :_DRAWN_PLAYERS]])
    return pd.DataFrame(
        {
            **{"mu_beta": trial.effect, "games": trial.games, "repeat": trial.repeat},
            "parameter": ["mu_beta", *(f"player {number}" for number in range(1, len(draws)))],
            "truth": [trial.effect, *betas[: len(draws) - 1]],
            **figures.spread(draws),
            "sd": draws.std(axis=1, ddof=1),
        }
    )


def _plots(first: pd.DataFrame, effect: float) -> list[Plot]:
    marks = ("truth", "true value")
    means = first[first.parameter == "mu_beta"]
    means = means.set_axis([f"{row.mu_beta:g}; {row.games:,} games" for row in means.itertuples()])
    caption = "One cohort for each true effect and number of games a player: means with 66% and 95% intervals."
    plots = [figures.interval_plot("simulation", caption, means, PARAMETER_LABELS["mu_beta"], marks)]
    for games, rows in first[(first.parameter != "mu_beta") & (first.mu_beta == effect)].groupby("games"):
        caption = f"Players' own effects, with a mean of {effect:g} and {games:,} games each."
        rows = rows.set_index("parameter")
        plots.append(figures.interval_plot(f"simulation_players_{games}", caption, rows, figures.LOG_ODDS, marks))
    return plots
