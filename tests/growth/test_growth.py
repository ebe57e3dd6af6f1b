import json
import math

import numpy as np
import pytest
import xarray as xr
from typer.testing import CliRunner

import chessdask as cd
from chessdask.cli import build_app
from chessdask.models.growth.popularity_formula import PopularityFormula
from chessdask.models.growth.simulation import GrowthModel
from chessdask.models.growth.starting_lines import Variety, choose_n0
from tests.datasets import make_dataset

PLANTED = cd.cattuto(30_000, p=0.02, tau_c=40, n0=50)


def dataset(folder, lines, white=None, parts=1):
    white = np.random.default_rng(0).integers(200, size=len(lines)) if white is None else white
    moves = [int(line).to_bytes(4, "little") for line in lines]
    return make_dataset(folder, parts, moves=moves, white=[f"player {number}" for number in white])


def command(*arguments):
    return CliRunner().invoke(build_app(), ["growth", *map(str, arguments)])


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    return dataset(tmp_path_factory.mktemp("planted"), PLANTED)


@pytest.fixture(scope="module")
def result(games):
    return cd.growth(games)


def test_planted_memory_is_recovered_and_the_nulls_lose_it(result):
    summary = result.summary
    assert summary["p"] == len(np.unique(PLANTED)) / len(PLANTED)
    assert summary["tau_c"] == cd.fit_cattuto(PLANTED).tau_c == pytest.approx(40, rel=0.2)
    assert summary["nulls"]["shuffled"]["tau_c"] is None
    assert summary["nulls"]["within_day"]["tau_c"] > summary["tau_c_interval"][1]
    assert summary["nulls"]["within_player"]["gain"] < summary["gain"] / 100


def test_only_the_model_that_made_the_games_survives(result):
    cattuto, yule_simon = result.summary["models"].values()
    assert cattuto["p_value"] > 0.05 >= yule_simon["p_value"]
    assert "hurst_gar" in yule_simon["outside"]
    assert cattuto["fits"] == (not cattuto["outside"])
    assert cattuto["bands"]["p"]["median"] == pytest.approx(result.summary["p"], rel=0.04)
    assert "does not fit" in result.findings[1]


def test_games_without_memory_have_no_finite_tau_c(tmp_path):
    result = cd.growth(dataset(tmp_path, cd.yule_simon(10_000, p=0.05, n0=30)))
    assert (result.summary["tau_c"], result.summary["finite_tau_c"]) == (None, False)
    assert result.summary["models"]["cattuto"] == result.summary["models"]["yule_simon"]
    assert "no finite τc" in result.findings[0]


def test_turnover_alone_is_matched_by_its_null(tmp_path):
    generator = np.random.default_rng(0)
    white = np.arange(20_000) // 100 + generator.integers(10, size=20_000)
    repertoires = generator.integers(300, size=(white.max() + 1, 3))
    result = cd.growth(dataset(tmp_path, repertoires[white, generator.integers(3, size=len(white))], white))
    assert result.summary["finite_tau_c"]
    assert result.summary["nulls"]["within_player"]["gain"] == pytest.approx(result.summary["gain"], rel=0.05)
    assert "Turnover of players alone" in result.findings[0]


def test_the_window_is_the_first_games_and_is_stated(games):
    result = cd.growth(games, length=8000, replicates=3)
    assert result.summary["tau_c"] == cd.fit_cattuto(PLANTED[:8000]).tau_c
    assert (result.games_used, result.left_out) == (8000, {"after the window": 22_000})
    assert "the first 8,000 of 30,000 games" in result.findings[0]


def test_the_answer_does_not_depend_on_parts_or_workers(tmp_path, result):
    with cd.scheduler(workers=1):
        other = cd.growth(dataset(tmp_path, PLANTED, parts=7))
    assert other.summary | {"dataset": None} == result.summary | {"dataset": None}


@pytest.mark.parametrize(("n0", "tau_c"), [(20, 96), (200, 96), (100, math.inf)])
def test_n0_is_recovered(n0, tau_c):
    targets = [Variety.of(cd.cattuto(20_000, p=0.01, tau_c=tau_c, n0=n0, seed=seed)) for seed in range(25)]
    chosen = [choose_n0(lambda n0: GrowthModel(0.01, tau_c, n0), target, seed) for seed, target in enumerate(targets)]
    assert np.median(chosen) == pytest.approx(n0, rel=0.25)


def test_the_papers_gap_leaves_tau_c_far_wider_than_the_likelihood_does(games):
    result = cd.growth(games, paper=True)
    summary, tried = result.summary, result.tables["gap_match"].set_index("tau_c")
    errors = np.abs(np.log(tried["median"] / summary["observed"]["mean_gap"]))
    assert summary["models"]["cattuto"]["tau_c"] == summary["tau_c"]
    assert errors[summary["tau_c"] or math.inf] == errors.min()
    low, high = summary["tau_c_interval"]
    assert low <= 10 and (high is None or high >= 1000)
    assert summary["likelihood"]["tau_c_interval"][1] < 60
    assert summary["models"]["cattuto"]["p"] == summary["p"]
    assert summary["formula"]["cattuto"]["misfit"] < summary["formula"]["cattuto"]["published_misfit"]
    assert "Eq. 3" in result.html()


def test_the_formula_is_as_printed_and_its_omega_is_recovered():
    p, n0, steps, omega, k = 0.3, 10, 200, 1.5, np.array([1.0, 3, 9, 27])
    alpha = 1 - p
    big_k = (1 - alpha) / (alpha * omega)
    big_a = math.exp(big_k * steps**alpha)
    printed = p / ((n0 + p * steps) * big_k * alpha * k) * (np.log(big_a / k) / big_k) ** (1 / alpha - 1)
    formula = PopularityFormula(GrowthModel(p, 5, n0), n0 + steps)
    assert formula.density(k, omega) == pytest.approx(printed)
    assert formula.fit_omega(k, printed) == pytest.approx(omega, rel=0.005)


def test_a_sweep_with_games_fills_in_the_fits_and_judges_each_setting(games):
    sweep = cd.growth(games, tau_c=[1, 40, math.inf], n0=50)
    settings = sweep.tables["settings"]
    assert settings.p.tolist() == pytest.approx([0.02] * 3, rel=0.1)
    assert (settings.p_value > 0.05).tolist() == [False, True, False]
    assert "Swept τc" in sweep.html()


@pytest.mark.parametrize("lines", [PLANTED[:900], np.zeros(2000), np.arange(2000)], ids=["few", "one line", "all new"])
def test_too_little_data_says_so(tmp_path, lines):
    with pytest.raises(cd.NotEnoughDataError):
        cd.growth(dataset(tmp_path, lines))


def test_the_command_saves_a_report(games, tmp_path):
    run = command(games.location, "-o", tmp_path, "--window", 5000, "--replicates", 4, "--json")
    assert json.loads(run.stdout)["window"]["games"] == 5000
    figures = {path.stem for path in (tmp_path / "figures").iterdir()}
    assert figures == {"likelihood", "popularity", "gaps"}
    assert xr.open_zarr(tmp_path / "arrays.zarr").model.values.tolist() == ["cattuto", "yule_simon"]


def test_the_command_sweeps_with_no_dataset_and_keeps_checkpoints(tmp_path):
    sweep = ["--p", 0.01, "--tau-c", "5,inf", "--n0", 10, "--n0", 20, "--length", 2000, "--replicates", 3]
    assert command("-o", tmp_path, *sweep).exit_code == 0
    [store] = (tmp_path / "checkpoints").iterdir()
    xr.testing.assert_identical(xr.open_zarr(store), xr.open_zarr(tmp_path / "arrays.zarr"))
    assert xr.open_zarr(store).done.shape == (1, 2, 2, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "give p and n0"), (["--p", "a"], "--p takes numbers"), (["--speed", "blitz"], "need a DATASET")],
)
def test_the_command_names_bad_input(tmp_path, arguments, message):
    run = command("-o", tmp_path, *arguments)
    assert (run.exit_code, message in run.stderr) == (1, True)


@pytest.mark.slow
def test_leading_players_games_match_an_independent_measurement(mentor):
    summary = cd.growth(mentor).summary
    expected = {"hurst_par": 0.63, "hurst_gar": 0.56, "hurst_uar": 0.55, "beta": 0.95, "burstiness": 0.01}
    assert {name: summary["observed"][name] for name in expected} == pytest.approx(expected, abs=0.03)
    assert summary["nulls"]["shuffled"]["tau_c"] is None
    assert summary["nulls"]["within_player"]["gain"] == pytest.approx(735, rel=0.2)
