"""Slow, plain computations of what `bursts` reports."""

import numpy as np
import pandas as pd

from chessdask.hashing import salted
from chessdask.pgn.notation import line_san
from chessdask.stats.tally import Tally
from chessdask.stats.weibull import fit_weibull


def naive_statistics(gaps):
    """NaN among the gaps marks a break in the series."""
    gaps = pd.Series(gaps, dtype=float)
    events, ratio = gaps.count() + 1, gaps.std(ddof=0) / gaps.mean()
    above, below = np.sqrt(events + 1), np.sqrt(events - 1)
    with np.errstate(invalid="ignore", divide="ignore"):
        memory = gaps.corr(gaps.shift())
    return {
        "events": events,
        "mean_gap": gaps.mean(),
        "burstiness": (ratio - 1) / (ratio + 1),
        "finite_burstiness": (above * ratio - below) / ((above - 2) * ratio + below),
        "memory": memory,
    }


def games_in_order(games, depth=4, seed=0):
    """All fully dated games in time order, with `line` (bytes) and `ordinal` where they have a line."""
    columns = ["time", "time_precision", "key", "white_id", "black_id", "standard", "moves", "round", "end_time"]
    columns += ["white_title", "black_title"]
    frame = pd.concat([chunk.read(columns).to_pandas() for chunk in games.chunks()], ignore_index=True)
    frame = frame[frame["time_precision"].isin(["day", "second"])]
    frame = frame.assign(second=frame["time"].dt.floor("s"), draw=salted(frame["key"].to_numpy(), seed))
    frame = frame.sort_values(["second", "draw"], ignore_index=True)
    has_line = frame["standard"] & (frame["moves"].str.len() >= depth)
    return frame.assign(
        line=frame["moves"].str[:depth].where(has_line), ordinal=(has_line.cumsum() - 1).where(has_line)
    )


def naive_lines(ordered):
    """The statistics of each line with 30 events, by its text."""
    frequent = (rows for _, rows in ordered.groupby("line") if len(rows) >= 30)
    return pd.DataFrame({text(rows["line"].iloc[0]): naive_series(rows["ordinal"].diff()) for rows in frequent}).T


def naive_players(ordered, min_games=30):
    """The statistics of each player, by id."""
    rounds = ordered["round"].astype("string").str.extract(r"(\d+)(?:\D+(\d+))?").astype(float).fillna(0)
    months = ordered["time"].dt.year * 12 + ordered["time"].dt.month
    lasted = (ordered["end_time"] - ordered["time"]).dt.total_seconds().fillna(0)
    ordered = ordered.assign(round=rounds[0], board=rounds[1], lasted=lasted, era=(months.diff() > 1).cumsum())
    sides = [ordered.assign(player=ordered["white_id"], title=ordered["white_title"].astype(str))]
    as_black = ordered.assign(player=ordered["black_id"], title=ordered["black_title"].astype(str))
    sides.append(as_black[ordered["black_id"] != ordered["white_id"]])
    rows = pd.concat(sides).sort_values(["second", "lasted", "round", "board", "draw"])
    rows = rows[~rows["player"].isin(rows["player"][rows["title"] == "BOT"])]
    rows = rows[(rows["player"] != 0) & (rows.groupby("player")["key"].transform("size") >= min_games)]
    return pd.DataFrame.from_dict({id_: _naive_player(own) for id_, own in rows.groupby("player")}, orient="index")


def naive_series(gaps):
    """The moments, and the Weibull fit of the gaps as they are listed here."""
    return naive_statistics(gaps) | fit_weibull(Tally.of(gaps.dropna().to_numpy(np.int64)))._asdict()


def text(line):
    return " ".join(line_san(line))


def _naive_player(rows):
    rows = rows.reset_index(drop=True)
    counts = rows["line"].value_counts()
    found = {"games": len(rows), "distinct_lines": len(counts), "events": max(counts, default=0)}
    if len(counts):
        favourite = min(counts.index[counts == counts.max()])
        events = rows[rows["line"] == favourite]
        found |= {"moves": text(favourite), "p": len(counts) / counts.sum()}
    if found["events"] >= 30:
        found["poisson_time"] = counts.sum() / len(events) / (1 - found["p"])
        for clock, times in (("own", events.index.to_series()), ("database", events["ordinal"].sort_values())):
            found |= {f"{clock}_{name}": x for name, x in naive_series(times.diff()).items() if name != "events"}
    return found | _naive_real_time(rows)


def _naive_real_time(rows):
    timed = rows["time_precision"] == "second"
    gaps = rows["second"].diff().dt.total_seconds().where((timed == timed.shift()) & (rows["era"].diff() == 0))
    in_seconds = gaps[timed].count() >= gaps[~timed].count()
    gaps, unit = gaps.where(timed == in_seconds), 1 if in_seconds else 86_400
    if gaps.count() < 29 or gaps.mean() < unit:
        return {"real_events": gaps.count() + 1}
    fit = naive_series(gaps / unit + 1)
    found = naive_statistics(gaps) | {"beta": fit["beta"], "tau_0": fit["tau_0"] * unit}
    return {f"real_{name}": value for name, value in found.items()}


def assert_matches(table, expected):
    """A result's table, indexed like the naive one, has the same rows and the same values in its columns."""
    expected = expected.sort_index()
    found = table.sort_index()[expected.columns]
    assert found.index.tolist() == expected.index.tolist()
    for name in expected:
        if name == "moves":
            assert found[name].fillna("").tolist() == expected[name].fillna("").tolist()
        else:
            # Newton's method stops near 1e-8, and tau_0 magnifies that where beta is small.
            close = {"rtol": 1e-5 if "tau_0" in name or "beta" in name else 1e-9, "atol": 1e-9}
            np.testing.assert_allclose(found[name].astype(float), expected[name].astype(float), **close, err_msg=name)


def assert_naive(games, result, seed=0):
    ordered = games_in_order(games, result.parameters["depth"], seed)
    assert_matches(result.tables["players"].compute().set_index("player_id"), naive_players(ordered))
    if len(lines := naive_lines(ordered)) or "lines" in result.tables:
        assert_matches(result.tables["lines"].compute().set_index("moves"), lines)
