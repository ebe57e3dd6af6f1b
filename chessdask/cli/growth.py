"""`chessdask growth`."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from typer import Argument, Option

import chessdask as cd
from chessdask.cli.frame import analyse, deliver
from chessdask.cli.options import AnalysisOptions, Out


@dataclass(frozen=True)
class ModelOptions:
    """The models' parameters and their runs. A parameter is repeated, or lists values with commas, to sweep it."""

    p: Annotated[
        list[str] | None, Option("--p", metavar="P,...", help="The chance of a new line. [default: fitted]")
    ] = None
    tau_c: Annotated[
        list[str] | None, Option(metavar="T,...", help="The memory's scale; inf is Yule-Simon. [default: fitted]")
    ] = None
    n0: Annotated[list[str] | None, Option(metavar="N,...", help="Lines to start from. [default: fitted]")] = None
    length: Annotated[
        int, Option("--length", "--window", metavar="N", help="Games in each run; of a dataset, its first so many.")
    ] = 500_000
    replicates: Annotated[int, Option(metavar="N", help="Runs of each setting.")] = 20
    paper: Annotated[
        bool, Option("--paper", help="Fit as the paper does: tau_c by the mean gap, Eq. 3, and the Weibull regression.")
    ] = False
    checkpoints: Annotated[
        str | None,
        Option(metavar="FOLDER", help="Keep finished runs here. [default: OUT/checkpoints, if a parameter is given]"),
    ] = None

    def keywords(self, out: str) -> dict[str, Any]:
        """The options as keywords for `cd.growth`."""
        given = {
            "p": _numbers("--p", self.p, float),
            "tau_c": _numbers("--tau-c", self.tau_c, float),
            "n0": _numbers("--n0", self.n0, int),
        }
        checkpoints = self.checkpoints or (f"{out.rstrip('/')}/checkpoints" if any(given.values()) else None)
        return {**vars(self), **given, "checkpoints": checkpoints}


def growth(
    out: Out,
    models: ModelOptions,
    options: AnalysisOptions,
    dataset: Annotated[
        str | None, Argument(metavar="DATASET", help="Made by `chessdask ingest`. Without one, give --p and --n0.")
    ] = None,
    depth: Annotated[int, Option(min=1, metavar="N", help="Plies in a line.")] = 4,
) -> None:
    """Fit the Yule-Simon and Cattuto models, or sweep their parameters.

    The report sets the games beside an ensemble of each model. Several values of a parameter make a sweep over every
    combination, with or without a dataset. If a sweep is interrupted, the same command resumes it.

    \b
    Example:
      chessdask growth games -o out
      chessdask growth -o sweep --p 0.005 --tau-c 10,96,1000,inf --n0 30,100
    """
    if dataset is not None:
        analyse(cd.growth, dataset, out, options, depth=depth, **models.keywords(out))
    elif options.selection or options.aliases:
        raise cd.ChessdaskError("Options that choose games need a DATASET.")
    else:
        deliver(partial(cd.growth, seed=options.seed, **models.keywords(out)), out, options)


def _numbers(option: str, texts: list[str] | None, kind: type) -> list[Any] | None:
    if not texts:
        return None
    joined = ",".join(texts)
    try:
        return [kind(text) for text in joined.split(",")]
    except ValueError:
        wanted = "whole numbers" if kind is int else "numbers"
        raise cd.ChessdaskError(f"{option} takes {wanted} with commas between them; got {joined!r}.") from None
