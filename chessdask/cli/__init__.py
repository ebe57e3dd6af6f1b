"""The `chessdask` command. Nothing heavy is imported here, and the work is done by the public API alone."""

import gc
import os
import signal
from importlib import import_module
from typing import Annotated

import typer

import chessdask as cd
from chessdask.cli.frame import as_command

# In the order of --help. Each is the function of that name in the module of that name.
COMMANDS = [
    "demo",
    "study",
    "ingest",
    "info",
    "players",
    "export",
    "duplicates",
    "tree",
    "memory",
    "growth",
    "bursts",
    "winner_loser",
]


def build_app() -> typer.Typer:
    """The command line, with plain help: rich's formatter would double the time that --help takes."""
    app = typer.Typer(rich_markup_mode=None, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback(context_settings={"help_option_names": ["-h", "--help"]})(_root)
    for name in COMMANDS:
        function = getattr(import_module(f"chessdask.cli.{name}"), name)
        summary = function.__doc__.partition("\n")[0]  # whole, where the default would cut it short
        app.command(name.replace("_", "-"), short_help=summary)(as_command(function))
    return app


def main() -> None:
    """Run the command line in a process of its own."""
    # Dask supplies the parallelism; a BLAS pool under each of its threads only spins.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    # Imports make hundreds of thousands of lasting objects, which the default threshold would scan again and again.
    gc.set_threshold(200_000, 50, 50)
    # A batch system ends a job with SIGTERM. Stop as for Ctrl-C, so that scratch space is cleared.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        build_app()(prog_name="chessdask")
    finally:
        gc.freeze()  # spares the interpreter a last full collection


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"chessdask {cd.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """From chess game dumps to science, on Dask.

    \b
    Example:
      chessdask demo
      chessdask study lichess_db_standard_rated_2013-01.pgn.zst -o out
    """
