"""`chessdask demo`."""

from typing import Annotated

from typer import Option

import chessdask as cd
from chessdask.cli.frame import show_result
from chessdask.cli.options import Out, ResultOptions


def demo(
    options: ResultOptions,
    out: Out = "chessdask-demo",
    games: Annotated[int, Option(metavar="N", help="How many games to make, at least 20,000.")] = 100_000,
) -> None:
    """Make synthetic games and study them.

    The games have effects of known size planted in them: memory in the stream of openings, players who choose
    openings in bursts, and a winner effect. The report sets each beside what the analyses recover.

    \b
    Example:
      chessdask demo -o demo
    """
    result = cd.demo(out, games=games, seed=options.seed, figure_formats=options.figure_formats)
    show_result(result, out, options)
