"""What every command shares: option groups, the scheduler and progress, printing, and short messages for failures."""

import inspect
import json
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from functools import wraps
from typing import Any, NoReturn

import typer

import chessdask as cd
from chessdask.cli.options import AnalysisOptions, ReadOptions, ResultOptions, RunOptions
from chessdask.errors import printable, redact

_INTERRUPTED = 130  # the shell's code for Ctrl-C
_TEXT_WIDTH = 100


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """Spread a function's option groups into single options, and run it on the scheduler that they choose."""
    parameters = inspect.signature(function).parameters
    groups: dict[str, Any] = {name: p.annotation for name, p in parameters.items() if is_dataclass(p.annotation)}
    spread = [p for name, p in parameters.items() if name not in groups]
    spread += [p for group in groups.values() for p in inspect.signature(group).parameters.values()]

    @wraps(function)
    def command(**values: Any) -> None:
        address, workers = values["scheduler"], values["workers"]
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        with _short_messages(), cd.scheduler(address, workers) as client, cd.show_progress():
            if address == "local":
                typer.echo(f"Dashboard: {client.dashboard_link}", err=True)
            function(**values)

    command.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in spread])  # type: ignore[attr-defined]
    command.__annotations__ = {p.name: p.annotation for p in spread}
    return command


def open_selected(dataset: str, options: ReadOptions) -> Any:
    """The games of a dataset that the options select."""
    return cd.open_games(dataset, aliases=options.aliases).select(**options.selection)


def run_script(main: Callable[..., None]) -> None:
    """Make a command of a function: its parameters are the options, and failures end in one line, as chessdask's do."""
    app = typer.Typer(rich_markup_mode=None, add_completion=False, pretty_exceptions_enable=False)
    app.command(help=main.__doc__ or main.__globals__["__doc__"])(_short_messages()(main))
    with cd.show_progress():
        app()


def analyse(analysis: Callable[..., Any], dataset: str, out: str, options: AnalysisOptions, **parameters: Any) -> None:
    """Run `analysis(games, seed=, **parameters)` on the selected games, save its result and print its findings."""
    games = open_selected(dataset, options)
    deliver(lambda: analysis(games, seed=options.seed, **parameters), out, options)


def deliver(compute: Callable[[], Any], out: str, options: ResultOptions) -> None:
    """Check `out` before the long work starts; then compute a result, save it and print its findings."""
    cd.check_out(out)
    result = compute()
    result.save(out, figure_formats=options.figure_formats)
    show_result(result, out, options)


def show_result(result: Any, out: str, options: RunOptions) -> None:
    """Print a saved result's findings and where its report is."""
    title = result.title + (" (synthetic games)" if result.provenance.get("synthetic") else "")
    show(result.summary, f"{_listed(title, result.findings)}\n\nReport: {redact(out).rstrip('/')}/report.html", options)


def _listed(title: str, findings: list[str]) -> str:
    wrap = textwrap.TextWrapper(_TEXT_WIDTH, initial_indent="- ", subsequent_indent="  ").fill
    return "\n".join([title, *(wrap(printable(finding)) for finding in findings)])


def show(summary: Mapping[str, Any], text: str, options: RunOptions) -> None:
    """Print the text for people or, under --json, the summary alone."""
    typer.echo(json.dumps(summary, indent=2, default=str) if options.json else text)


@contextmanager
def _short_messages() -> Iterator[None]:
    """Report warnings, and the failures that are not bugs, in one line each on standard error."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: typer.echo(redact(f"warning: {message}"), err=True)
            yield
    except BrokenPipeError:
        raise  # the reader of a pipe has left, which typer handles quietly
    except cd.ChessdaskError as error:
        _stop(f"error: {error}")
    except OSError as error:
        _stop(f"error: {_describe(error)}")
    except MemoryError:
        _stop("error: out of memory; fewer --workers need less")
    except KeyboardInterrupt:
        _stop("interrupted", _INTERRUPTED)


def _describe(error: OSError) -> str:
    if error.strerror is None:  # remote file systems raise with the path alone, so the class names the cause
        return f"{type(error).__name__}: {error}"
    return error.strerror if error.filename is None else f"{error.strerror}: {error.filename}"


def _stop(message: str, code: int = 1) -> NoReturn:
    typer.echo(redact(message), err=True)
    raise typer.Exit(code)
