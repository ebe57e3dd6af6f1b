"""What is known about a game: the columns of dataset format 1, and the values that they take."""

from enum import IntFlag

import pyarrow as pa

SITES = ("lichess", "chess.com")
SPEEDS = ("ultrabullet", "bullet", "blitz", "rapid", "classical", "correspondence")
RESULTS = ("0-1", "1/2-1/2", "1-0", "*")  # a finished game's index is twice White's score
PRECISIONS = ("year", "month", "day", "second")
EVENT_KINDS = ("game", "arena", "swiss", "simul", "tournament")
SECOND, DAY = 1000, 86_400_000  # in milliseconds, the unit of times
TWIN_PLIES = 40  # from this length on, equal moves suggest one game even under other spellings


class Flag(IntFlag):
    """Defects of a game that was stored with whatever is sound in it."""

    ILLEGAL_MOVE = 1
    UNREADABLE_MOVE = 2
    AMBIGUOUS_MOVE = 4
    NULL_MOVE = 8
    BAD_SETUP = 16
    BAD_CASTLING_RIGHTS = 32
    MALFORMED_TAG = 64
    UNCLOSED_VARIATION = 128
    RESULT_CONFLICT = 256
    IMPOSSIBLE_DATE = 512
    AMBIGUOUS_DATE = 1024


def _both_sides(suffix: str, kind: pa.DataType) -> list[pa.Field]:
    return [pa.field(f"white{suffix}", kind), pa.field(f"black{suffix}", kind)]


GAME_SCHEMA = pa.schema(
    [
        pa.field("time", pa.timestamp("ms", "UTC")),  # the start, or the first instant of a partial date
        pa.field("time_precision", pa.string()),  # PRECISIONS; null with no date
        *_both_sides("", pa.string()),  # display names; null if unknown
        *_both_sides("_rating", pa.int16()),
        pa.field("result", pa.string()),  # RESULTS
        pa.field("speed", pa.string()),  # SPEEDS
        pa.field("plies", pa.int16(), nullable=False),
        pa.field("site", pa.string()),  # SITES; null for any other game
        pa.field("game_id", pa.string()),
        pa.field("event", pa.string()),
        pa.field("event_kind", pa.string()),  # EVENT_KINDS
        pa.field("place", pa.string()),  # the Site tag, unless site and game_id say it all
        pa.field("round", pa.string()),
        pa.field("rated", pa.bool_()),
        *_both_sides("_key", pa.string()),  # "lichess:account", or a folded name; null if unknown
        *_both_sides("_fide_id", pa.int32()),
        *_both_sides("_title", pa.string()),
        *_both_sides("_rating_change", pa.int16()),
        pa.field("end_time", pa.timestamp("ms", "UTC")),  # only where the source records it
        pa.field("duration", pa.int32()),  # seconds: to end_time, or else estimated from the clocks
        pa.field("time_control", pa.string()),  # as written
        pa.field("base_seconds", pa.int32()),
        pa.field("increment_seconds", pa.int32()),
        pa.field("termination", pa.string()),
        pa.field("variant", pa.string()),  # "standard", "chess960", "atomic", ...
        pa.field("fen", pa.string()),  # null for the usual start
        pa.field("eco", pa.string()),
        pa.field("opening", pa.string()),
        pa.field("moves", pa.binary()),  # one byte a ply, see move_codes; null for other variants
        pa.field("clocks", pa.binary()),  # see readings
        pa.field("evals", pa.binary()),
        pa.field("tags", pa.map_(pa.string(), pa.string())),  # every tag that no column holds
        pa.field("flags", pa.int16(), nullable=False),  # Flag
        pa.field("key", pa.uint64(), nullable=False),  # a hash of the site and id, or of players, date and moves
        pa.field("twin_key", pa.uint64()),  # equal for games without an id that could be copies of each other
        pa.field("source", pa.string()),
        pa.field("source_frame", pa.int64(), nullable=False),  # where its pzstd frame starts in the file, else 0
        pa.field("source_offset", pa.int64(), nullable=False),  # bytes of text from that frame's start
    ]
)
