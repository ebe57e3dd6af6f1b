"""Datasets made from a few plain columns."""

import numpy as np
import pandas as pd
import pyarrow as pa

from chessdask.hashing import salted
from chessdask.pgn.names import account_keys, folded
from chessdask.pgn.notation import parse_line
from chessdask.pgn.schema import GAME_SCHEMA
from chessdask.store.writing import write_dataset

DEFAULTS = {"white": "Ann", "black": "Bob", "result": "1-0", "speed": "blitz", "variant": "standard", "rated": True}
ANY_MOVES = bytes(range(10))  # they compare like a line, but need not spell legal chess


def make_dataset(folder, parts=1, **columns):
    """Games with these columns of GAME_SCHEMA, each a sequence or one value for all, written as `parts` tables.

    `time` may be text, datetimes or seconds since 1970, and by default is a game every ten minutes. `moves` may be SAN
    text ("e4 e5") or bytes. Keys, plies and the time's precision follow from the rest unless they are given.
    """
    frame = pd.DataFrame(DEFAULTS | {"moves": ANY_MOVES} | columns).reset_index(drop=True)
    rows = np.arange(len(frame))
    times = frame.get("time", pd.Series(1_700_000_000 + 600 * rows))
    how = {"unit": "s"} if pd.api.types.is_numeric_dtype(times) else {"format": "ISO8601"}
    frame["time"] = pd.to_datetime(times, utc=True, **how)
    frame["moves"] = frame["moves"].map({line: _move_bytes(line) for line in frame["moves"].dropna().unique()})
    derived = {
        "time_precision": np.where(frame["time"].isna(), None, "second"),
        "plies": frame["moves"].map(len, na_action="ignore").fillna(0),
        "key": salted(rows, 0),
        "white_key": _keys(frame["white"], frame.get("site")),
        "black_key": _keys(frame["black"], frame.get("site")),
    }
    values = derived | dict(frame.items())
    table = pa.table({name: _column(column, GAME_SCHEMA.field(name).type) for name, column in values.items()})
    return write_dataset(table.take, np.array_split(rows, parts), folder, "test games")


def _column(values, kind):
    return pa.array(values, from_pandas=True).cast(kind)


def _move_bytes(line):
    return line if isinstance(line, bytes) else parse_line(line)


def _keys(names, sites):
    names = _column(names, pa.string())
    keys = folded(names).to_numpy(zero_copy_only=False)
    for site in [] if sites is None else sites.dropna().unique():
        keys = np.where(sites == site, account_keys(site, names).to_numpy(zero_copy_only=False), keys)
    return keys
