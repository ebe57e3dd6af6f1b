"""Fit the four cohorts of Gee, Seese, Curley and Ward (arXiv 2503.21713), and redraw their Figs. A1 to A6.

Example: python pipelines/winner_loser_paper.py games -o winner-loser-paper --time-control 180+0
"""

from dataclasses import replace
from typing import Annotated

import pandas as pd
import typer

import chessdask as cd

COHORTS = ["1700-1900", "2000-2200", "2300-2500", "GM"]
FIGURES = {  # by how the names of their plots begin
    "player_effects": "A1. Each player's winner/loser effect",
    "predictive": "A2. Ratings, real and predicted",
    "history": "A3. Histories of 1, 5 and 10 games",
    "permutation": "A4. Effects with results permuted",
    "simulation": "A5. Recovering simulated effects",
    "player_levels": "A6. Each player's level",
}
# The appendix's values for 1700-1900 at 60+0, with which it simulates.
PUBLISHED = pd.DataFrame({"cohort": "1700-1900", "parameter": ["gamma1", "gamma2"], "published": [0.091, 0.0038]})


def figure(prefix: str, title: str, fit: cd.Result) -> cd.Section:
    """The plots of one figure, under the finding of the section that they come from."""
    for section in fit.sections:
        if plots := [plot for plot in section.plots if plot.name.startswith(prefix)]:
            renamed = [replace(plot, name=f"fig{title[:2]}_{plot.name}") for plot in plots]
            return replace(section, title=f"Fig. {title}", plots=renamed, headline=False)
    return cd.Section(f"Fig. {title}", "These games are too few to draw it.", headline=False)


def main(
    dataset: str,
    out: Annotated[str, typer.Option("--out", "-o")],
    time_control: Annotated[str, typer.Option(help="The paper fits 60+0 and 180+0.")] = "60+0",
    paper: Annotated[bool, typer.Option(help="The authors' model, which is biased for short careers.")] = True,
    permutations: int = 1000,
    simulations: int = 20,
    seed: int = 0,
) -> None:
    cd.check_out(out)
    fit = cd.winner_loser(
        cd.open_games(dataset),
        cohorts={name: f"{name},{time_control}" for name in COHORTS},
        checks="all",
        paper=paper,
        permutations=permutations,
        simulations=simulations,
        seed=seed,
    )
    parameters = fit.tables["parameters"].merge(PUBLISHED, how="left")
    comparison = cd.Section(
        "The paper's estimates and ours",
        "The appendix gives two estimates, both for players rated 1700-1900 at 60+0. Ours have 95% intervals.",
        tables={"Parameters": parameters[["pool", "cohort", "parameter", "published", "mean", "low", "high"]]},
        headline=False,
    )
    result = replace(
        fit,
        title="Winner and loser effects in online chess, redrawn",
        tables=fit.tables | {"parameters": parameters},
        sections=[
            *(section for section in fit.sections if section.headline),
            comparison,
            *(figure(prefix, title, fit) for prefix, title in FIGURES.items()),
        ],
    )
    print(*result.findings, sep="\n")
    print(f"Report: {result.save(out, figure_formats=['pdf'])}/report.html")


if __name__ == "__main__":
    cd.run_script(main)
