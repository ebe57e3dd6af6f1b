"""Do bursty players add up to a database without bursts? Grow a tournament database player by player, and see.

Example: python pipelines/player_aggregation.py tournaments.pgn.zst -o aggregation --since 1998 --until 2007
"""

from dataclasses import replace
from typing import Annotated

import pandas as pd
import typer

import chessdask as cd

PLAYER_COLUMNS = {
    "player": "player",
    "games": "games",
    "moves": "favourite line",
    "database_finite_burstiness": "B on the database's clock",
    "database_null_finite_burstiness": "B with openings permuted",
    "own_q_value": "q-value on their own clock",
}


def ends_of_curves(aggregation: pd.DataFrame) -> pd.DataFrame:
    """Where each way of growing the database starts, and where it ends."""
    curves = aggregation.dropna(subset="burstiness").groupby(["order", "clock"], sort=False)
    return curves.nth([0, -1])[["order", "clock", "games", "players", "burstiness", "beta"]]


def main(
    sources: Annotated[list[str], typer.Argument(help="PGN files, folders or URLs.")],
    out: Annotated[str, typer.Option("--out", "-o")],
    aliases: Annotated[str | None, typer.Option(help="A CSV file that joins the spellings of each player.")] = None,
    since: str | None = None,
    until: str | None = None,
    step: Annotated[int | None, typer.Option(help="Games in a step; by default it suits the data.")] = None,
    top: Annotated[int, typer.Option(help="How many of the busiest players to list.")] = 20,
) -> None:
    cd.check_out(out)
    games = cd.ingest(sources, f"{out}/dataset", aliases=aliases).select(since=since, until=until)
    bursts = cd.bursts(games, step=step)
    if not {"aggregation", "players"} <= set(bursts.tables):
        raise cd.NotEnoughDataError(" ".join(["These games cannot be grown by players.", *bursts.findings]))
    busiest = bursts.tables["players"].nlargest(top, "games").compute()[list(PLAYER_COLUMNS)]
    ends = ends_of_curves(bursts.tables["aggregation"])
    growth = next(section for section in bursts.sections if bursts.plots["aggregation_beta"] in section.plots)
    players = cd.Section(
        "The players who come first",
        "On the database's clock anyone who takes breaks looks bursty, so read each B beside its permuted one.",
        notes=["If one person is here under two spellings, join them with --aliases and run this again."],
        tables={"The busiest players": busiest.rename(columns=PLAYER_COLUMNS)},
        headline=False,
    )
    result = replace(
        bursts,
        title="From single players to the whole database",
        tables=bursts.tables | {"busiest": busiest, "ends": ends},
        sections=[
            replace(growth, headline=True, tables={"The first and last step of each curve": ends}),
            players,
            *(section for section in bursts.sections if section is not growth),
        ],
    )
    print(*result.findings, sep="\n")
    print(f"Report: {result.save(out)}/report.html")


if __name__ == "__main__":
    cd.run_script(main)
