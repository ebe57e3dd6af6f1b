"""Appendix A.4: refits with each player's own results in a random order."""

from dataclasses import dataclass
from functools import partial

import dask
import numpy as np
import pandas as pd

from chessdask.analyses.winner_loser import figures
from chessdask.analyses.winner_loser.checks.outcome import Checked, labelled, on_each
from chessdask.analyses.winner_loser.checks.subset import is_outcome, joined
from chessdask.analyses.winner_loser.fits import Fit
from chessdask.analyses.winner_loser.samples import as_block, as_careers
from chessdask.analyses.winner_loser.sessions import Rows, take
from chessdask.analyses.winner_loser.settings import Settings
from chessdask.engine.tasks import run_delayed
from chessdask.models.streaks.history import changes, history
from chessdask.models.winner_loser import Model, Point, estimate, in_memory, player_means
from chessdask.report import Section
from chessdask.report.values import counted

_GAMES = 1000
_REFITS_A_TASK = 25
_GLOBALS = ("mu_beta", "gamma1", "gamma2")


def check_permutation(fits: list[Fit]) -> Checked:
    """Set each busy player's effect, and the global parameters, beside their distribution over permutations."""
    done, skipped = on_each(_permutation_table, fits)
    plots, summary = [], []
    for number, fit, table in done:
        players = table[table.parameter == "beta"]
        rows = players.set_index("player").sort_values("observed", ascending=False)
        caption = f"{fit.sample.name}: each player's effect, against the middle 66% and 95% of the permuted ones."
        marks = ("observed", "real order")
        plots.append(figures.interval_plot(f"permutation_{number}", caption, rows, figures.LOG_ODDS, marks))
        overall = table[table.parameter != "beta"].set_index("parameter").p_value.to_dict()
        summary.append(
            {**fit.sample.labels, "players": len(rows), "outside": int(rows.outside.sum()), "p_values": overall}
        )
    players_seen, outside = (sum(each[name] for each in summary) for name in ("players", "outside"))
    finding = (
        f"Of {counted(players_seen, 'player')}, {outside} {'has' if outside == 1 else 'have'} an effect outside the "
        f"middle 95% of {fits[0].sample.settings.permutations:,} permutations; chance alone would give "
        f"{0.05 * players_seen:.1f} on average."
    )
    note = (
        f"The busiest players' last {_GAMES:,} results were shuffled within each player, and the history rebuilt and "
        "refitted each time. Players' estimates are drawn toward their cohort's, so they tend to fall outside "
        "together. Shuffling also removes rating updates and drift, so falling outside does not show a cause."
    )
    table = pd.concat([table for _, _, table in done], ignore_index=True)
    shown = table.loc[table.parameter != "beta", ["pool", "cohort", "parameter", "observed", "low", "high", "p_value"]]
    tables = {"Global parameters": shown}
    section = Section("Check: permuted results", finding, [note, *skipped], plots, tables, headline=False)
    return Checked(section, {"permutation": table}, summary)


@dataclass(frozen=True)
class _Refitter:
    sides: Rows
    model: Model
    settings: Settings

    def __call__(self, score: np.ndarray, start: Point | None) -> tuple[np.ndarray, Point]:
        """Posterior means of `_GLOBALS` and then of each player's beta, had the results been `score`."""
        window, sides = self.settings.history, self.sides | {"score": score}
        sides[f"history_{window}"] = history(as_careers(sides).careers, window, self.settings.paper)
        block = as_block(self.model, window, take(sides, is_outcome(sides)))
        found = estimate(in_memory(block), self.model, start)
        beta = dict(zip(block.players, player_means(block, found.centre)[:, 1], strict=True))
        # A player who is left with no outcome is known through the cohort alone.
        betas = [beta.get(player, found.mean["mu_beta"]) for player in self.players]
        return np.array([*(found.mean.get(name, np.nan) for name in _GLOBALS), *betas]), found.centre

    @property
    def players(self) -> np.ndarray:
        return self.sides["player"][changes(self.sides["player"])]


def _permutation_table(fit: Fit) -> pd.DataFrame:
    settings = fit.sample.settings
    refit = _Refitter(joined(fit.sample.last_games(_GAMES).values(), settings), fit.sample.model, settings)
    observed, _ = refit(refit.sides["score"], None)
    numbers = range(settings.permutations)
    shuffle = dask.delayed(partial(_refit_shuffled, refit), pure=False)
    tasks = [shuffle(numbers[first : first + _REFITS_A_TASK]) for first in numbers[::_REFITS_A_TASK]]
    permuted = np.vstack(run_delayed(tasks, f"Permuting {fit.sample.name}")).T

    rarer_side = np.minimum((permuted <= observed[:, None]).sum(axis=1), (permuted >= observed[:, None]).sum(axis=1))
    table = pd.DataFrame(
        {
            "parameter": [*_GLOBALS, *["beta"] * len(refit.players)],
            "player": [*[None] * len(_GLOBALS), *fit.names.loc[refit.players]],
            "observed": observed,
            **figures.spread(permuted),
            "p_value": np.minimum(1, 2 * (rarer_side + 1) / (settings.permutations + 1)),
        }
    )
    table["outside"] = (table.observed < table.low) | (table.observed > table.high)
    return labelled(table.dropna(subset="observed"), fit.sample.labels)


def _refit_shuffled(refit: _Refitter, numbers: range) -> np.ndarray:
    by_player = np.split(refit.sides["score"], np.flatnonzero(changes(refit.sides["player"]))[1:])
    means, start = [], None
    for number in numbers:
        random = np.random.default_rng([refit.settings.seed, number])
        found, start = refit(np.concatenate([random.permutation(scores) for scores in by_player]), start)
        means.append(found)
    return np.array(means)
