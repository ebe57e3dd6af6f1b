"""The winner/loser posterior: effective draws per CPU second against PyMC with nutpie, and 10^8 games from Parquet.

The comparison uses the `main` reference under CHESSDASK_TEST_DATA if there is one, else a simulation of that size.
"""

import os
import time
from functools import partial
from pathlib import Path
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd

import chessdask as cd
from benchmarks.harness import Bench
from benchmarks.peak_memory import peak_megabytes
from tests.winner_loser.simulated import cohort

_PLAYERS_A_FILE, _GAMES_A_PLAYER = 500, 1000


def run(bench: Bench) -> None:
    _from_parquet(bench)
    _against_nutpie(bench)


def _from_parquet(bench: Bench) -> None:
    players = bench.size(100_000)
    folder = bench.folder / f"winner-loser-{players}-{bench.seed}"
    folder.mkdir(parents=True, exist_ok=True)
    for first in range(0, players, _PLAYERS_A_FILE):
        if not (path := folder / f"{first}.parquet").exists():
            games = [_GAMES_A_PLAYER] * min(_PLAYERS_A_FILE, players - first)
            frame, _ = cohort(games, (bench.seed, first), tau_alpha=0.15, tau_beta=0.1)
            frame.assign(player=frame.player + first).to_parquet(path)
    cd.fit_winner_loser(cohort([200] * 10, bench.seed)[0])  # loads the kernels
    results = []
    timing = bench.time(lambda: results.append(_fit_parquet(folder)), repeat=1)
    peak = peak_megabytes(partial(_fit_parquet, folder))
    bench.record(
        f"winner/loser fit, {players:,} players and {players * _GAMES_A_PLAYER:,} simulated games from Parquet",
        f"{timing.cpu:.1f} CPU s",
        f"{results[0]:,} effective draws; one worker's peak memory is {peak:,.0f} MB",
    )


def _fit_parquet(folder: Path) -> int:
    return cd.fit_winner_loser(dd.read_parquet(folder)).summary["effective_draws"]


def _against_nutpie(bench: Bench) -> None:
    frame, source = _main_cohort(bench)
    results = []
    timing = bench.time(lambda: results.append(cd.fit_winner_loser(frame, paper=True, seed=bench.seed)))
    ours = results[0].summary["effective_draws"] / timing.cpu
    bench.record(f"winner/loser effective draws, {source}", f"{ours:,.0f} a CPU s", "the whole of fit_winner_loser")
    pymc, nutpie, arviz = map(bench.peer, ("pymc", "nutpie", "arviz"))
    if not (pymc and nutpie and arviz):
        return
    compiled = nutpie.compile_pymc_model(pymc_model(pymc, frame))
    iterations, started = max(100, bench.size(1000)), time.process_time()
    trace = nutpie.sample(
        compiled, draws=iterations, tune=iterations, chains=4, cores=1, seed=bench.seed + 1, progress_bar=False
    )
    cpu = time.process_time() - started
    names = ["shared", "tau", "rho", "alpha", "beta"]
    effective = min(float(values.min()) for values in arviz.ess(trace, var_names=names).values())
    detail = f"nutpie: smallest bulk ESS {effective:,.0f} in {cpu:.0f} CPU s; compilation excluded on both sides"
    bench.record("winner/loser against PyMC with nutpie", f"{ours * cpu / effective:,.0f}x", detail)


def _main_cohort(bench: Bench) -> tuple[pd.DataFrame, str]:
    games = min(5000, max(100, bench.size(5000)))
    path = Path(os.environ.get("CHESSDASK_TEST_DATA", ""), "reference/winner_loser/main_data.csv")
    if path.exists():
        return pd.read_csv(path).groupby("player").head(games), f"the main reference, 20 x {games:,} games"
    frame, _ = cohort([games] * 20, bench.seed, tau_alpha=0.05, tau_beta=0.1)
    return frame, f"20 x {games:,} simulated games"


def pymc_model(pymc: Any, frame: pd.DataFrame) -> Any:
    """The authors' model, non-centred as theirs is."""
    player, names = pd.factorize(frame.player)
    with pymc.Model() as model:
        shared = pymc.Normal("shared", 0, pymc.HalfNormal("shared_sd", 1, shape=3), shape=3)
        tau = pymc.HalfNormal("tau", 1, shape=2)
        rho = pymc.Deterministic("rho", 2 * pymc.Beta("rho_share", 2, 2) - 1)
        normals = pymc.Normal("normals", shape=(2, len(names)))
        alpha = pymc.Deterministic("alpha", tau[0] * normals[0])
        beta = pymc.Deterministic("beta", shared[0] + tau[1] * (rho * normals[0] + (1 - rho**2) ** 0.5 * normals[1]))
        history, white, rating_diff = frame[["history", "white", "rating_diff"]].to_numpy(np.float64).T
        log_odds = alpha[player] + beta[player] * history + shared[1] * white + shared[2] * rating_diff
        pymc.Bernoulli("win", logit_p=log_odds, observed=frame.win.to_numpy())
    return model
