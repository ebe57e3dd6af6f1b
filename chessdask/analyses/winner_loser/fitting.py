"""Running a fit on Dask over stored blocks of players, and storing what it finds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from chessdask.engine.tasks import fold
from chessdask.locations import Location
from chessdask.models.winner_loser import Blocks, PlayerGames, Posterior, player_draws, player_summaries

_MOST_DRAWS_A_PART = 2_000_000


def stored_blocks(read: Callable[[Any], PlayerGames], items: Sequence[Any], label: str) -> Blocks:
    """Passes on Dask with a task for each item. `read(item)` runs once in every pass, so it should be cheap."""
    return lambda chunk, merge: fold(partial(_on_block, chunk, read), items, merge, label)


def _on_block(chunk: Callable[[PlayerGames], Any], read: Callable[[Any], PlayerGames], item: Any) -> Any:
    return chunk(read(item))


def diagnostics(posterior: Posterior) -> dict[str, Any]:
    """The size of a fit and how far it can be trusted, for a summary."""
    return {
        "players": posterior.players,
        "games": posterior.games,
        "draws": len(posterior.points.scales),
        "effective_draws": round(posterior.effective_draws),
        "pareto_k": posterior.pareto_k,
        "approximation_error": posterior.approximation_error,
    }


def parameter_rows(posterior: Posterior) -> pd.DataFrame:
    """A row for each global parameter. `low` and `high` bound its central 95% interval."""
    rows = [
        (name, draws.mean(), draws.std(ddof=1), *np.quantile(draws, [0.025, 0.5, 0.975]))
        for name, draws in posterior.draws.items()
    ]
    return pd.DataFrame(rows, columns=["parameter", "mean", "sd", "low", "median", "high"])


def write_draws(url: str, posterior: Posterior, group: str = "", labels: Mapping[str, str] | None = None) -> None:
    """Add the global draws to a Zarr store as `group`/posterior, which ArviZ and xarray open as one chain."""
    import zarr

    root = zarr.open_group(url, mode="a", zarr_format=3)
    attributes = {**(labels or {}), **diagnostics(posterior), "inference_library": "chessdask"}
    target = root.create_group(f"{group}/posterior".lstrip("/"), attributes=attributes)
    for name, size in (("chain", 1), ("draw", len(posterior.points.scales))):
        target.create_array(name, data=np.arange(size), dimension_names=[name])
    for name, draws in posterior.draws.items():
        target.create_array(name, data=draws[None], dimension_names=["chain", "draw"])


@dataclass(frozen=True)
class PlayerTables:
    """Writes Parquet parts under `folder`/players and, `with_draws`, under `folder`/player_draws, from inside tasks.

    `labels` become constant columns, so that several fits can share the tables.
    """

    folder: Location
    labels: Mapping[str, str]
    posterior: Posterior
    with_draws: bool

    def write(self, block: PlayerGames, names: pa.Array, part: str) -> pa.Table:
        """Write a block's players, whose `names` are in its order, and give their rows of the players' table."""
        if self.with_draws:
            self._write_draws(block, names, part)
        return self._write(
            "players", part, player_summaries(block, self.posterior) | {"player": names, "id": block.players}
        )

    def _write_draws(self, block: PlayerGames, names: pa.Array, part: str) -> None:
        first = 0
        for some in block.split(_MOST_DRAWS_A_PART // len(self.posterior.points.scales)):
            alpha, beta = player_draws(some, self.posterior)
            player, draw = np.indices(alpha.shape).reshape(2, -1)
            columns = {"player": names.take(first + player), "draw": draw, "alpha": alpha.ravel(), "beta": beta.ravel()}
            self._write("player_draws", f"{part}-{first}", columns)
            first += len(some.players)

    def _write(self, table: str, part: str, columns: dict[str, Any]) -> pa.Table:
        labels = {name: pa.repeat(label, len(columns["player"])) for name, label in self.labels.items()}
        rows = pa.table(labels | columns)
        with (self.folder / f"{table}/{part}.parquet").writing() as file:
            pq.write_table(rows, file, use_dictionary=[*labels, "player"])
        return rows
