"""One batch of games, in the dataset's columns."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from chessdask.columns import from_spans
from chessdask.models.synthetic import players as traits
from chessdask.models.synthetic.moves import draw_moves
from chessdask.models.synthetic.openings import draw_openings
from chessdask.models.synthetic.outcomes import Outcomes, draw_outcomes
from chessdask.models.synthetic.pairing import Pairing, draw_pairing
from chessdask.models.synthetic.plan import Batch
from chessdask.models.synthetic.schedule import TIME_CONTROLS, Schedule, draw_schedule
from chessdask.pgn.schema import RESULTS

_SAME_IN_EVERY_GAME = {
    "time_precision": "second",
    "event": "Synthetic game",
    "event_kind": "game",
    "variant": "standard",
}


def make_table(batch: Batch) -> pa.Table:
    """The batch's games in time order."""
    schedule = draw_schedule(batch)
    pairing = draw_pairing(batch, schedule)
    outcomes = draw_outcomes(batch, schedule, pairing)
    openings = draw_openings(batch, pairing.players[pairing.seated].reshape(-1, 2), schedule.day)
    keys = batch.plan.bits("game", batch.games)
    moves, offsets = draw_moves(openings, keys, schedule.plies)
    everywhere = np.zeros(len(keys), np.int32)
    return pa.table(
        {
            **_schedule_columns(schedule),
            **_side_columns("white", slice(0, None, 2), pairing, outcomes),
            **_side_columns("black", slice(1, None, 2), pairing, outcomes),
            **{name: _text([value], everywhere) for name, value in _SAME_IN_EVERY_GAME.items()},
            "result": _text(RESULTS, outcomes.half_points[::2]),
            "rated": np.ones(len(keys), bool),
            "moves": from_spans(moves, offsets, pa.binary()),
            "plies": np.diff(offsets),
            "key": keys,
        }
    )


def _schedule_columns(schedule: Schedule) -> dict[str, pa.Array | np.ndarray]:
    return {
        "time": schedule.start * 1000,
        "duration": schedule.end - schedule.start,
        "speed": _text([c.speed for c in TIME_CONTROLS], schedule.control),
        "time_control": _text([f"{c.base_seconds}+{c.increment_seconds}" for c in TIME_CONTROLS], schedule.control),
        "base_seconds": np.take([c.base_seconds for c in TIME_CONTROLS], schedule.control),
        "increment_seconds": np.take([c.increment_seconds for c in TIME_CONTROLS], schedule.control),
    }


def _side_columns(colour: str, seats: slice, pairing: Pairing, outcomes: Outcomes) -> dict[str, pa.Array | np.ndarray]:
    seated = pa.array(pairing.players[pairing.seated[seats]]).dictionary_encode()
    names = traits.names(seated.dictionary.to_numpy())
    return {
        colour: pa.DictionaryArray.from_arrays(seated.indices, names),
        f"{colour}_key": pa.DictionaryArray.from_arrays(seated.indices, pc.ascii_lower(names)),
        f"{colour}_rating": outcomes.rating[seats],
        f"{colour}_rating_change": outcomes.rating_change[seats],
    }


def _text(values: Sequence[str], positions: np.ndarray) -> pa.Array:
    return pa.DictionaryArray.from_arrays(positions.astype(np.int32), values)
