"""The tags that become typed columns, and the spellings of their names and of variants."""

import re
from functools import reduce

import numpy as np

from chessdask.jit import hot_step
from chessdask.pgn.bits import at, char

TYPED_TAGS = (
    *("Event", "Site", "Date", "Round", "White", "Black", "Result", "UTCDate", "UTCTime", "WhiteElo", "BlackElo"),
    *("WhiteRatingDiff", "BlackRatingDiff", "WhiteTitle", "BlackTitle", "WhiteFideId", "BlackFideId", "ECO", "Opening"),
    *("TimeControl", "Termination", "Variant", "FEN", "SetUp", "Link", "GameId", "Time", "StartTime", "EndDate"),
    "EndTime",
)
OTHER_TAG = len(TYPED_TAGS)

# Tags without a column keep their names as written, except that these get their usual case.
USUAL_CASE = {
    name.lower(): name
    for name in (
        *("Annotator", "PlyCount", "EventDate", "EventType", "EventRounds", "EventCountry", "EventCategory", "Source"),
        *("SourceDate", "Variation", "SubVariation", "WhiteTeam", "BlackTeam", "WhiteCountry", "BlackCountry", "Board"),
        *("Section", "Stage", "Mode", "ECOUrl", "CurrentPosition", "Timezone", "Tournament", "LichessId"),
    )
}

# The variants whose moves can be replayed.
PLAYABLE_VARIANTS = {
    **dict.fromkeys(
        ["", "standard", "chess", "normal", "regular", "classical", "fromposition", "oddschess"], "standard"
    ),
    **dict.fromkeys(["chess960", "960", "fischerandom", "fischerrandom", "fischerrandomchess", "frc"], "chess960"),
    **dict.fromkeys(["wildfr", "freestyle", "freestylechess"], "chess960"),
}
_RADIX, _CODE_MASK = 131, (1 << 55) - 1  # of the hash by which names are recognised


def plain_name(name: str) -> str:
    """A name in lower-case ASCII letters and digits alone."""
    return re.sub(r"[^a-z0-9]", "", name.lower())


def _code(name: str) -> int:
    return reduce(lambda code, byte: code * _RADIX + byte & _CODE_MASK, plain_name(name).encode(), 0)


TAG_CODES = np.array(list(map(_code, TYPED_TAGS)))
PLAYABLE_CODES = np.array(list(map(_code, PLAYABLE_VARIANTS)))


@hot_step
def find_name(text: np.ndarray, start: int, stop: int, codes: np.ndarray) -> int:
    """Which of the names in `codes` the text is, ignoring case and punctuation; `len(codes)` if none."""
    code = 0
    for index in range(start, stop):
        byte = at(text, index)
        is_foreign = byte > 127 and byte != 0xC2 and byte != 0xA0  # those two spell a no-break space
        if char("a") <= byte | 32 <= char("z") or char("0") <= byte <= char("9") or is_foreign:
            code = code * _RADIX + (byte | 32) & _CODE_MASK
    place = 0
    while place < len(codes) and codes[place] != code:
        place += 1
    return place
