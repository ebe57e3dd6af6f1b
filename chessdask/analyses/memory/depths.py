"""H of the lines at other depths."""

from functools import partial

import pandas as pd

from chessdask.analyses.memory.series import measure_uniform
from chessdask.engine.tasks import fold
from chessdask.stats.assignments import Spread
from chessdask.stats.dfa import Windows, merge_each
from chessdask.stats.lanes import WIDTH
from chessdask.store.games import Games
from chessdask.store.line_ids import line_ids, word_count
from chessdask.store.time_order import TimePiece, time_order, word_names

DEPTHS = (1, 2, 3, 4, 6, 8, 12, 16)
ASSIGNMENTS = WIDTH


def hurst_by_depth(games: Games, depth: int, order: int, seed: int, fewest_games: int) -> pd.DataFrame:
    """A row for each of DEPTHS and `depth` that enough games reach. The uniform rule needs no count of the lines."""
    in_time = time_order(games, max(depth, *DEPTHS), seed)
    starts = {plies: in_time.starts(plies) for plies in sorted({depth, *DEPTHS})}
    totals = {plies: before[-1] for plies, before in starts.items() if before[-1] >= fewest_games}
    jobs = [(piece, [starts[plies][number] for plies in totals]) for number, piece in enumerate(in_time.pieces)]
    measured = fold(partial(_measure_piece, totals, seed), jobs, merge_each, "DFA by depth")
    rows = [
        (plies, total, "uar", *Spread.of(windows.fluctuations(order).hurst))
        for (plies, total), windows in zip(totals.items(), measured, strict=True)
    ]
    return pd.DataFrame(rows, columns=["depth", "games", "rule", "hurst", "sd"])


def _measure_piece(totals: dict[int, int], seed: int, job: tuple[TimePiece, list[int]]) -> list[Windows]:
    piece, starts = job
    *words, plies = piece.games.read([*word_names(max(totals)), "plies"]).values()
    return [
        measure_uniform(line_ids(words[: word_count(depth)], depth)[plies >= depth], start, total, ASSIGNMENTS, seed)
        for (depth, total), start in zip(totals.items(), starts, strict=True)
    ]
