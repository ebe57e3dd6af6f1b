"""Reading text through the product's reader, without a dataset."""

import pyarrow as pa

from chessdask.pgn.notation import san_lists
from chessdask.pgn.ranges import Range
from chessdask.pgn.reader import GameReader, ReadOptions
from chessdask.pgn.readings import clock_lists, eval_lists
from chessdask.pgn.schema import Flag
from chessdask.pgn.sources import find_streams

PLACE = ("source", "source_frame", "source_offset")


def rows(table, places=False):
    """Games as dictionaries of plain values."""
    pawns, mates = eval_lists(table["evals"], table["plies"])
    plain = {
        "moves": san_lists(table["moves"], table["fen"]),
        "clocks": clock_lists(table["clocks"], table["plies"]),
        "evals": pawns,
        "mates": mates,
    }
    stored = {name: table[name] for name in table.column_names if places or name not in PLACE}
    return [game | {"flags": Flag(game["flags"])} for game in pa.table(stored | plain).to_pylist()]


def read_file(path, places=False, **options):
    """The file's games, and the reasons for its rejected records."""
    reader = GameReader(ReadOptions(**options), lambda count: None)
    ranges = [Range(stream) for stream in find_streams([path]).streams]
    games = [game for table in reader.read(ranges) for game in rows(table, places)]
    reasons = [reason for table in reader.rejections for reason in table["reason"].to_pylist()]
    assert sum(account.read - account.filtered for account in reader.accounts) == len(games) + len(reasons)
    return games, reasons
