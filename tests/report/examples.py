"""Small results, with awkward text wherever a user's text can go."""

from functools import partial

import numpy as np
import pandas as pd

from chessdask.report import Plot, Result, Section, style

AWKWARD = '<img src=x onerror="alert(1)"> $\\frac$ & 丁\x01'


def draw_curve(label, ax):
    k = np.logspace(0, 6, 13)
    ax.loglog(k, k**-1.5, label=label, **style.points("data"))
    ax.set(xlabel="popularity", ylabel="share")


def example(name="first", label="games", **changes):
    table = pd.DataFrame({"player": ["=1+1", label], "score": [0.12345, np.nan], "games": [12_345, 2]})
    section = Section(
        f"About {label}",
        f"A finding on {label}.",
        notes=[f"A note on {label}."],
        plots=[Plot(f"{name}_curve", f"A curve of {label}.", partial(draw_curve, label))],
        tables={f"A table of {label}": table},
    )
    fields = {
        "summary": {"hurst": np.float64("nan"), "counts": np.arange(2)},
        "tables": {f"{name}_players": table},
        "sections": [section],
        "parameters": {"depth": 4},
        "seed": 7,
        "provenance": {"sources": [label], "synthetic": False},
        "games_used": 12_347,
        "left_out": {"no full date": 5, "bots": 0},
    }
    return Result(name, f"The {name} analysis", **fields | changes)
