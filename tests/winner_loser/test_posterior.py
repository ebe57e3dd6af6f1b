import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from scipy.special import expit, k0, log_expit

from chessdask.errors import ChessdaskError, NotEnoughDataError
from chessdask.models.winner_loser import (
    Model,
    estimate,
    fit,
    in_memory,
    player_draws,
    player_means,
    player_summaries,
    posterior,
)
from tests.winner_loser.simulated import TRUTH, block_of, cohort


def covered(summaries, effects):
    """The share of players whose 95% intervals hold their true alpha, and the same for beta."""
    return [
        np.mean((summaries[f"{name}_low"] < truth) & (truth < summaries[f"{name}_high"]))
        for name, truth in zip(("alpha", "beta"), effects, strict=True)
    ]


def scores(found, truth):
    return {name: (draws.mean() - truth[name]) / draws.std() for name, draws in found.draws.items()}


@pytest.mark.parametrize(("name", "every_draw_weighted"), [("main", False), ("few_games", False), ("few_games", True)])
def test_stan_references(shared, monkeypatch, name, every_draw_weighted):
    if every_draw_weighted:
        monkeypatch.setattr(posterior, "TOLERATED_ERROR", 0)
    block = block_of(pd.read_csv(shared / f"reference/winner_loser/{name}_data.csv"))
    stan = pd.read_csv(shared / f"reference/winner_loser/{name}_posterior.csv", index_col=0)
    found = fit(in_memory(block), Model(paper=True), draws=20_000)
    ours = {key: [x.mean(), x.std(), *np.quantile(x, [0.025, 0.975])] for key, x in found.draws.items()}
    for row in pd.DataFrame(player_summaries(block, found)).to_dict("records"):
        for effect in ("alpha", "beta"):
            ours[f"{effect}[{row['player']}]"] = [row[f"{effect}_{key}"] for key in ("mean", "sd", "low", "high")]
    ours = pd.DataFrame(ours, index=["mean", "sd", "q2_5", "q97_5"]).T
    assert set(ours.index) == set(stan.index)
    worst = (ours - stan[ours.columns]).div(stan.sd, axis=0).abs().max()
    print(worst.round(3).to_dict())
    assert (worst < [0.1, 0.1, 0.35, 0.35]).all()


def test_one_player_alone_matches_plain_importance_sampling():
    frame, _ = cohort([150], seed=1)
    block, rng, size = block_of(frame), np.random.default_rng(2), 100_000

    def log_likelihood(values):
        return log_expit((2 * block.win - 1) * (values @ block.design)).sum(axis=-1)

    units = np.array([1, 1, 1, 0.01])
    mode = units * optimize.minimize(lambda values: -log_likelihood(values * units), np.zeros(4)).x
    chance = expit(mode @ block.design)
    proposal = stats.multivariate_t(mode, np.linalg.inv(block.design * (chance * (1 - chance)) @ block.design.T), 8)
    own = proposal.rvs(size, random_state=rng)
    (tau_alpha, tau_beta), rho = np.abs(rng.standard_normal((2, size))), 2 * rng.beta(2, 2, size) - 1
    first, second = rng.standard_normal((2, size))
    expected = {
        "mu_alpha": own[:, 0] - tau_alpha * first,
        "mu_beta": own[:, 1] - tau_beta * (rho * first + np.sqrt(1 - rho**2) * second),
        "gamma1": own[:, 2],
        "gamma2": own[:, 3],
    }
    weights = np.exp(log_likelihood(own) - proposal.logpdf(own)) * k0(np.abs(list(expected.values()))).prod(axis=0)
    expected |= {"tau_alpha": tau_alpha, "tau_beta": tau_beta, "rho": rho, "alpha": own[:, 0], "beta": own[:, 1]}

    found = fit(in_memory(block), Model(), draws=20_000)
    draws = found.draws | dict(zip(("alpha", "beta"), player_draws(block, found)[:, 0], strict=True))
    for name, values in expected.items():
        mean = np.average(values, weights=weights)
        sd = np.sqrt(np.average((values - mean) ** 2, weights=weights))
        assert draws[name].mean() == pytest.approx(mean, abs=0.05 * sd), name
        assert draws[name].std() == pytest.approx(sd, rel=0.05), name


def test_blocks_change_nothing_but_rounding():
    frame, _ = cohort(np.random.default_rng(3).integers(1, 80, 600), seed=4)
    whole = block_of(frame)
    pieces = [block_of(frame[frame.player % 7 == rest]) for rest in (3, 0, 9, 6, 1, 5, 2, 4)]  # one is empty
    together, apart = fit(in_memory(whole), Model(), seed=5), fit(in_memory(*pieces), Model(), seed=5)
    for name, draws in together.draws.items():
        assert apart.draws[name] == pytest.approx(draws, abs=1e-8)
    rows = pd.concat(pd.DataFrame(player_summaries(piece, apart)) for piece in pieces).sort_values("player")
    pd.testing.assert_frame_equal(rows.reset_index(drop=True), pd.DataFrame(player_summaries(whole, together)))
    parts = np.concatenate([player_draws(part, together) for part in whole.split(250)], axis=1)
    assert np.allclose(parts, player_draws(whole, together))
    assert not np.allclose(fit(in_memory(whole), Model(), seed=6).draws["rho"], together.draws["rho"])


@pytest.mark.parametrize("truth", [{}, {"mu_beta": 0, "tau_beta": 0}, {"tau_alpha": 1.2, "rho": 0.95}])
def test_many_players_with_few_games_need_few_passes(truth):
    frame, effects = cohort(np.random.default_rng(7).integers(5, 60, 8000), seed=8, **truth)
    block, passes = block_of(frame), []

    def counting(chunk, merge):
        passes.append(chunk)
        return chunk(block)

    found = fit(counting, Model())
    errors = scores(found, TRUTH | truth)
    assert max(map(abs, errors.values())) < 3.5, errors
    assert found.effective_draws > 1000
    assert 0 < found.approximation_error < 0.05
    assert len(passes) <= 7
    assert covered(player_summaries(block, found), effects)[0] == pytest.approx(0.95, abs=0.015)


def test_further_covariates_are_recovered_and_an_empty_one_is_dropped():
    frame, _ = cohort([400] * 50, seed=9)
    frame["moved"] = frame.white * 2 - 1 + frame.rating_diff / 100  # a covariate may be any mixture
    frame["noise"], frame["nothing"] = np.random.default_rng(10).standard_normal(len(frame)), 0
    block = block_of(frame, ["moved", "rating_diff", "nothing", "noise"])
    found = fit(in_memory(block), Model(("moved", "gamma2", "nothing", "noise")))
    assert "nothing" not in found.draws
    errors = scores(found, TRUTH | {"mu_alpha": 0, "moved": 0.05, "gamma2": 0.0035, "noise": 0})
    assert max(map(abs, errors.values())) < 3.5, errors


def test_the_estimate_agrees_with_the_draws_away_from_the_priors_peak_at_zero():
    block = block_of(cohort([1000] * 20, seed=11, mu_alpha=0.6, mu_beta=0.4)[0])
    found, quick = fit(in_memory(block), Model(), draws=8000), estimate(in_memory(block), Model())
    for name, draws in found.draws.items():
        assert quick.mean[name] == pytest.approx(draws.mean(), abs=0.3 * draws.std())
        assert quick.sd[name] == pytest.approx(draws.std(), rel=0.15)
    players = player_summaries(block, found)
    assert np.abs((player_means(block, quick.centre)[:, 1] - players["beta_mean"]) / players["beta_sd"]).max() < 0.3


def test_players_draws_are_independent_given_the_global_ones():
    block = block_of(cohort([50] * 3000, seed=12)[0])
    correlations = np.corrcoef(player_draws(next(block.split(20)), fit(in_memory(block), Model()))[0])
    assert np.abs(correlations - np.eye(20)).max() < 0.12


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"win": 1}, "10 wins and as many losses"),
        ({"history": 0.0}, "history is 0"),
        ({"win": lambda frame: frame.white}, "predict the results"),
    ],
)
def test_hopeless_data_are_an_error(change, message):
    with pytest.raises(NotEnoughDataError, match=message):
        fit(in_memory(block_of(cohort([200] * 10, seed=13)[0].assign(**change))), Model())


def test_a_wrong_surrogate_is_caught(monkeypatch):
    blocks = in_memory(block_of(cohort([200] * 10, seed=14)[0]))
    other_games = in_memory(block_of(cohort([200] * 10, seed=14, gamma1=1.0)[0]))
    locate = posterior.locate
    monkeypatch.setattr(posterior, "locate", lambda _, *rest: locate(other_games, *rest))
    with pytest.raises(NotEnoughDataError, match="cannot be trusted"):
        fit(blocks, Model())


def test_too_few_draws_are_refused():
    with pytest.raises(ChessdaskError, match="at least 200"):
        fit(in_memory(), Model(), draws=10)


@pytest.mark.slow
def test_intervals_cover_the_truth_over_simulated_cohorts():
    """The truths come from the prior, under which every interval of a correct posterior covers at its nominal rate."""
    rng, hits = np.random.default_rng(15), []
    for seed in range(1000, 1500):
        coefficients = rng.standard_normal(3) * rng.standard_normal(3)
        truth = TRUTH | dict(zip(("mu_alpha", "mu_beta", "gamma1"), coefficients, strict=True))
        truth |= {"tau_alpha": abs(rng.normal()), "tau_beta": abs(rng.normal()), "rho": 2 * rng.beta(2, 2) - 1}
        frame, effects = cohort(rng.integers(50, 400, 20), seed, **truth)
        block = block_of(frame)
        try:
            found = fit(in_memory(block), Model(), draws=1000, seed=seed)
        except NotEnoughDataError:  # the prior allows cohorts that almost never lose
            continue
        row = {name: 0.025 < np.mean(draws < truth[name]) < 0.975 for name, draws in found.draws.items()}
        hits.append(row | dict(zip(("alpha", "beta"), covered(player_summaries(block, found), effects), strict=True)))
    coverage = pd.DataFrame(hits).mean()
    print(len(hits), coverage.round(3).to_dict())
    assert len(hits) >= 490
    assert coverage.between(0.91, 0.98).all()


@pytest.mark.slow
def test_a_hundred_thousand_players_with_few_games_each():
    frame, effects = cohort(np.random.default_rng(16).integers(50, 200, 100_000), seed=17)
    blocks = list(block_of(frame).split(5000))
    found = fit(in_memory(*blocks), Model())
    errors = scores(found, TRUTH)
    coverage = covered(pd.concat(pd.DataFrame(player_summaries(block, found)) for block in blocks), effects)
    print(errors, coverage, found.effective_draws, found.pareto_k, found.approximation_error)
    assert max(map(abs, errors.values())) < 3.5
    assert coverage == pytest.approx([0.95, 0.95], abs=0.01)
    assert found.effective_draws > 1000
