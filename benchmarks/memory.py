"""DFA against its peers and out of core, and the whole memory analysis."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

import dask.array as da
import numpy as np
import zarr

import chessdask as cd
from benchmarks.harness import Bench
from benchmarks.peak_memory import peak_megabytes

_CHUNK = 2**22


def run(bench: Bench) -> None:
    _against_peers(bench, max(bench.size(10**7), 10_000))
    _from_zarr(bench, max(bench.size(10**9), 10_000))
    _whole_analysis(bench, max(bench.size(2_500_000), 5_000))


def _antropy(peer: ModuleType, x: np.ndarray, scales: np.ndarray) -> float:
    return peer.detrended_fluctuation(x)  # it chooses its own scales, and gives only the slope


def _mfdfa(peer: ModuleType, x: np.ndarray, scales: np.ndarray) -> np.ndarray:
    return peer.MFDFA(x, lag=scales, q=2, order=1)[1]


def _fathon(peer: ModuleType, x: np.ndarray, scales: np.ndarray) -> np.ndarray:
    return peer.DFA(np.cumsum(x - x.mean())).computeFlucVec(scales, revSeg=False, polOrd=1)[1]


_PEERS: dict[str, Callable[..., object]] = {"antropy": _antropy, "MFDFA": _mfdfa, "fathon": _fathon}


def _against_peers(bench: Bench, points: int) -> None:
    x = np.random.default_rng(bench.seed).normal(size=points)
    result, ours = cd.dfa(x), bench.time(partial(cd.dfa, x)).cpu
    bench.record(f"DFA, {points:,} points, {len(result.scales)} scales", f"{ours / points * 1e9:.1f} ns a point")
    for name, measure in _PEERS.items():
        if peer := bench.peer(name):
            measure(peer, x[:1000], result.scales[:5])  # loads or compiles its kernels
            theirs, answer = _time_once(bench, partial(measure, peer, x, result.scales))
            if name == "fathon":  # the only peer that cuts the same windows
                np.testing.assert_allclose(result.fluctuation, answer, rtol=1e-9)
            bench.record(f"the same against {name}", f"{theirs / ours:.0f}x", f"{ours:.3f} s and {theirs:.2f} s")


def _time_once(bench: Bench, job: Callable[[], object]) -> tuple[float, object]:
    answers = []
    return bench.time(lambda: answers.append(job()), repeat=1).cpu, answers[0]


def _from_zarr(bench: Bench, points: int) -> None:
    with TemporaryDirectory(dir=bench.folder) as folder:
        path = Path(folder) / "noise.zarr"
        noise = da.random.default_rng(bench.seed).integers(0, 100, points, dtype=np.int8, chunks=_CHUNK)
        noise.store(zarr.create_array(path, shape=(points,), chunks=(_CHUNK,), dtype="float64"), lock=False)
        job = partial(_dfa_of_zarr, path)
        (_, one), (_, two) = bench.compare(bench.once(job), bench.once(job, workers=2), rounds=2)
        bench.record(f"DFA, {points:,} points from Zarr, peak memory", f"{peak_megabytes(job):,.0f} MB", f"{one:.1f} s")
        bench.record("the same, two workers against one", f"{one / two:.2f}x")


def _dfa_of_zarr(path: Path) -> None:
    cd.dfa(zarr.open_array(path, mode="r"))


def _whole_analysis(bench: Bench, count: int) -> None:
    job = partial(_memory_of, bench.games(count).location.url)
    one, two = (bench.time(job, repeat=2, workers=workers) for workers in (1, 2))
    detail = f"with ordinal time and the nulls; {count:,} synthetic games"
    bench.record("memory", f"{one.cpu / count * 1e6:.2f} µs a game", detail)
    bench.record("memory, two workers against one", f"{one.wall / two.wall:.2f}x")
    bench.record("memory, peak memory of one worker", f"{peak_megabytes(job):,.0f} MB")


def _memory_of(dataset: str) -> None:
    cd.memory(cd.open_games(dataset))
