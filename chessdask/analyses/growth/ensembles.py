"""Many runs of many settings of the models, as delayed tasks that write their measures into Zarr."""

import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import product
from typing import Any

import dask
import numpy as np
import zarr

from chessdask import __version__
from chessdask.analyses.growth.measures import DIMENSIONS, Measures, coordinates, measure
from chessdask.analyses.zarr_groups import consolidate, writable_array
from chessdask.engine.tasks import run_delayed
from chessdask.engine.workers import check_workers
from chessdask.locations import Location
from chessdask.models.growth.simulation import GrowthModel, run_seed

_STEPS_A_TASK = 10_000_000  # enough to hide the cost of a task and its writes, which hold the GIL
_FEWEST_BATCHES = 4  # of one model, to share among the workers


@dataclass(frozen=True)
class Ensembles:
    """`replicates` runs of `length` games for each model. `models` lists the cells of `axes`, the last axis fastest."""

    axes: dict[str, list[Any]]
    models: list[GrowthModel]
    length: int
    replicates: int
    seed: int

    def __post_init__(self) -> None:
        for model in self.models:
            model.check_length(self.length)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.axes.values()))

    @property
    def batch_size(self) -> int:
        """Runs in one task, and so in one chunk. The workers have no say, so any cluster can resume any other's."""
        return max(min(_STEPS_A_TASK // self.length, self.replicates // _FEWEST_BATCHES), 1)

    @property
    def description(self) -> dict[str, Any]:
        """All that decides the outcome and its chunks, as JSON."""
        settings = [asdict(model) | {"tau_c": str(model.tau_c)} for model in self.models]  # JSON has no infinity
        runs = {"length": self.length, "replicates": self.replicates, "seed": self.seed, "batch": self.batch_size}
        return {"version": __version__, "axes": list(self.axes), "settings": settings, **runs}

    def store_in(self, folder: Location) -> Location:
        """A name that only these ensembles have, so that no others are ever resumed or overwritten."""
        return folder / f"growth-{hashlib.sha256(json.dumps(self.description).encode()).hexdigest()[:16]}.zarr"


@dataclass(frozen=True)
class _Batch:
    """One task's runs of one model."""

    model: GrowthModel
    cell: tuple[int, ...]
    replicates: range
    length: int
    seed: int

    @property
    def region(self) -> tuple[Any, ...]:
        return (*self.cell, slice(self.replicates.start, self.replicates.stop))


def run_ensembles(ensembles: Ensembles, store: Location) -> list[Measures]:
    """Do the runs that the store lacks. Gives each model's measures, with runs along the first axis."""
    arrays = _create_arrays(ensembles, store)
    check_workers([store / "zarr.json"])
    done = arrays["done"][...]
    waiting = [batch for batch in _batches(ensembles) if not done[batch.region].all()]
    run_delayed([dask.delayed(partial(_run_batch, batch))(store.url) for batch in waiting], "Running the models")
    stored = [arrays[name][...] for name in Measures._fields]
    return [Measures(*(array[cell] for array in stored)) for cell in np.ndindex(ensembles.shape)]


def _batches(ensembles: Ensembles) -> list[_Batch]:
    runs, size = range(ensembles.replicates), ensembles.batch_size
    cells = zip(ensembles.models, np.ndindex(ensembles.shape), strict=True)
    return [
        _Batch(model, cell, runs[first : first + size], ensembles.length, ensembles.seed)
        for (model, cell), first in product(cells, runs[::size])
    ]


def _run_batch(batch: _Batch, url: str) -> None:
    runs = [measure_run(batch.model, batch.length, batch.seed, replicate) for replicate in batch.replicates]
    columns = dict(zip(Measures._fields, zip(*runs, strict=True), strict=True))
    for name, values in (columns | {"done": (True,) * len(runs)}).items():  # `done` last, so it never lies
        writable_array(url, name)[batch.region] = np.array(values)


def measure_run(model: GrowthModel, length: int, seed: int, replicate: int) -> Measures:
    stream = run_seed(model, seed, replicate)
    return measure(model.simulate(length, stream), seed=int(np.random.default_rng(stream).integers(2**63)))


def _create_arrays(ensembles: Ensembles, store: Location) -> dict[str, Any]:
    """Make whatever is missing of the labelled arrays, each with one chunk for each batch."""
    group = zarr.open_group(
        store.url, mode="a", zarr_format=3, use_consolidated=False, attributes=ensembles.description
    )
    labels: dict[str, Any] = {
        **ensembles.axes,
        "replicate": range(ensembles.replicates),
        **coordinates(ensembles.length),
    }
    for name, values in labels.items():
        _write_labels(group, name, values)
    arrays = {}
    for name in (*DIMENSIONS, "done"):
        own = DIMENSIONS.get(name, [])
        sizes = [len(labels[dimension]) for dimension in own]
        arrays[name] = group.require_array(
            name,
            shape=(*ensembles.shape, ensembles.replicates, *sizes),
            chunks=(*[1] * len(ensembles.axes), ensembles.batch_size, *sizes),
            dtype=float if own else bool,
            fill_value=math.nan if own else False,
            dimension_names=[*ensembles.axes, "replicate", *own],
        )
    consolidate(store.url)
    return arrays


def _write_labels(group: zarr.Group, name: str, labels: Sequence[Any]) -> None:
    values = np.asarray(labels)
    dtype = np.dtypes.StringDType() if values.dtype.kind == "U" else values.dtype
    group.require_array(name, shape=values.shape, dtype=dtype, dimension_names=[name])[:] = values
