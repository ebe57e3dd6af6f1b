"""The generator, checked by plain pandas and python-chess rather than by the analyses that it is meant to test."""

import chess
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import chessdask as cd
from chessdask.models.synthetic import plan as planning
from chessdask.models.synthetic.plan import Effects, Plan
from chessdask.models.synthetic.players import is_bursty, number_of
from chessdask.models.synthetic.table import make_table
from chessdask.pgn.notation import line_san

NO_EFFECTS = Effects(memory=0, bursty_share=0, winner_effect=0)
PLANTED = Plan(100_000, 400, 0, Effects())
PLAIN = Plan(100_000, 400, 0, NO_EFFECTS)


def frame_of(plan):
    games = pa.concat_tables(map(make_table, plan.batches())).to_pandas()
    return games.assign(start=games.time // 1000, line=games.moves.str[:4])


def sides_of(games):
    """One row a player and game, in each player's order, with the pause since the game before."""
    white_score = games.result.map({"1-0": 1.0, "1/2-1/2": 0.5, "0-1": 0.0}).astype(float)
    sides = pd.concat(
        games[["start", "duration", "speed"]].assign(
            player=games[own].astype(str),
            score=score,
            rating=games[f"{own}_rating"],
            change=games[f"{own}_rating_change"],
        )
        for own, score in (("white", white_score), ("black", 1 - white_score))
    ).sort_values(["player", "start"])
    before = sides.groupby("player").shift()
    return sides.assign(pause=sides.start - before.start - before.duration, score_before=before.score)


@pytest.fixture(scope="module")
def planted():
    return frame_of(PLANTED)


@pytest.fixture(scope="module")
def plain():
    return frame_of(PLAIN)


def test_games_are_legal_and_none_ends_in_mate(planted):
    for moves in [*planted.moves[:100], *planted.nlargest(20, "plies").moves]:
        board = chess.Board()
        for san in line_san(moves):
            board.push_san(san)
        assert board.ply() == len(moves) > 0
        assert any(board.legal_moves)


def test_the_tree_is_like_chess_at_the_top_and_unique_further_down(plain):
    first_moves = plain.moves.str[:1].value_counts(normalize=True)
    assert [line_san(move) for move in first_moves.index[:2]] == [["e4"], ["d4"]]
    assert first_moves.iloc[0] == pytest.approx(0.5, abs=0.05)
    assert line_san(plain.line.mode()[0]) == ["e4", "e5", "Nf3", "Nc6"]
    at_ply_8 = plain.moves.str[:8].value_counts()
    assert at_ply_8.median() == 1 and at_ply_8.max() > 1000
    assert (~plain.moves.str[:20].duplicated(keep=False)).mean() > 0.9


def test_players_play_one_game_at_a_time_in_clear_sessions(planted):
    pauses = sides_of(planted).pause.dropna()
    assert (planted.white_key.astype(str) != planted.black_key.astype(str)).all()
    assert pauses.min() > 0
    assert not pauses.between(181, 600).any()
    assert 0.6 < (pauses <= 180).mean() < 0.85


def test_each_rating_is_the_last_one_plus_its_change(planted):
    sides = sides_of(planted)
    before = sides.groupby(["player", "speed"], observed=True).shift()
    assert (sides.rating.to_numpy() - before.rating - before.change).dropna().eq(0).all()
    assert sides.change[sides.score == 1].min() >= 0 >= sides.change[sides.score == 0].max()
    assert 3 < sides.change.abs().mean() < 10


def test_players_join_and_leave(planted):
    first, last = (set(games.white) for games in (planted[:5000], planted[-5000:]))
    assert len(first & last) < 0.1 * len(first)


def winner_effect_in(games):
    """A logistic regression by Newton's method, on each player's mean rating, which carries no feedback."""
    sides = sides_of(games).reset_index(names="game")
    sides["form"] = (sides.score_before - 0.5).where(sides.pause <= 180, 0)
    sides["skill"] = sides.groupby("player").rating.transform("mean") / 174
    sides = sides.sort_values(["game", "player"])
    one, other = sides[::2], sides[1::2]
    decisive = (one.score != 0.5).to_numpy()
    x = (one[["form", "skill"]].to_numpy() - other[["form", "skill"]].to_numpy())[decisive]
    won, slopes = one.score.to_numpy()[decisive], np.zeros(2)
    for _ in range(8):
        chance = 1 / (1 + np.exp(-x @ slopes))
        information = x.T * (chance * (1 - chance)) @ x
        slopes += np.linalg.solve(information, x.T @ (won - chance))
    return slopes[0], np.linalg.inv(information)[0, 0] ** 0.5


def test_the_winner_effect_has_the_planted_size(planted, plain):
    for games, truth in ((planted, PLANTED.effects.winner_effect), (plain, 0)):
        effect, error = winner_effect_in(games)
        assert error < 0.02
        assert effect == pytest.approx(truth, abs=3 * error)


def test_openings_repeat_soon_only_with_memory(planted, plain):
    def quick_repeats_over_chance(games):
        """Repeats within 20 games, each weighed by its line's rarity. Independent draws give 1."""
        lines = pd.factorize(games.line)[0]
        counts = np.bincount(lines)
        weights = np.where(counts >= 20, len(lines) ** 2 / counts**2, 0)[lines] / (counts >= 20).sum()
        return np.mean([np.mean(weights[lag:] * (lines[lag:] == lines[:-lag])) for lag in range(1, 21)])

    assert quick_repeats_over_chance(planted) > 3 * quick_repeats_over_chance(plain)


def test_bursty_players_alone_play_their_favourite_line_in_spells():
    plan = Plan(60_000, 100, 0, Effects(memory=0, bursty_share=0.5))
    rows = []
    for name, games in frame_of(plan).groupby("white", observed=True):
        if len(games) >= 300:
            on_pet = games.line == games.line.mode()[0]
            rows.append((name, on_pet.astype(float).autocorr()))
    players, persistence = map(np.array, zip(*rows, strict=True))
    bursty = is_bursty(plan, number_of(players))
    assert 0.3 < bursty.mean() < 0.7
    assert np.median(persistence[bursty]) > 0.6
    assert np.abs(persistence[~bursty]).max() < 0.2


def test_switching_effects_off_leaves_the_schedule_and_pairings_alone(planted, plain):
    same = ["time", "speed", "duration", "white", "black"]
    pd.testing.assert_frame_equal(planted[same], plain[same])


def test_batches_join_up(monkeypatch):
    monkeypatch.setattr(planning, "BATCH_GAMES", 3000)
    games = frame_of(Plan(20_000, 400, 3, Effects()))
    assert len(games) == games.key.nunique() == 20_000
    assert games.time.is_monotonic_increasing
    assert sides_of(games).pause.min() > 0


def test_the_dataset_depends_on_the_seed_and_not_on_the_workers(tmp_path, monkeypatch):
    monkeypatch.setattr(planning, "BATCH_GAMES", 1000)

    def made(workers, seed):
        with cd.scheduler(workers=workers):
            games = cd.synthetic_games(tmp_path / f"{workers}-{seed}", 4500, seed=seed)
        assert games.provenance["synthetic"] and len(games) == 4500
        columns = ["key", "time", "white", "black_rating", "result", "moves"]
        return pa.concat_tables(chunk.read(columns) for chunk in games.chunks()).sort_by("key").to_pydict()

    assert made(1, 5) == made(3, 5) != made(1, 6)


def test_a_game_takes_under_100_bytes(small_dataset):
    assert sum(file.stat().st_size for file in small_dataset.rglob("*.parquet")) < 100 * 20_000


@pytest.mark.parametrize(("games", "players"), [(1, None), (3000, 20), (3000, 6000)])
def test_extreme_sizes(tmp_path, games, players):
    assert len(cd.synthetic_games(tmp_path, games, players=players)) == games


@pytest.mark.parametrize(
    "mistake",
    [{"games": 0}, {"games": 1e3}, {"players": 3}, {"players": 10**9}, {"seed": -1}, {"memory": 2}, {"tau_c": -1}],
)
def test_impossible_settings_are_named(tmp_path, mistake):
    with pytest.raises(cd.ChessdaskError, match=next(iter(mistake))):
        cd.synthetic_games(tmp_path, **mistake)
