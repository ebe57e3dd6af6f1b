"""The two growth models. Each step is a new line, or else a copy of an earlier position."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from chessdask.errors import ChessdaskError
from chessdask.hashing import combine
from chessdask.jit import hot_step, kernel
from chessdask.parameters import check_whole

Seed = int | Sequence[int]

MAX_LENGTH = 2**31 - 1  # ids are 32-bit, which keeps twice as much of the past in cache
MAX_FINITE_TAU_C = 1e12  # above it, rounding in tau_c + lag would blur neighbouring lags


def yule_simon(n: int, *, p: float, n0: int, seed: Seed = 0) -> np.ndarray:
    """`n` line ids from the Yule-Simon model, numbered from 0 in order of first appearance.

    The first `n0` are distinct. Each later one is new with probability `p`, and otherwise copies an earlier position
    chosen uniformly. A longer run with the same seed starts with the shorter one.
    """
    return GrowthModel(p, math.inf, n0).simulate(n, seed)


def cattuto(n: int, *, p: float, tau_c: float, n0: int, seed: Seed = 0) -> np.ndarray:
    """`n` line ids from Cattuto's model: as `yule_simon`, but the position x steps back has weight 1 / (tau_c + x).

    Lags are drawn exactly, over the whole past. An infinite `tau_c` is the Yule-Simon model.
    """
    return GrowthModel(p, tau_c, n0).simulate(n, seed)


@dataclass(frozen=True)
class GrowthModel:
    """One checked setting of the parameters. An infinite `tau_c` is the Yule-Simon model."""

    p: float
    tau_c: float
    n0: int

    def __post_init__(self) -> None:
        if not (isinstance(self.p, Real) and 0 <= self.p <= 1):
            raise ChessdaskError(f"p is a probability, from 0 to 1; got {self.p}")
        if not (isinstance(self.tau_c, Real) and (0 <= self.tau_c <= MAX_FINITE_TAU_C or self.tau_c == math.inf)):
            raise ChessdaskError(
                f"tau_c must be from 0 to {MAX_FINITE_TAU_C:g}, or inf for no memory; got {self.tau_c}"
            )
        check_whole("n0, the number of starting lines,", self.n0, 1)

    def check_length(self, n: int) -> None:
        check_whole(f"With n0 = {self.n0}, the length", n, self.n0, MAX_LENGTH)

    def simulate(self, n: int, seed: Seed) -> np.ndarray:
        self.check_length(n)
        ids = np.empty(n, np.int32)
        _grow(ids, float(self.p), float(self.tau_c), int(self.n0), _stream_key(seed))
        return ids


def run_seed(model: GrowthModel, seed: int, replicate: int, pilot: bool = False) -> tuple[int, ...]:
    """A run's own random stream. A setting has the same runs in any sweep, independent of every other setting's.

    Pilot runs, which tune a parameter, are independent of the runs that then judge it.
    """
    setting = np.array([model.p, model.tau_c, model.n0], "<f8").view("<u4").tolist()
    return (*setting, int(pilot), replicate, seed)


def _stream_key(seed: Seed) -> np.uint64:
    try:
        return np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]
    except (TypeError, ValueError):
        raise ChessdaskError(f"the seed must be an integer of 0 or more; got {seed}") from None


@kernel
def _grow(ids: np.ndarray, p: float, tau_c: float, n0: int, key: np.uint64) -> None:
    lines = horizon = 0
    log_range = 0.0
    for past in range(len(ids)):
        step_key = combine(key, past)
        if past < n0 or _uniform(step_key) < p:
            ids[past] = lines
            lines += 1
        elif tau_c == math.inf:
            ids[past] = ids[int(_uniform(combine(step_key, 0)) * past)]
        else:
            if past > horizon:
                horizon, log_range = _envelope(past, tau_c)
            ids[past] = ids[past - _draw_lag(step_key, past, tau_c, log_range)]


@hot_step
def _envelope(past: int, tau_c: float) -> tuple[int, float]:
    """A horizon a little beyond the past, and the range of ln(tau_c + lag) up to it: one logarithm for many steps."""
    horizon = past + past // 64
    return horizon, math.log1p(horizon / (tau_c + 0.5))


@hot_step
def _draw_lag(key: np.uint64, past: int, tau_c: float, log_range: float) -> int:
    """Draw from the continuous density 1 / (tau_c + y), round, and reject just enough to leave the exact weights."""
    draws = 0
    while True:
        lag = 1 + int((tau_c + 0.5) * (math.exp(_uniform(combine(key, draws)) * log_range) - 1))
        if lag <= past and _accepts(tau_c + lag, _uniform(combine(key, draws + 1))):
            return lag
        draws += 2


@hot_step
def _accepts(age: float, chance: float) -> bool:
    """Rounding gave this lag the mass ln((age + 1/2) / (age - 1/2)), a little more than its due 1 / age."""
    surely = (1 - chance) * age * age > 0.1  # the excess is under 0.1 / age^2, so the logarithm is rarely needed
    return surely or chance * age * math.log1p(1 / (age - 0.5)) < 1


@hot_step
def _uniform(bits: np.uint64) -> float:
    return np.int64(bits >> np.uint64(11)) * 2.0**-53
