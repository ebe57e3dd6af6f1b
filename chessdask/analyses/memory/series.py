"""The series that the rules make of a block of lines: measured by DFA, and stored for the user."""

from functools import partial
from typing import Any

import numpy as np

from chessdask.analyses.line_blocks import Block, game_count
from chessdask.analyses.zarr_groups import consolidate, writable_array
from chessdask.engine.ordering import distinct_values
from chessdask.engine.scratch import Scratch
from chessdask.engine.tasks import fold, run
from chessdask.report import Arrays
from chessdask.stats.assignments import RULES, Assignments, Spread, uniform_values
from chessdask.stats.dfa import Windows

_NOISE_SERIES = 24
_STORED_TYPES = {"line": "uint64", "time": "int64", "par": "int64", "gar": "float64", "uar": "float64"}
_TIME_UNITS: dict[str, Any] = {"units": "milliseconds since 1970-01-01", "calendar": "proleptic_gregorian"}


def value_table(block: Block, rules: Assignments) -> tuple[np.ndarray, np.ndarray]:
    """`table[line, series]` for the block's distinct lines, and each game's row in it."""
    columns = block.read("line", "popularity")
    lines, rows = distinct_values(columns["line"])
    popularity = np.empty(len(lines))
    popularity[rows] = columns["popularity"]
    return rules.values(lines, popularity), rows


def measure(blocks: list[Block], rules: Assignments, label: str) -> Windows:
    """DFA of all the series of a sequence of lines."""
    return fold(partial(_measure_block, rules, game_count(blocks)), blocks, Windows.merge, f"DFA, {label}")


def measure_uniform(lines: np.ndarray, start: int, total: int, count: int, seed: int) -> Windows:
    """DFA of a stretch of `total` lines under `count` assignments of the uniform rule, with no table of lines."""
    windows = Windows.by_length(count, total, start)
    return windows.extend(len(lines), lambda rows: uniform_values(lines[rows], count, seed))


def chance_error(blocks: list[Block], order: int, seed: int) -> float:
    """The standard deviation of H among series of white noise that are as long as these."""
    windows = fold(partial(_measure_noise, game_count(blocks), seed), blocks, Windows.merge, "DFA, white noise")
    return Spread.of(windows.fluctuations(order).hurst).sd


def store_series(blocks: list[Block], rules: Assignments, scratch: Scratch) -> Arrays:
    """Write each game's line, time and value by each rule (the first assignment of a random one) as a Zarr group."""
    import zarr
    from zarr.codecs import BloscCodec

    url = (scratch.location / "series.zarr").url
    group = zarr.open_group(url, mode="w", attributes={"seed": rules.seed})
    for name, kind in _STORED_TYPES.items():
        group.create_array(
            name,
            shape=(game_count(blocks),),
            chunks=(blocks[0].rows,),  # a chunk for each task, since Zarr has no locks
            dtype=kind,
            compressors=BloscCodec(cname="lz4", clevel=1, shuffle="noshuffle"),
            dimension_names=["ordinal"],
            attributes=_TIME_UNITS if name == "time" else {},
        )
    consolidate(url)
    run(partial(_store_block, url, rules), blocks, "Storing series")
    return Arrays(url, scratch)


def _measure_block(rules: Assignments, total: int, block: Block) -> Windows:
    return Windows.by_length(rules.series, total, block.start).look_up(*value_table(block, rules))


def _measure_noise(total: int, seed: int, block: Block) -> Windows:
    all_different = np.arange(block.start, block.start + block.rows)
    return measure_uniform(all_different, block.start, total, _NOISE_SERIES, seed)


def _store_block(url: str, rules: Assignments, block: Block) -> None:
    table, rows = value_table(block, rules)
    columns = block.read("line", "time") | {rule: table[:, rules.columns(rule).start].take(rows) for rule in RULES}
    for name, column in columns.items():
        writable_array(url, name)[block.start : block.start + block.rows] = column
