"""Every player's statistics and permutation tests, kept in scratch space and refined in rounds.

A fixed number of permutations is either too slow or too coarse: to reject R of m tests at a false discovery rate of
5%, p-values must resolve 0.05 R / m. So each round pauses the tests that reach its limit, and the next raises the limit
for those alone, until none is undecided. The fewer they are the further they go, which keeps the cost in proportion.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from chessdask.analyses.bursts.histories import LINE_CLOCKS, LINE_COLUMNS, Histories
from chessdask.analyses.bursts.permutations import Calendar, Trials, resume_tests, start_tests
from chessdask.analyses.bursts.player_columns import (
    Columns,
    favourite_columns,
    line_fits,
    line_moments,
    on_clock,
    real_fits,
    real_moments,
)
from chessdask.analyses.bursts.settings import Settings
from chessdask.analyses.timelines import TimelineBucket, Timelines
from chessdask.engine.scratch import Scratch
from chessdask.engine.sorted_buckets import SavedArrays
from chessdask.engine.tasks import fold
from chessdask.hashing import salted
from chessdask.stats.discoveries import Tests, p_values
from chessdask.stats.gaps import MIN_EVENTS, burstiness, finite_burstiness

_FIRST_LIMITS = (500, 10_000)  # permutations a player in the first round: the fewer the players, the more
_FIRST_ROUND_PERMUTATIONS = 100_000  # shared among all the focal players, within those limits
_NULL_SHARE = 10  # one in this many of the first round's permutations is always drawn, and makes the null
_HEADROOM = 1.3  # some undecided tests drop out, which raises the bar for the rest; aiming higher saves a round
_MOST_STEPS = 2 * 10**9  # permutations times events, for one player on one clock: some seconds

TestsByClock = dict[str, Tests]


@dataclass(frozen=True)
class Progress:
    """The columns of one bucket's players, as one round left them."""

    bucket: TimelineBucket
    scratch: Scratch
    number: int
    round: int = 0

    def save(self, columns: Columns) -> TestsByClock:
        SavedArrays.save(self.scratch, self._name, **columns)
        return {clock: _tests_of(columns, clock) for clock in LINE_CLOCKS}

    def load(self) -> Columns:
        return SavedArrays(self.scratch, self._name).load()

    def next_round(self) -> "Progress":
        return Progress(self.bucket, self.scratch, self.number, self.round + 1)

    @property
    def _name(self) -> str:
        return f"tests-{self.number}-{self.round}"


def measure_players(timelines: Timelines, settings: Settings, scratch: Scratch) -> tuple[list[Progress], TestsByClock]:
    """Measure and test the focal players, of whom there must be some."""
    progress = [Progress(bucket, scratch, n) for n, bucket in enumerate(timelines.buckets) if bucket.focal_count]
    first_limit = int(np.clip(_FIRST_ROUND_PERMUTATIONS // timelines.focal_players, *_FIRST_LIMITS))
    tests = fold(partial(_first_round, settings=settings, limit=first_limit), progress, _merge, "Measuring players")
    limits = dict.fromkeys(LINE_CLOCKS, first_limit)
    while undecided := {clock: tests[clock] for clock in LINE_CLOCKS if tests[clock].undecided(settings.fdr)}:
        limits |= {c: round(_HEADROOM * max(limits[c], undecided[c].patience_needed(settings.fdr))) for c in undecided}
        later_round = partial(_later_round, settings=settings, tests=undecided, limits=limits)
        tests = fold(later_round, progress, _merge, "Resolving small p-values")
        progress = [bucket.next_round() for bucket in progress]
    return progress, tests


def final_columns(progress: Progress, tests: TestsByClock, fdr: float) -> Columns:
    """One bucket's columns, with the state of each test turned into p-values and a verdict."""
    columns = progress.load()
    tested = columns["events"] >= MIN_EVENTS
    for clock in LINE_CLOCKS:
        trials = _trials(columns, clock, tested)
        q_values = tests[clock].q_values(trials.patience)
        verdicts = {"p_value": p_values(trials.patience), "p_is_bound": trials.paused, "q_value": q_values}
        columns |= on_clock(clock, verdicts | {"bursty": q_values <= fdr}, tested)
        del columns[f"{clock}_drawn"], columns[f"{clock}_reached"]
    return columns


def _first_round(progress: Progress, settings: Settings, limit: int) -> TestsByClock:
    histories = Histories.of_focal(progress.bucket, settings.min_games)
    columns = favourite_columns(histories)
    tested = columns["events"] >= MIN_EVENTS
    ids, events = histories.ids[tested], columns["events"][tested]
    for clock, calendar in histories.calendars(tested).items():
        measured = line_moments(calendar) | line_fits(calendar, settings.paper)
        measured |= _first_test(calendar, salted(ids, settings.seed), events, limit)
        measured["excess"] = measured["finite_burstiness"] - measured["null_finite_burstiness"]
        columns |= on_clock(clock, measured, tested)
    times = histories.real_times()
    return progress.save(columns | on_clock("real", real_moments(times) | real_fits(times, settings.paper)))


def _first_test(calendar: Calendar, streams: np.ndarray, events: np.ndarray, limit: int) -> Columns:
    trials, null = start_tests(calendar, streams, _affordable(limit, events), kept=limit // _NULL_SHARE)
    finite = finite_burstiness(null, events[:, None])
    return {
        "null_burstiness": burstiness(null).mean(axis=1),
        "null_finite_burstiness": finite.mean(axis=1),
        "null_sd": finite.std(axis=1, ddof=1),
        **trials._asdict(),
    }


def _later_round(progress: Progress, settings: Settings, tests: TestsByClock, limits: dict[str, int]) -> TestsByClock:
    columns = {name: values.copy() for name, values in progress.load().items()}
    undecided = {clock: _undecided(columns, clock, tests[clock], settings.fdr) for clock in tests}
    anyone = np.logical_or.reduce(list(undecided.values()))
    if anyone.any():
        histories = Histories.of_ids(progress.bucket, columns["player_id"][anyone], LINE_COLUMNS)
        for clock, chosen in undecided.items():
            calendar = histories.calendars(chosen[anyone])[clock]
            streams = salted(columns["player_id"][chosen], settings.seed)
            limit = _affordable(limits[clock], columns["events"][chosen])
            trials = resume_tests(calendar, streams, limit, _trials(columns, clock, chosen))
            for name, values in on_clock(clock, trials._asdict()).items():
                columns[name][chosen] = values
    return progress.next_round().save(columns)


def _affordable(limit: float, events: np.ndarray) -> np.ndarray:
    return np.minimum(limit, _MOST_STEPS // np.maximum(events, 1))


def _trials(columns: Columns, clock: str, players: np.ndarray | slice = np.s_[:]) -> Trials:
    return Trials(*(columns[f"{clock}_{name}"][players] for name in Trials._fields))


def _can_go_on(columns: Columns, clock: str) -> np.ndarray:
    trials, events = _trials(columns, clock), columns["events"]
    return (events >= MIN_EVENTS) & trials.paused & (trials.drawn < _affordable(np.inf, events))


def _undecided(columns: Columns, clock: str, tests: Tests, fdr: float) -> np.ndarray:
    return _can_go_on(columns, clock) & (tests.q_values(_trials(columns, clock).patience) > fdr)


def _tests_of(columns: Columns, clock: str) -> Tests:
    tested = columns["events"] >= MIN_EVENTS
    return Tests.of(_trials(columns, clock, tested).patience, _can_go_on(columns, clock)[tested])


def _merge(first: TestsByClock, second: TestsByClock) -> TestsByClock:
    return {clock: first[clock] + second[clock] for clock in LINE_CLOCKS}
