"""The growth models: the simulator against NumPy, the likelihood's scaling, and ensembles on two workers."""

from functools import partial

import numpy as np

import chessdask as cd
from benchmarks.harness import Bench

P, TAU_C, N0 = 0.005, 96, 100


def run(bench: Bench) -> None:
    steps = max(bench.size(10**6), 10_000)
    _simulator(bench, steps)
    _likelihood(bench, steps)
    _ensembles(bench, steps)


def numpy_cattuto(n: int, seed: int) -> np.ndarray:
    """The same model with no loop over steps: exact lags drawn all at once, then copies resolved by pointer jumping."""
    generator = np.random.default_rng(seed)
    new = generator.random(n) < P
    new[:N0] = True
    source, waiting = np.arange(n), np.flatnonzero(~new)
    while len(waiting):
        spread = (TAU_C + waiting + 0.5) / (TAU_C + 0.5)
        lags = np.rint((TAU_C + 0.5) * spread ** generator.random(len(waiting)) - TAU_C).astype(np.int64)
        source[waiting] = waiting - lags
        age = TAU_C + lags
        waiting = waiting[generator.random(len(waiting)) * age * np.log1p(1 / (age - 0.5)) >= 1]
    while not np.array_equal(further := source[source], source):
        source = further
    return (np.cumsum(new) - 1)[source]


def _simulator(bench: Bench, steps: int) -> None:
    ours = bench.time(partial(cd.cattuto, steps, p=P, tau_c=TAU_C, n0=N0, seed=bench.seed)).cpu
    theirs = bench.time(partial(numpy_cattuto, steps, bench.seed)).cpu
    detail = f"{ours / steps * 1e9:.0f} and {theirs / steps * 1e9:.0f} ns a step"
    bench.record(f"Cattuto's model, {steps:,} steps, against NumPy", f"{theirs / ours:.1f}x", detail)


def _likelihood(bench: Bench, steps: int) -> None:
    lines = cd.cattuto(10 * steps, p=P, tau_c=TAU_C, n0=N0, seed=bench.seed)
    lengths = (steps // 10, steps, 10 * steps)
    costs = [bench.time(partial(cd.fit_cattuto, lines[:length]), repeat=2).cpu / length for length in lengths]
    detail = ", ".join(f"{cost * 1e9:.0f} ns at {length:,}" for cost, length in zip(costs, lengths, strict=True))
    bench.record("likelihood fit, cost a game at 100 times the length", f"{costs[-1] / costs[0]:.2f}x", detail)


def _ensembles(bench: Bench, steps: int) -> None:
    job = partial(cd.growth, p=P, tau_c=TAU_C, n0=N0, length=steps, replicates=500, seed=bench.seed)
    for kind, address in (("threads", None), ("processes", "local")):
        one, two = (_seconds(bench, job, address, workers) for workers in (1, 2))
        bench.record(f"growth ensembles, two {kind} against one", f"{one / two:.2f}x", f"{one:.2f} s and {two:.2f} s")


def _seconds(bench: Bench, job: partial, address: str | None, workers: int) -> float:
    with cd.scheduler(address, workers):
        return bench.time(job, repeat=2, workers=workers).wall
