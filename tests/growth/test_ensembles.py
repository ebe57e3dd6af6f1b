import math

import numpy as np
import pytest
import xarray as xr

import chessdask as cd
from chessdask.analyses.growth import ensembles
from chessdask.analyses.growth.bands import Band, judge
from chessdask.analyses.growth.measures import QUANTITIES, Measures, coordinates, measure
from chessdask.models.growth.simulation import GrowthModel

SWEEP = {"p": [0.02, 0.1], "tau_c": [5, math.inf], "n0": 10, "length": 2000, "replicates": 5}


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(ensembles, "_STEPS_A_TASK", 2 * SWEEP["length"])


def opened(result):
    return xr.open_zarr(result.stored_arrays.url).load()


def test_measures_equal_their_definitions():
    lines = cd.cattuto(60_000, p=0.02, tau_c=30, n0=20)
    counts, labels, measures = np.bincount(lines), coordinates(len(lines)), measure(lines, seed=0)
    gaps = np.diff(np.flatnonzero(lines == counts.argmax()))
    expected = {
        "p": len(counts) / len(lines),
        "singles": np.mean(counts == 1),
        "top_share": counts.max() / len(lines),
        "mean_gap": gaps.mean(),
        "poisson_time": len(lines) / counts.max() / (1 - len(counts) / len(lines)),
        "burstiness": (gaps.std() - gaps.mean()) / (gaps.std() + gaps.mean()),
        "hurst_par": cd.dfa(counts[lines]).hurst,
        "hurst_long": cd.dfa(counts[lines]).between(1000).hurst,
    }
    assert {name: measures.statistic(name) for name in expected} == pytest.approx(expected)
    assert measures.hurst[0] == pytest.approx([cd.dfa(counts[lines[:n]]).hurst for n in labels["length"]])
    widths = 2 ** np.arange(len(labels["popularity"]))
    assert measures.density == pytest.approx([np.mean((w <= counts) & (counts < 2 * w)) / w for w in widths])
    survival = np.array([np.mean(gaps > x) or np.nan for x in labels["gap"]])
    assert measures.hazard == pytest.approx(-np.log(survival), nan_ok=True)


@pytest.mark.filterwarnings("error")
def test_a_sweep_is_labelled_and_each_cell_holds_its_own_run(small_batches):
    result = cd.growth(**SWEEP, seed=3)
    stored = opened(result)
    assert stored.statistics.dims == ("p", "tau_c", "n0", "replicate", "quantity")
    run = ensembles.measure_run(GrowthModel(0.1, 5, 10), 2000, seed=3, replicate=4)
    cell = stored.sel(p=0.1, tau_c=5, n0=10, replicate=4)
    for name, values in run._asdict().items():
        np.testing.assert_array_equal(cell[name], values)
    assert len(np.unique(stored.statistics.sel(quantity="hurst_gar"))) == 20
    medians = result.tables["bands"].query("quantity == 'p'")["median"]
    assert medians.tolist() == pytest.approx([0.025, 0.025, 0.105, 0.105], abs=0.008)


def test_a_setting_has_the_same_runs_in_any_sweep_with_any_workers(monkeypatch):
    with cd.scheduler(workers=2):
        sweep = opened(cd.growth(**SWEEP)).sel(p=0.1, tau_c=5, n0=10)
    monkeypatch.setattr(ensembles, "_STEPS_A_TASK", 1)
    with cd.scheduler(workers=1):
        alone = opened(cd.growth(**SWEEP | {"p": 0.1, "tau_c": 5})).sel(model="cattuto")
    np.testing.assert_array_equal(sweep.statistics, alone.statistics)


def test_an_interrupted_sweep_does_only_what_is_left(tmp_path, monkeypatch, small_batches):
    whole, calls, real_run = opened(cd.growth(**SWEEP)), [], ensembles.measure_run

    def run_and_fail_once(*arguments):
        calls.append(arguments)
        if len(calls) == 10:
            raise OSError("the disk is full")
        return real_run(*arguments)

    monkeypatch.setattr(ensembles, "measure_run", run_and_fail_once)
    with cd.scheduler(workers=1):
        with pytest.raises(OSError, match="full"):
            cd.growth(**SWEEP, checkpoints=tmp_path)
        [store] = tmp_path.iterdir()
        before, finished = len(calls), int(xr.open_zarr(store).done.sum())
        resumed = opened(cd.growth(**SWEEP, checkpoints=tmp_path))
    assert 8 <= finished < 20
    assert len(calls) - before == 20 - finished
    xr.testing.assert_identical(resumed, whole)


def test_another_sweep_in_the_same_folder_is_not_taken_for_this_one(tmp_path):
    first, second = (opened(cd.growth(**SWEEP, checkpoints=tmp_path, seed=seed)) for seed in (0, 1))
    assert not (first.hurst == second.hurst).any()


def test_a_cluster_gives_what_threads_give():
    on_threads = opened(cd.growth(**SWEEP))
    with cd.scheduler("local", workers=1):
        xr.testing.assert_identical(opened(cd.growth(**SWEEP)), on_threads)


@pytest.mark.parametrize("runs", [19, 20, 100])
def test_one_more_run_falls_in_a_band_nine_times_in_ten(runs):
    draws = np.random.default_rng(0).normal(size=(runs + 1, 4000))
    assert Band.of(draws[1:]).holds(draws[0]).mean() == pytest.approx(0.9, abs=0.015)


def test_the_true_model_is_ruled_out_one_time_in_twenty_one():
    draws = np.random.default_rng(0).exponential(size=(21, len(QUANTITIES)))

    def only(statistics):
        return Measures(statistics, None, None, None)

    verdicts = [judge(only(draws[run]), only(np.delete(draws, run, axis=0)), paper=False) for run in range(21)]
    assert sorted(verdict.p_value for verdict in verdicts) == pytest.approx(np.arange(1, 22) / 21)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("setting", [{"p": 0, "n0": 1}, {"p": 1, "n0": 1}, {"p": 0.9, "n0": 1000}])
def test_degenerate_models_report_what_they_cannot_determine(setting):
    result = cd.growth(**setting, tau_c=0, length=1000, replicates=3, paper=True)
    assert result.summary["models"]["cattuto"]["bands"]["beta"]["median"] is None
    assert "undetermined" in result.html()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"n0": None}, "give p and n0"),
        ({"p": [0.1, 2]}, "probability"),
        ({"p": [0.1, 0.1]}, "different"),
        ({"tau_c": []}, "tau_c needs"),
        ({"n0": 5000}, "length"),
        ({"length": 10}, "length"),
        ({"replicates": 1}, "replicates"),
        ({"seed": -1}, "seed"),
    ],
)
def test_impossible_requests_are_named(change, message):
    with pytest.raises(cd.ChessdaskError, match=message):
        cd.growth(**SWEEP | change)
