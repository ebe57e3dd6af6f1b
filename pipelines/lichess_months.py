"""Ingest a range of Lichess months, and compare them month by month and by rating band.

If it is stopped, the same command takes up the finished ingests and analyses.

Example: python pipelines/lichess_months.py 2013-01 2013-06 -o months --scheduler local
"""

from collections.abc import Iterable
from functools import partial
from itertools import product
from typing import Annotated

import pandas as pd
import typer
from matplotlib.axes import Axes

import chessdask as cd

LICHESS = "https://database.lichess.org/standard/lichess_db_standard_rated_{month}.pgn.zst"
BANDS = ["0-1499", "1500-1899", "1900-"]
MEASURES = {
    "hurst": "Hurst exponent, by popularity",
    "burstiness": "burstiness of the top line",
    "lag_contrast": "winner/loser effect (lag contrast)",
}


def measures(study: cd.Result) -> dict[str, float | None]:
    """Each measure beside its null or its error; None where the games could not support it."""
    top_line, effect = study["bursts"].summary.get("top_line") or {}, study["winner_loser"].summary
    return {
        "games": study["memory"].summary.get("games"),
        "burstiness": top_line.get("burstiness"),
        "burstiness_null": top_line.get("null_burstiness"),
        "lag_contrast": effect.get("lag_contrast"),
        "lag_contrast_se": effect.get("lag_contrast_se"),
    }


def hurst_at_one_length(studies: Iterable[cd.Result]) -> pd.DataFrame:
    """H grows with the length of a series, so every study's is taken at the longest length that all of them reach."""
    curves = {
        number: study["memory"].tables["hurst_by_length"].query("rule == 'par'").set_index(["length", "sequence"]).hurst
        for number, study in enumerate(studies)
        if not study["memory"].skipped
    }
    if not curves:
        raise cd.NotEnoughDataError("No month has enough games in any band.")
    shared = pd.DataFrame(curves).dropna()
    length = shared.index.get_level_values("length").max()
    hurst = shared.T.get(length, pd.DataFrame(columns=["games", "within_player"]))
    return pd.DataFrame({"hurst_games": length, "hurst": hurst["games"], "hurst_null": hurst["within_player"]})


def draw(table: pd.DataFrame, measure: str, ax: Axes) -> None:
    for number, (band, rows) in enumerate(table.groupby("band", sort=False)):
        months, look = pd.to_datetime(rows.month), cd.style.points(number, linestyle="-")
        ax.errorbar(months, rows[measure], rows.get(f"{measure}_se"), label=f"rated {band}", **look)
        if f"{measure}_null" in rows:
            ax.plot(months, rows[f"{measure}_null"], **cd.style.line(number, linestyle=":"))
    ticks = table.month.unique()[:: table.month.nunique() // 5 + 1]
    ax.set_xticks(pd.to_datetime(ticks), ticks)
    ax.set(xlabel="month", ylabel=MEASURES[measure])


def main(
    first: Annotated[str, typer.Argument(help="A month, such as 2013-01.")],
    last: str,
    out: Annotated[str, typer.Option("--out", "-o", help="A folder or URL that every worker can reach.")],
    dumps: Annotated[str, typer.Option(help="A path or URL, with {month} in it.")] = LICHESS,
    band: Annotated[list[str], typer.Option(help="A rating band; repeatable.")] = BANDS,
    speed: str = "blitz",
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler's address, or local.")] = None,
) -> None:
    months = [str(month) for month in pd.period_range(first, last, freq="M")]
    if not months:
        raise typer.BadParameter(f"{last} is before {first}.")
    with cd.scheduler(scheduler):
        for month in months:
            games = cd.ingest(dumps.format(month=month), f"{out}/dataset")
        games = games.select(speed=speed)
        studies = {}
        for month, rating in product(months, band):
            if len(chosen := games.select(since=month, until=month, rating=rating)):
                studies[month, rating] = cd.study(chosen, f"{out}/{month}/{rating}")
    hurst = hurst_at_one_length(studies.values())
    measured = pd.DataFrame(map(measures, studies.values()), dtype=float).astype({"games": "Int64"})
    table = pd.DataFrame(list(studies), columns=["month", "band"]).join([measured, hurst])
    section = cd.Section(
        "By month and rating band",
        f"These are {speed} games from {months[0]} to {months[-1]}. MONTH/BAND/report.html has each one's full study.",
        notes=[
            "Dotted lines are nulls: for H, each White player's openings permuted; for burstiness, games in random "
            "order. Bars are one standard error. H is measured on the same number of games everywhere."
        ],
        plots=[cd.Plot(name, f"By month: {label}.", partial(draw, table, name)) for name, label in MEASURES.items()],
        tables={"Every month and band": table},
    )
    result = cd.Result("months", "Lichess by month", {}, {"months": table}, [section], provenance=games.provenance)
    print(table.to_string(index=False, float_format="{:.3f}".format))
    print(f"Report: {result.save(out)}/report.html")


if __name__ == "__main__":
    cd.run_script(main)
