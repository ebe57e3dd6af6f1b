"""Fitting one sample: the posterior, every player's effects, and the evidence."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from chessdask.analyses.winner_loser.evidence import Effect, Evidence, weigh_evidence
from chessdask.analyses.winner_loser.fitting import PlayerTables, diagnostics
from chessdask.analyses.winner_loser.samples import Piece, Sample, load_block
from chessdask.columns import numbers
from chessdask.engine.tasks import run
from chessdask.locations import Location
from chessdask.models.winner_loser import Blocks, Posterior, fit, player_draws, win_change


@dataclass(frozen=True)
class Fit:
    """`busiest` holds the rows of the players' table for the sample's busiest players, indexed by id."""

    sample: Sample
    posterior: Posterior
    busiest: pd.DataFrame
    players_clear_of_zero: int
    evidence: Evidence

    @property
    def names(self) -> pd.Series:
        return self.busiest.player

    @property
    def summary(self) -> dict[str, Any]:
        evidence, effect = self.evidence, self.evidence.effect
        return {
            **self.sample.labels,
            **diagnostics(self.posterior),
            "rematch_share": self.sample.counts["rematches"] / self.sample.counts["games"],
            "effect_of": effect_name(self.posterior),
            "effect": effect.mean,
            "effect_sd": effect.sd,
            "interval": [effect.low, effect.high],
            "win_change": win_change(effect.mean),
            "null_band": [evidence.band.low, evidence.band.high],
            "plausible_drift": evidence.band.drift,
            "opponent_tracking": self.sample.tracking,
            "beyond_null_band": evidence.band_direction != 0,
            "lag_contrast": evidence.contrast.value,
            "lag_contrast_se": evidence.contrast.error,
            "lag_2_slope": evidence.contrast.older_slope,
            "lag_contrast_games": evidence.contrast.games,
            "groups_tested": evidence.groups,
            "effect_found": evidence.direction != 0,
            "verdict": evidence.verdict,
        }


def effect_name(posterior: Posterior) -> str:
    """The parameter that is "the effect". One player says next to nothing about a population's mean."""
    return "mu_beta" if posterior.players > 1 else "beta"


def effect_draws(blocks: Blocks, posterior: Posterior) -> np.ndarray:
    if posterior.players > 1:
        return posterior.draws["mu_beta"]
    return blocks(partial(player_draws, posterior=posterior), partial(np.append, axis=1))[1, 0]


def effect_of(draws: np.ndarray) -> Effect:
    return Effect(float(draws.mean()), float(draws.std(ddof=1)), *np.quantile(draws, [0.025, 0.975]).tolist())


def fit_sample(sample: Sample, folder: Location) -> Fit:
    """Fit a sample, and add its parts under `folder` to the tables `players` and, if asked for, `player_draws`."""
    settings = sample.settings
    blocks = sample.blocks(settings.history)
    posterior = fit(blocks, sample.model, settings.draws, settings.seed)
    tables = PlayerTables(folder, sample.labels, posterior, settings.player_draws)
    write = partial(_write_players, tables, settings.history, sample.busiest)
    written = run(write, [piece for piece in sample.pieces if piece.busiest], "Estimating each player's effects")
    busiest = pd.concat([rows for rows, _ in written]).sort_values(["games", "id"], ascending=False).set_index("id")
    effect = effect_of(effect_draws(blocks, posterior))
    clear = sum(count for _, count in written)
    return Fit(sample, posterior, busiest, clear, weigh_evidence(sample, posterior, effect))


def _write_players(tables: PlayerTables, window: int, busiest: list[int], piece: Piece) -> tuple[pd.DataFrame, int]:
    """Write a piece's players; give the busiest among them, and how many have a beta whose interval excludes 0."""
    block = load_block(tables.posterior.model, window, piece.outcomes)
    table = tables.write(block, piece.bucket.names(block.players), piece.sides.name)
    clear = (numbers(table["beta_low"]) > 0) | (numbers(table["beta_high"]) < 0)
    return table.filter(np.isin(block.players, np.array(busiest, np.uint64))).to_pandas(), int(clear.sum())
