"""The permutation check at the paper's size, and the whole default analysis."""

import tempfile

import chessdask as cd
from benchmarks.harness import Bench
from chessdask.analyses.timelines import player_timelines
from tests.winner_loser.arena import Arena


def run(bench: Bench) -> None:
    permutations = max(20, bench.size(1000))
    with tempfile.TemporaryDirectory() as folder:
        # Half of the arena's players are unnamed, which leaves 20 with 1,000 games each.
        games = Arena(players=40, rounds=1000, k_factor=11, strangers=True, seed=bench.seed).dataset(folder)
        cd.winner_loser(games, checks="permutation", permutations=20)  # loads the kernels
        timing = bench.time(lambda: cd.winner_loser(games, checks="permutation", permutations=permutations), repeat=1)
    bench.record(
        "winner/loser permutation check",
        f"{timing.cpu:.1f} CPU s",
        f"{permutations:,} refits, 20 players x 1,000 games",
    )

    count = max(20_000, bench.size(2_500_000))
    games = bench.games(count)
    player_timelines(games)  # a study shares them with the bursts
    timing = bench.time(lambda: cd.winner_loser(games), repeat=2)
    bench.record(
        "winner/loser with nulls, from timelines", f"{1e6 * timing.cpu / count:.1f} µs a game", f"{count:,} games"
    )
