"""Limits on one record, set well above anything real. A record past any of them is rejected."""

MAX_PLIES = 20_000  # the longest legal game has 17,697
MAX_RECORD_BYTES = 8 << 20
MAX_COMMENT_BYTES = 1 << 20
MAX_TAGS = 1_000
MAX_NESTING = 10_000

# Why a record was rejected, by the scanner's code; 0 is a game.
REJECTIONS = (
    "",
    f"longer than {MAX_RECORD_BYTES >> 20} MiB",
    f"more than {MAX_PLIES:,} plies",
    f"more than {MAX_TAGS:,} tags",
    f"variations nested more than {MAX_NESTING:,} deep",
    "unclosed comment",
    "no tags and no legal first move",
    "cut off by the end of a truncated file",
)
ACCEPTED, TOO_LONG, TOO_MANY_PLIES, TOO_MANY_TAGS, TOO_DEEP, UNCLOSED_COMMENT, NO_GAME, CUT_OFF = range(len(REJECTIONS))
