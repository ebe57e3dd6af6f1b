"""Where a game was played and by whom: the columns that identify games and players."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from chessdask.columns import byte_spans, from_spans, numbers
from chessdask.jit import kernel
from chessdask.pgn.bits import at, load_word
from chessdask.pgn.names import account_keys, folded
from chessdask.pgn.schema import SITES
from chessdask.pgn.tags import Tag, Tags

_LICHESS, _ID_BYTES = np.array(list(b"https://lichess.org/"), np.uint8), 8
_LICHESS_GAME = (
    r"^(?:https?://)?(?:\w+\.)?lichess\.org/(?P<id>[A-Za-z0-9]{8})(?:\w{4})?(?:/white|/black|/)?(?:[#?].*)?$"
)
_LICHESS_PAGES = ("analysis", "training", "practice", "streamer")  # addresses that only look like a game's
_PAGE_WORDS = np.frombuffer("".join(_LICHESS_PAGES).encode(), np.int64)
_CHESS_COM_GAME = r"^https?://(?:www\.)?chess\.com/(?:analysis/)?(?:game/)?(live|daily)/(?:game/)?(\d+)\b.*$"
_IS_ALPHANUMERIC = np.array([bytes([byte]).isalnum() for byte in range(256)])
_NO_NAME = r"^(nn|unknown|[-?.,*_ ]+)$"  # as folded


def site_columns(tags: Tags) -> tuple[dict[str, pa.Array], dict[str, np.ndarray]]:
    """The columns site, game_id and place, and which games belong to each site."""
    place, link, id_tag = tags["Site"], tags["Link"], tags["GameId"]
    game_id = _lichess_ids(place)
    place = place.only(~game_id.present()).compacted().distinct()
    on_lichess = game_id.present() | place.matches(r"^(https?://)?lichess\.org/?$")
    game_id = game_id.where(on_lichess & ~game_id.present(), id_tag)
    tags.keep("GameId", id_tag, ~on_lichess)

    is_linked = link.matches(_CHESS_COM_GAME) & ~on_lichess
    game_id = game_id.where(
        is_linked, link.map(lambda links: pc.replace_substring_regex(links, _CHESS_COM_GAME, r"\1/\2"))
    )
    tags.keep("Link", link, ~is_linked)
    names_chess_com = place.matches(r"^(https?://)?(www\.)?chess\.com/?$")
    on_chess_com = is_linked | names_chess_com

    columns = {
        "site": Tag(pa.array([None, *SITES]), on_lichess + 2 * on_chess_com).column(),
        "game_id": game_id.plain(),
        "place": place.only(~on_lichess & ~names_chess_com).column(),
    }
    return columns, dict(zip(SITES, (on_lichess, on_chess_com), strict=True))


def _lichess_ids(sites: Tag) -> Tag:
    """The id in each address of a Lichess game. A dump has a new one for every game, so the usual form goes first."""
    words = _usual_ids(*byte_spans(sites.values))
    is_usual = (words != 0) & ~np.isin(words, _PAGE_WORDS)
    has_other = ~sites.spread(is_usual)
    others = sites.only(has_other).compacted().distinct()
    others = others.map(lambda values: pc.struct_field(pc.extract_regex(values, _LICHESS_GAME), 0))
    usual = from_spans(words.view(np.uint8), np.arange(len(words) + 1) * _ID_BYTES, pa.string(), is_usual)
    return Tag(usual, sites.index).where(has_other, others.without(*_LICHESS_PAGES))


@kernel
def _usual_ids(data: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The id in each address like https://lichess.org/8w6LGOkS, as one word; 0 for any other text."""
    words = np.zeros(len(offsets) - 1, np.int64)
    for row in range(len(words)):
        start, id_start = at(offsets, row), at(offsets, row + 1) - _ID_BYTES
        if id_start - start == len(_LICHESS):
            is_usual = True
            for index in range(len(_LICHESS)):
                is_usual &= at(data, start + index) == _LICHESS[index]
            for index in range(_ID_BYTES):
                is_usual &= _IS_ALPHANUMERIC[at(data, id_start + index)]
            words[row] = load_word(data, id_start) * is_usual
    return words


def player_columns(tags: Tags, side: str, sites: dict[str, np.ndarray]) -> dict[str, pa.Array]:
    """One side's name, key, FIDE id, title, rating and rating change."""
    prefix = side.title()
    name, title = tags[prefix].distinct(), tags[f"{prefix}Title"].without("-").map(pc.utf8_upper)
    rating = _integers(tags, f"{prefix}Elo", pa.int16(), least=1)

    is_online = np.logical_or.reduce(list(sites.values()))
    key = name.only(~is_online).map(folded)
    key = key.only(~key.matches(_NO_NAME))
    for site, games in sites.items():
        if games.any():
            key = key.where(games, Tag(account_keys(site, name.values), name.index))
    if rating.null_count:
        # Lichess's own engine and its guests have no rating. A rated Anonymous is a real account.
        unrated = sites["lichess"] & numbers(rating.is_null())
        title = title.where(unrated & name.matches("^lichess AI level"), Tag.constant("BOT", unrated))
        key = key.only(~(unrated & name.matches("^Anonymous$")))
    return {
        side: name.column(),
        f"{side}_key": key.column(),
        f"{side}_title": title.column(),
        f"{side}_rating": rating,
        f"{side}_rating_change": _integers(tags, f"{prefix}RatingDiff", pa.int16(), least=-9999),
        f"{side}_fide_id": _integers(tags, f"{prefix}FideId", pa.int32(), least=1),
    }


def _integers(tags: Tags, name: str, kind: pa.DataType, least: int) -> pa.Array:
    """A numeric tag, null below `least`. Lichess marks a provisional rating with a question mark."""
    tag = tags[name].without("-")
    if tag.is_absent:
        return pa.nulls(len(tag.index), kind)
    digits = 4 if kind == pa.int16() else 9
    values = pc.struct_field(pc.extract_regex(tag.values, rf"^\+?(?P<n>-?\d{{1,{digits}}})(?:\.0*)?\??$"), 0).cast(kind)
    if values.null_count > tag.values.null_count:
        tags.keep(name, tag, tag.spread(numbers(values.is_null())))
    return Tag(pc.if_else(pc.less(values, least), None, values), tag.index).plain()
