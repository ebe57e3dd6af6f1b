"""Sessions, histories and the sharing out of games, against a plain loop over each player's games."""

from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import pytest

from chessdask.analyses.timelines import player_timelines
from chessdask.analyses.winner_loser.cohorts import parse_cohorts
from chessdask.analyses.winner_loser.settings import Settings
from chessdask.analyses.winner_loser.sides import draw_samples
from tests.datasets import make_dataset

SCORES = {"1-0": 1.0, "1/2-1/2": 0.5, "0-1": 0.0}
WINDOW = 3


@pytest.fixture(scope="module")
def muddle():
    """Games of every awkward kind. Each has its own rating difference, by which a side can be recognised."""
    random, count = np.random.default_rng(0), 1500
    pairs = [random.choice(12, 2, replace=False)]
    while len(pairs) < count:
        pairs.append(pairs[-1][::-1] if random.random() < 0.3 else random.choice(12, 2, replace=False))
    base = random.choice([60, 120, 300], count, p=[0.6, 0.2, 0.2])
    return pd.DataFrame(
        {
            "white": [f"p{white}" for white, _ in pairs],
            "black": [f"p{black}" for _, black in pairs],
            "time": 1_700_000_000 + random.choice([30, 60, 100, 700], count, p=[0.3, 0.4, 0.25, 0.05]).cumsum(),
            "result": random.choice([*SCORES, "*"], count, p=[0.45, 0.1, 0.42, 0.03]),
            "white_rating": 1001 + np.arange(count),
            "black_rating": 1000,
            "base_seconds": base,
            "increment_seconds": 0,
            "speed": np.where(base < 180, "bullet", "blitz"),
            "duration": random.choice([20, 45, 150, np.nan], count, p=[0.4, 0.3, 0.1, 0.2]),
            "event_kind": random.choice(["game", "arena", "simul"], count, p=[0.85, 0.1, 0.05]),
            "variant": random.choice(["standard", "chess960"], count, p=[0.95, 0.05]),
            "rated": random.random(count) < 0.95,
        }
    )


@pytest.fixture
def games(muddle, tmp_path, monkeypatch):
    monkeypatch.setattr("chessdask.store.time_order.PIECE_ROWS", (400, 400))
    return make_dataset(tmp_path / "games", parts=3, **muddle)


def careers(muddle, key):
    """Each finished game from both sides, as lists in time order under `key(player, game)`."""
    found = defaultdict(list)
    for game in muddle[muddle.result != "*"].itertuples():
        diff, score = game.white_rating - game.black_rating, SCORES[game.result]
        found[key(game.white, game)].append((game, diff, score, game.black))
        found[key(game.black, game)].append((game, -diff, 1 - score, game.white))
    return found.values()


def default_oracle(muddle):
    """History and whether it is a rematch, by rating difference, for each side that can be an outcome."""
    expected = {}
    for career in careers(muddle[muddle.event_kind != "simul"], lambda player, _: player):
        past, session, free_at, last_opponent = [], [], -np.inf, None
        for number, (game, diff, score, opponent) in enumerate(career):
            if number + 1 < len(career) and career[number + 1][0].time <= game.time + game.duration - 10:
                continue
            if game.time - free_at > 600:
                session = []
            if game.variant == "standard" and score != 0.5:
                recent = np.mean(session[-WINDOW:]) - np.mean(past) if session else 0
                expected[diff] = (recent, bool(session) and opponent == last_opponent)
            expected.setdefault(("any", diff), np.mean(session[-WINDOW:]) - np.mean(past) if session else 0)
            past, session, last_opponent = [*past, score], [*session, score], opponent
            free_at = game.time + (2 * game.base_seconds if np.isnan(game.duration) else game.duration)
    return expected


def outcomes_of(games, cohorts=None, **options):
    settings = Settings.parse(history=WINDOW, **options)
    drawn = draw_samples(player_timelines(games), parse_cohorts(games, cohorts), settings, games.scratch)
    frames = [
        pd.DataFrame(piece.outcomes.load()).assign(**sample.labels)
        for sample in drawn.samples
        for piece in sample.pieces
    ]
    return pd.concat(frames), drawn


def test_default_history_is_the_players_real_past(games, muddle):
    expected, (outcomes, _) = default_oracle(muddle), outcomes_of(games)
    for side in outcomes.itertuples():
        recent, rematch = expected[side.rating_diff]
        assert side.history_3 == pytest.approx(recent, abs=1e-6)
        assert side.opponent_history_3 == pytest.approx(expected.get(("any", -side.rating_diff), 0), abs=1e-6)
        assert (side.fresh == 0) == rematch
    assert 0.1 < (outcomes.fresh == 0).mean() < 0.4
    assert 0.5 < (outcomes.history_3 != 0).mean() < 0.95


def test_each_game_is_the_outcome_of_exactly_one_side(games, muddle):
    outcomes, drawn = outcomes_of(games)
    usable = {abs(diff) for diff in default_oracle(muddle) if not isinstance(diff, tuple)}
    assert sorted(outcomes.rating_diff.abs()) == sorted(usable)
    assert drawn.games_in(drawn.samples) == len(usable)
    assert 0.45 < outcomes.white.mean() < 0.55
    reseeded, _ = outcomes_of(games, seed=1)
    assert 0.4 < outcomes.rating_diff.isin(reseeded.rating_diff).mean() < 0.7


def test_pools_are_kept_apart(games, muddle):
    outcomes, _ = outcomes_of(games)
    speeds = muddle.speed.to_numpy()[outcomes.rating_diff.abs() - 1]
    assert (speeds == outcomes.pool).all()


def test_a_lone_focal_player_keeps_every_game_and_the_opponents_history(games, muddle):
    expected, (outcomes, _) = default_oracle(muddle), outcomes_of(games.select(player="p3", time_control="60+0"))
    chosen = muddle[muddle.base_seconds == 60]
    sides = {*(chosen.index[chosen.white == "p3"] + 1), *-(chosen.index[chosen.black == "p3"] + 1)}
    assert set(outcomes.rating_diff) == sides & set(expected)
    np.testing.assert_allclose(outcomes.history_3, [expected[diff][0] for diff in outcomes.rating_diff], atol=1e-6)
    theirs = [expected.get(("any", -diff), 0) for diff in outcomes.rating_diff]
    np.testing.assert_allclose(outcomes.opponent_history_3, theirs, atol=1e-6)


def test_a_game_between_cohorts_counts_once_in_each(games):
    halves = {"low": {"player": [f"p{n}" for n in range(6)]}, "high": {"player": [f"p{n}" for n in range(6, 12)]}}
    outcomes, drawn = outcomes_of(games, halves)
    assert not outcomes.assign(game=outcomes.rating_diff.abs()).duplicated(["game", "cohort"]).any()
    assert set(Counter(outcomes.rating_diff.abs()).values()) == {1, 2}
    assert drawn.games_in(drawn.samples) == outcomes.rating_diff.abs().nunique()


def test_rematches_can_be_left_out(games, muddle):
    outcomes, _ = outcomes_of(games, rematches=False)
    fresh = {abs(diff) for diff, side in default_oracle(muddle).items() if isinstance(side, tuple) and not side[1]}
    assert sorted(outcomes.rating_diff.abs()) == sorted(fresh)
    assert (outcomes.fresh > 0).all()


def test_the_papers_covariate(games, muddle):
    kept = muddle[muddle.rated & (muddle.event_kind == "game") & (muddle.variant == "standard")]
    expected = {}
    for career in careers(kept, lambda player, game: (player, game.base_seconds)):
        scores, session, last_start = [], [], -np.inf
        for game, diff, score, _ in career:
            session = session if game.time - last_start <= 300 else []
            scores.append(score)
            if score != 0.5:
                expected[diff] = np.mean(session[-WINDOW:]) - np.mean(scores) if session else 0
            session, last_start = [*session, score], game.time
    outcomes, _ = outcomes_of(games, paper=True)
    assert dict(zip(outcomes.rating_diff, outcomes.history_3, strict=True)) == pytest.approx(expected, abs=1e-6)
