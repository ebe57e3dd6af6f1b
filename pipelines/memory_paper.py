"""Redraw Figs. 1 to 7 and Table 1 of Schaigorodsky, Perotti and Billoni, PLoS ONE 11(12) e0168213, from any dataset.

Example: python pipelines/memory_paper.py games -o memory-paper --since 1998 --until 2007
"""

from dataclasses import replace
from math import inf
from typing import Annotated

import pandas as pd
import typer

import chessdask as cd

PAPER_GAMES = 1_400_000
FIGURES = {  # each panel is "analysis/plot"
    "The tree, and the popularity of lines": ["tree/main_lines", "tree/popularity"],
    "Branching by depth": ["tree/branching", "tree/lines", "tree/branch_variance"],
    "Popularity in the games and the models": ["growth/popularity", "growth/formula"],
    "Hurst exponent by length": ["growth/hurst_par", "growth/hurst_gar", "growth/hurst_uar"],
    "Gaps of the most played line": ["growth/gaps"],
    "Gaps of the busiest player": ["bursts/player_1_gaps"],
    "Burstiness as the database grows": ["bursts/aggregation_burstiness", "bursts/aggregation_beta"],
}

# The paper gives no n0. These put its mean gaps inside the models' bands at a million games.
MODELS = {
    "Cattuto": {"p": 0.005, "tau_c": 96, "n0": 100},
    "Yule-Simon, p = 0.1": {"p": 0.1, "tau_c": inf, "n0": 20},
    "Yule-Simon, p = 0.005": {"p": 0.005, "tau_c": inf, "n0": 30},
}
TABLE_1 = {
    "Database": {"p": 0.005, "beta_paper": 0.927, "tau_0_paper": 13.0, "poisson_time": 12.82},
    "Cattuto": {"p": 0.005, "beta_paper": 1.036, "tau_0_paper": 12.9, "poisson_time": 12.41},
    "Yule-Simon, p = 0.1": {"p": 0.1, "beta_paper": 1.031, "tau_0_paper": 15.4, "poisson_time": 14.12},
    "Yule-Simon, p = 0.005": {"p": 0.005, "beta_paper": 1.059, "tau_0_paper": 8.2, "poisson_time": 7.68},
    "Player": {"p": 0.09, "database_beta": 0.583, "database_tau_0": 4297, "poisson_time": 89.75},
}
IN_THE_TEXT = {
    "Database": {"exponent": 1.59, "top_share": 0.078, "hurst_par": 0.69},
    "Cattuto": {"top_share": 0.081, "hurst_par": 0.65},
    "Yule-Simon, p = 0.1": {"exponent": 2.12, "hurst_par": 0.5},
    "Player": {"games": 1377, "database_burstiness": 0.22},
}
LABELS = {
    **dict.fromkeys(["beta_paper", "database_beta"], "Weibull β"),
    **dict.fromkeys(["tau_0_paper", "database_tau_0"], "Weibull τ₀"),
    "poisson_time": "Poisson time",
    "exponent": "popularity exponent",
    "top_share": "top line's share",
    "hurst_par": "H by popularity",
    "database_burstiness": "burstiness B",
}


def measure(study: cd.Result, replicates: int, seed: int) -> dict[str, pd.DataFrame]:
    """For each row of Table 1, our value and its band, by quantity."""
    growth, player = study["growth"], study["bursts"].summary.get("busiest_player") or {}
    fitted = growth.tables["bands"].query("model == 'cattuto'").set_index("quantity")
    measured = {"Database": fitted.assign(ours=fitted.observed), "Player": pd.DataFrame({"ours": pd.Series(player)})}
    for name, parameters in MODELS.items():
        runs = cd.growth(**parameters, length=growth.summary["length"], replicates=replicates, seed=seed)
        bands = runs.tables["bands"].drop_duplicates("quantity").set_index("quantity")  # the first is the model given
        measured[name] = bands.assign(ours=bands["median"])
    return measured


def side_by_side(published: dict[str, dict[str, float]], measured: dict[str, pd.DataFrame]) -> pd.DataFrame:
    rows = []
    for data, values in published.items():
        ours = measured[data].reindex(index=list(values), columns=["ours", "low", "high"]).astype(float)
        rows += [(data, LABELS.get(name, name), value, *ours.loc[name]) for name, value in values.items()]
    return pd.DataFrame(rows, columns=["data", "quantity", "published", "ours", "band_low", "band_high"])


def figure(number: int, title: str, panels: list[str], study: cd.Result) -> cd.Section:
    plots = [
        replace(study.plots[panel], name=f"fig{number}{letter}")
        for letter, panel in zip("abc", panels, strict=False)
        if panel in study.plots
    ]
    finding = "From these games, by the paper's method." if plots else "These games are too few to draw it."
    return cd.Section(f"Fig. {number}. {title}", finding, plots=plots, headline=False)


def main(
    dataset: str,
    out: Annotated[str, typer.Option("--out", "-o")],
    since: str | None = None,
    until: str | None = None,
    replicates: int = 20,
    seed: int = 0,
) -> None:
    cd.check_out(out)
    games = cd.open_games(dataset).select(since=since, until=until)
    parts = [
        cd.tree(games),
        cd.growth(games, paper=True, length=PAPER_GAMES, replicates=replicates, seed=seed),
        cd.bursts(games, paper=True, seed=seed),
    ]
    study = cd.Result("study", "The paper's analyses", parts=parts)
    measured = measure(study, replicates, seed)
    table_1, in_the_text = side_by_side(TABLE_1, measured), side_by_side(IN_THE_TEXT, measured)
    exponents = study["tree"].tables["depths"].loc[:3, ["depth", "exponent", "exponent_error"]]
    exponents.insert(1, "published", pd.Series([1.10, 1.29, 1.47, 1.59]))
    comparison = cd.Section(
        "The paper's numbers and ours",
        f"The paper had {PAPER_GAMES:,} games. The models here are compared with {study['growth'].games_used:,}.",
        notes=[
            "A band holds most of a model's runs, each as long as these games. The database's is that of "
            "Cattuto's model as fitted to them. The others run at the paper's p and τc, and ours is their median.",
            "The player's τ₀ counts the database's games, so it grows with the database. Our Poisson time for the "
            "player counts their own games.",
        ],
        tables={"Table 1": table_1, "Values in the text": in_the_text, "Exponents of Fig. 1": exponents},
    )
    figures = [figure(number, *item, study) for number, item in enumerate(FIGURES.items(), 1)]
    result = cd.Result(
        "memory_paper",
        "Memory effects in a chess database, redrawn",
        tables={"table_1": table_1, "in_the_text": in_the_text, "exponents": exponents},
        sections=[comparison, *figures],
        parameters={"replicates": replicates},
        seed=seed,
        provenance=games.provenance,
    )
    print(table_1.to_string(index=False, float_format="{:.4g}".format, na_rep=""))
    print(f"Report: {result.save(out, figure_formats=['pdf'])}/report.html")


if __name__ == "__main__":
    cd.run_script(main)
