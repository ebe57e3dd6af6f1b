"""The first games in ordinal time, measured and fitted as they were played and under each null."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from chessdask.analyses.growth.measures import Measures, measure
from chessdask.analyses.line_blocks import Block, game_count, line_blocks
from chessdask.analyses.nulls import null_blocks
from chessdask.engine.branches import together
from chessdask.engine.tasks import run
from chessdask.errors import NotEnoughDataError
from chessdask.models.growth.fit import CattutoFit, fit_cattuto, number_lines
from chessdask.models.growth.starting_lines import Variety
from chessdask.store.games import Games
from chessdask.store.ordinal import ordered_lines

FEWEST_GAMES = 1000  # with fewer, the bands are so wide that any model would fit


@dataclass(frozen=True)
class Window:
    """What the models are compared with. The games themselves stay with the workers."""

    variety: Variety
    measures: Measures
    dates: tuple[str, str]
    fit: CattutoFit
    available: int  # games with a line and a date, in the window or after it
    left_out: dict[str, int]


def read_window(games: Games, depth: int, length: int, seed: int) -> Window:
    """The first `length` games, or all if there are fewer. The models describe a database from its beginning."""
    ordered = ordered_lines(games, depth, seed)
    if ordered.games < FEWEST_GAMES:
        raise NotEnoughDataError(
            f"The growth models need {FEWEST_GAMES:,} games with a full date and {depth} plies; "
            f"there are {ordered.games:,}."
        )
    played = line_blocks(games, depth, seed)
    length = min(length, game_count(played))
    blocks = [block for block in played if block.start < length]
    [fit], [(variety, measures, dates)] = together(
        partial(run, partial(_fit, length), [blocks], "Fitting the memory kernel"),
        partial(run, partial(_describe, length, seed), [blocks], "Measuring the games"),
    )
    left_out = ordered.left_out | {"after the window": ordered.games - length}
    return Window(variety, measures, dates, fit, ordered.games, left_out)


def fit_null(games: Games, depth: int, length: int, seed: int, null: str) -> CattutoFit:
    """The fit to a window of `length` games under one of the nulls."""
    return run(partial(_fit, length), [null_blocks(games, null, depth, seed, length)], "Fitting a null")[0]


def _fit(length: int, blocks: list[Block]) -> CattutoFit:
    return fit_cattuto(_column(blocks, "line", length))


def _describe(length: int, seed: int, blocks: list[Block]) -> tuple[Variety, Measures, tuple[str, str]]:
    lines = number_lines(_column(blocks, "line", length))
    first, last = np.datetime_as_string(_column(blocks, "time", length)[[0, -1]].astype("datetime64[ms]"), "D")
    return Variety.of(lines), measure(lines, seed), (str(first), str(last))


def _column(blocks: list[Block], name: str, length: int) -> np.ndarray:
    return np.concatenate([block.read(name)[name] for block in blocks])[:length]
