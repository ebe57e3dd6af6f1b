"""Games as a notebook shows them. Only the manifest is read, so it is instant for any dataset."""

import numpy as np
from markupsafe import Markup

from chessdask.store.games import Games

_MOST_SOURCES = 3
_ROW = Markup('<tr><th>{}</th><td style="text-align: left">{}</td></tr>')
_CARD = Markup(
    "<div><strong>Games</strong> in <code>{}</code><table>{}</table>"
    "<code>.info()</code>, <code>.players()</code>, <code>.select(...)</code>, <code>.to_pandas()</code></div>"
)


def as_html(games: Games) -> str:
    facts = {
        "records": ", ".join(f"{count:,} {fate}" for fate, count in games.summary.items() if count) or "none",
        "sources": _sources(games.provenance["sources"]),
        "dates": _dates(games),
        "selection": str(games.selection) or "all games",
    }
    return str(_CARD.format(str(games.location), Markup().join(_ROW.format(*fact) for fact in facts.items())))


def _sources(names: list[str]) -> str:
    listed = ", ".join(name.rpartition("/")[2] or name for name in names[:_MOST_SOURCES])
    return f"{listed} and {len(names) - _MOST_SOURCES:,} more" if len(names) > _MOST_SOURCES else listed


def _dates(games: Games) -> str:
    parts = games.manifest.parts_in("games")
    times = [time for part in parts for time in (part.first_time, part.last_time) if time is not None]
    if not times:
        return "none"
    first, last = np.array([min(times), max(times)], "M8[ms]").astype("M8[D]")
    return f"{first} to {last}"
