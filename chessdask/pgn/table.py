"""From a scanned batch to a table of games."""

import re

import numpy as np
import pyarrow as pa

from chessdask.columns import codes, from_spans, numbers
from chessdask.hashing import hash_bytes, hash_columns
from chessdask.pgn.batch import Batch
from chessdask.pgn.dates import time_columns
from chessdask.pgn.durations import durations
from chessdask.pgn.movetext import NO_RESULT
from chessdask.pgn.players import player_columns, site_columns
from chessdask.pgn.schema import PRECISIONS, RESULTS, SITES, TWIN_PLIES, Flag
from chessdask.pgn.tag_names import PLAYABLE_VARIANTS, plain_name
from chessdask.pgn.tags import Tag, Tags
from chessdask.pgn.time_control import TimeControl, parse_time_control

_UNFINISHED = RESULTS.index("*")
_RESULT_OF_DIGITS = {"10": "1-0", "01": "0-1", "1212": "1/2-1/2", "12": "1/2-1/2", "½½": "1/2-1/2", "0505": "1/2-1/2"}
_EVENT_KINDS = {  # later patterns win
    "game": r"^(rated|casual) .*game$|^(live chess|let's play)",
    "arena": r"lichess\.org/tournament/|\barena$",
    "swiss": r"lichess\.org/swiss/|\bswiss$",
    "simul": r"\bsimul(taneous)?\b",
}

Columns = dict[str, pa.Array]


def games_table(batch: Batch, rows: np.ndarray | slice, date_order: str | None) -> pa.Table:
    """Every column of GAME_SCHEMA but the source's, for the given records. Text is dictionary-encoded."""
    tags, records = Tags(batch, rows), batch.records[rows]
    columns, sites = site_columns(tags)
    columns |= _both_players(tags, sites)
    times, date_flags = time_columns(tags, date_order)
    result, result_flags = _results(tags, records["result"])
    columns |= times | _time_control_columns(tags["TimeControl"], sites["lichess"]) | _move_columns(batch, rows)
    columns |= _event_columns(tags["Event"], sites["lichess"], numbers(columns["white_rating_change"].is_valid()))
    columns |= {
        "result": result,
        "round": tags["Round"].without("-").column(),
        "termination": tags["Termination"].column(),
        "eco": tags["ECO"].column(),
        "opening": tags["Opening"].column(),
        "variant": _variants(tags["Variant"]),
        "fen": tags["FEN"].only(records["is_set_up"] != 0).column(),
        "plies": pa.array(records["plies"].astype(np.int16)),
        "flags": pa.array((records["flags"] | date_flags | result_flags).astype(np.int16)),
        "tags": tags.others(),
    }
    columns["duration"] = durations(columns, records)
    return pa.table(columns | _key_columns(columns, records["unreplayed_hash"]))


def selectable_columns(batch: Batch, rows: np.ndarray | slice, date_order: str | None, names: list[str]) -> pa.Table:
    """At least the named columns of time control, time and players, and the `flags` and `tags` of any dates."""
    tags = Tags(batch, rows)
    _, sites = site_columns(tags)
    columns = _time_control_columns(tags["TimeControl"], sites["lichess"])
    flags = np.zeros(len(batch.records[rows]), np.int16)
    if "time" in names:
        times, flags = time_columns(tags, date_order)
        columns |= times | {"tags": tags.others()}
    if not columns.keys() >= set(names):
        columns |= _both_players(tags, sites)
    return pa.table(columns | {"flags": flags})


def _both_players(tags: Tags, sites: dict[str, np.ndarray]) -> Columns:
    return player_columns(tags, "white", sites) | player_columns(tags, "black", sites)


def _results(tags: Tags, in_movetext: np.ndarray) -> tuple[pa.Array, np.ndarray]:
    """The tag decides, unless it leaves the game unfinished."""
    tag = tags["Result"].without("*")
    spelled = tag.map_each(lambda text: _RESULT_OF_DIGITS.get(re.sub(r"[\s/:.,\u2010-\u2015-]", "", text)))
    in_tag = spelled.spread(codes(spelled.values, RESULTS))
    tags.keep("Result", tag, in_tag < 0)
    in_movetext = np.where(in_movetext == NO_RESULT, _UNFINISHED, in_movetext)
    result = np.where(in_tag >= 0, in_tag, in_movetext)
    conflict = (in_movetext != _UNFINISHED) & (in_movetext != result)
    return Tag(pa.array([None, *RESULTS]), result + 1).column(), conflict * int(Flag.RESULT_CONFLICT)


def _time_control_columns(tag: Tag, on_lichess: np.ndarray) -> Columns:
    controls = [parse_time_control(text) if text else TimeControl() for text in tag.values.to_pylist()]
    speeds, bases, increments = zip(*controls, strict=True)
    by_post = on_lichess & tag.matches("^-$")  # elsewhere that says only that there was no clock
    speed = Tag(pa.array(speeds, pa.string()), tag.index).where(by_post, Tag.constant("correspondence", by_post))
    return {
        "time_control": tag.column(),
        "speed": speed.column(),
        "base_seconds": Tag(pa.array(bases, pa.int32()), tag.index).plain(),
        "increment_seconds": Tag(pa.array(increments, pa.int32()), tag.index).plain(),
    }


def _event_columns(event: Tag, on_lichess: np.ndarray, changed_rating: np.ndarray) -> Columns:
    kind = event.present().astype(np.int32)
    for number, pattern in enumerate(_EVENT_KINDS.values(), start=2):
        kind[event.matches(pattern)] = number
    # Lichess does not call its Swiss games and named arenas rated, but they change ratings.
    is_rated = changed_rating | (on_lichess & event.matches("^rated "))
    is_casual = on_lichess & event.matches("^casual ")
    return {
        "event": event.column(),
        "event_kind": Tag(pa.array([None, "tournament", *_EVENT_KINDS]), kind).column(),
        "rated": pa.array(is_rated, mask=~(is_rated | is_casual)),
    }


def _variants(tag: Tag) -> pa.Array:
    def name(text: str) -> str:
        return PLAYABLE_VARIANTS.get(plain_name(text), plain_name(text)) if text.isascii() else text

    return Tag(tag.map_each(name).values.fill_null("standard"), tag.index).column()


def _move_columns(batch: Batch, rows: np.ndarray | slice) -> Columns:
    records = batch.records[: batch.used[0]["records"]]
    columns = {}
    for name in ("moves", "clocks", "evals"):
        offsets = np.append(0, records[f"{name}_end"])
        valid = records["is_replayed"] != 0 if name == "moves" else np.diff(offsets) > 0
        column = from_spans(getattr(batch, name)[: offsets[-1]], offsets, pa.binary(), valid)
        columns[name] = column[rows] if isinstance(rows, slice) else column.take(rows)
    return columns


def _key_columns(columns: Columns, unreplayed_hash: np.ndarray) -> Columns:
    """`key` tells games apart. Games with no id that could be copies of each other share a `twin_key` other than 0."""
    has_id = numbers(columns["game_id"].is_valid())
    key = hash_columns(hash_bytes(columns["game_id"]), codes(columns["site"], SITES))
    if has_id.all():
        return {"key": pa.array(key), "twin_key": pa.nulls(len(key), pa.uint64())}
    white, black, round_, *moves = (
        hash_bytes(columns[name]) for name in ("white_key", "black_key", "round", "moves", "fen", "variant")
    )
    line = hash_columns(*moves, unreplayed_hash)
    precision = codes(columns["time_precision"], PRECISIONS)
    # Some chess.com downloads give only the time at which a game ended, and nothing else tells rematches apart.
    only_ends = numbers(columns["end_time"].is_valid()) & (precision != PRECISIONS.index("second"))
    time = np.where(only_ends, numbers(columns["end_time"]), numbers(columns["time"]))
    key = np.where(has_id, key, hash_columns(line, white, black, time, precision, round_))
    is_long = (numbers(columns["plies"]) >= TWIN_PLIES) & (white | black != 0)
    twin_key = np.where(is_long, line, key * ((white != 0) & (black != 0)))
    return {"key": pa.array(key), "twin_key": pa.array(twin_key, mask=has_id)}
