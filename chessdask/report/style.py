"""One look for every figure. Each function gives keyword arguments for a matplotlib call.

The colours are Okabe and Ito's, and each role also has its own marker and dashes, so figures survive colour blindness
and grey print. A role is a name, or a number 0, 1, 2... for series of equal standing, such as depths or cohorts:

    ax.plot(x, y, **style.points("data"));  ax.errorbar(x, y, error, **style.points(2))
    ax.plot(x, y, **style.line("model"));   ax.axhline(0.5, **style.line("guide"))
    ax.fill_between(x, low, high, **style.band("null"));  ax.bar(x, y, color=style.colour("data"))
"""

from typing import Any, NamedTuple

Role = str | int


class _Look(NamedTuple):
    colour: str
    marker: str
    dashes: Any


_SERIES = (
    _Look("#0072B2", "o", "-"),
    _Look("#D55E00", "s", (0, (5, 1.5))),
    _Look("#009E73", "^", (0, (5, 1.5, 1, 1.5))),
    _Look("#CC79A7", "D", (0, (2, 1))),
    _Look("#E69F00", "v", (0, (8, 2))),
    _Look("#56B4E9", "P", (0, (3, 1, 1, 1, 1, 1))),
    _Look("#000000", "X", (0, (1, 2))),
)
_ROLES = {
    "data": _SERIES[0],
    "model": _SERIES[1],
    "rival": _SERIES[2],  # a second model
    "paper": _SERIES[3],  # a published value
    "null": _Look("#666666", "x", (0, (3, 2))),
    "second_null": _SERIES[4],
    "third_null": _SERIES[5],
    "fit": _Look("#000000", "+", "-"),
    "guide": _Look("#999999", "|", (0, (1, 1.5))),  # zero, one half, a reference slope
}

SETTINGS: dict[Any, Any] = {
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.titley": 1.0,  # else matplotlib measures every tick to place the title
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.labelsize": 7.5,
    "ytick.labelsize": 7.5,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.2,
    "legend.fontsize": 7,
    "legend.framealpha": 0.75,
    "legend.edgecolor": "none",
    "legend.labelspacing": 0.3,
    "legend.borderaxespad": 0.2,
    "text.parse_math": False,  # a name may hold dollar signs
    "text.usetex": False,
    "svg.fonttype": "none",  # text stays text: smaller, quicker and editable
    "svg.hashsalt": "chessdask",  # the same figure gives the same file
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "savefig.dpi": 300,
    "savefig.bbox": None,
}


def colour(role: Role) -> str:
    """The role's colour."""
    return _look(role).colour


def line(role: Role, **changes: Any) -> dict[str, Any]:
    """A curve without markers."""
    return {"color": colour(role), "linestyle": _look(role).dashes, **changes}


def points(role: Role, **changes: Any) -> dict[str, Any]:
    """Markers alone; `linestyle="-"` joins them."""
    return {"color": colour(role), "marker": _look(role).marker, "linestyle": "none", **changes}


def band(role: Role = "null", **changes: Any) -> dict[str, Any]:
    """A pale area, for an interval or an ensemble's range."""
    return {"color": colour(role), "alpha": 0.2, "linewidth": 0, **changes}


def _look(role: Role) -> _Look:
    return _ROLES[role] if isinstance(role, str) else _SERIES[role % len(_SERIES)]
