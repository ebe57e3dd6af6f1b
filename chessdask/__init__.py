"""From chess game dumps to science, on Dask."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that the command starts without loading numba, Dask or pandas.
_HOMES = {
    "ChessdaskError": "errors",
    "NotEnoughDataError": "errors",
    "scheduler": "engine.schedulers",
    "show_progress": "engine.progress",
    "ingest": "store.ingest",
    "open_games": "store.games",
    "Games": "store.games",
    "Result": "report.result",
    "Section": "report",
    "Answer": "report",
    "Plot": "report",
    "style": "report",
    "tree": "analyses.tree",
    "memory": "analyses.memory",
    "dfa": "analyses.dfa",
    "growth": "analyses.growth",
    "yule_simon": "models.growth.simulation",
    "cattuto": "models.growth.simulation",
    "fit_cattuto": "models.growth.fit",
    "bursts": "analyses.bursts",
    "player_series": "analyses.bursts",
    "winner_loser": "analyses.winner_loser",
    "fit_winner_loser": "analyses.winner_loser",
    "study": "analyses.study",
    "demo": "analyses.demo",
    "synthetic_games": "store.synthetic",
    "check_out": "report.folder",
    "run_script": "cli.frame",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'chessdask' has no attribute {name!r}")
    return getattr(import_module(f"chessdask.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
