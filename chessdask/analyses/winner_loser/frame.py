"""Fitting the winner/loser model to a frame that the user has prepared."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from chessdask.analyses.winner_loser import figures
from chessdask.analyses.winner_loser.fitting import (
    PlayerTables,
    diagnostics,
    parameter_rows,
    stored_blocks,
    write_draws,
)
from chessdask.analyses.winner_loser.frame_blocks import FrameBlock, frame_blocks
from chessdask.analyses.zarr_groups import consolidate
from chessdask.engine.scratch import Scratch
from chessdask.engine.tasks import run
from chessdask.models.winner_loser import DEFAULT_DRAWS, Model, Posterior, fit, win_change
from chessdask.report import Arrays, LargeTable, Plot, Result, Section
from chessdask.report.values import counted

_LABELS = {"pool": "frame", "cohort": "all"}
_PLAYERS_SHOWN = 20


def fit_winner_loser(
    frame: Any,
    paper: bool = False,
    draws: int = DEFAULT_DRAWS,
    seed: int = 0,
    *,
    covariates: Sequence[str] = (),
    player_draws: bool = False,
) -> Result:
    """Fit the hierarchical model to a pandas or Dask frame with a row for each decisive game, in any order.

    The columns are `player` (any label), `win` (1 or 0), `white` (1 or 0), `rating_diff` (own less the opponent's, in
    points; all 0 or all missing if there are no ratings) and `history`, which is used as it stands. Each further column
    named in `covariates` gets a shared coefficient `gamma_NAME`. `paper` fixes the mean of alpha at 0.

    The result has the tables `parameters`, `players` and, with `player_draws`, `player_draws`; its arrays are the
    global draws, which ArviZ opens. Raises ChessdaskError for a bad frame, and NotEnoughDataError if the games are too
    few or the fit cannot be trusted.
    """
    covariates = [covariates] if isinstance(covariates, str) else list(covariates)
    model = Model(("gamma1", "gamma2", *(f"gamma_{name}" for name in covariates)), paper)
    games, output = Scratch(), Scratch()
    blocks = frame_blocks(frame, covariates, games)
    posterior = fit(stored_blocks(FrameBlock.read, blocks, "Fitting the model"), model, draws, seed)

    writer = PlayerTables(output.location, _LABELS, posterior, player_draws)
    busiest = _busiest(pd.concat(run(partial(_write_players, writer), blocks, "Estimating each player's effects")))
    arrays = Arrays((output.location / "arrays.zarr").url, output)
    write_draws(arrays.url, posterior)
    consolidate(arrays.url)
    parameters = parameter_rows(posterior)
    stored = ["players", "player_draws"] if player_draws else ["players"]
    return Result(
        name="winner_loser",
        title="Winner and loser effects",
        summary=diagnostics(posterior) | {"posterior": parameters.set_index("parameter").to_dict("index")},
        tables={
            "parameters": parameters.assign(**_LABELS)[[*_LABELS, *parameters.columns]],
            **{name: LargeTable((output.location / name).url, output) for name in stored},
        },
        sections=[_section(posterior, parameters, busiest)],
        stored_arrays=arrays,
        parameters={"paper": paper, "draws": draws, "covariates": covariates, "player_draws": player_draws},
        seed=seed,
        games_used=posterior.games,
    )


def _write_players(writer: PlayerTables, block: FrameBlock) -> pd.DataFrame:
    return _busiest(writer.write(block.read(), block.names(), block.outcomes.name).to_pandas())


def _busiest(players: pd.DataFrame) -> pd.DataFrame:
    return players.sort_values(["games", "player"], ascending=[False, True]).head(_PLAYERS_SHOWN)


def _section(posterior: Posterior, parameters: pd.DataFrame, busiest: pd.DataFrame) -> Section:
    betas = busiest.set_index("player").filter(regex="^beta_").rename(columns=lambda name: name.removeprefix("beta_"))
    # One player says next to nothing about a population.
    effect = parameters.set_index("parameter").loc["mu_beta"] if posterior.players > 1 else betas.iloc[0]
    finding = (
        f"Over {counted(posterior.players, 'player')} and {counted(posterior.games, 'game')}, one unit of history "
        f"changes the log odds of a win by {effect['mean']:+.3f} (95% interval {effect['low']:+.3f} to "
        f"{effect['high']:+.3f}), or its chance by {100 * win_change(effect['mean']):+.1f} percentage points."
    )
    notes = [
        "No null stands beside this estimate. Rating updates and drifting skill can move it away from 0 when results "
        "have no effect at all; the winner-loser analysis of a dataset measures by how much.",
        f"The draws are worth {posterior.effective_draws:,.0f} independent ones; Pareto k is {posterior.pareto_k:.2f}.",
    ]
    return Section("The effect of history", finding, notes, [_players_plot(betas)], {"The posterior": parameters})


def _players_plot(betas: pd.DataFrame) -> Plot:
    caption = "The busiest players' effects: posterior means, with 66% and 95% intervals."
    return figures.interval_plot("players", caption, betas.sort_values("mean"), figures.LOG_ODDS)
