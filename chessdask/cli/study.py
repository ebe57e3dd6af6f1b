"""`chessdask study`."""

from typing import Annotated

from typer import Argument

import chessdask as cd
from chessdask.cli.frame import show_result
from chessdask.cli.options import AnalysisOptions, Out, SourceOptions


def study(
    sources: Annotated[
        list[str],
        Argument(metavar="SOURCE", help="PGN files, folders, globs or URLs (- is standard input), or one dataset."),
    ],
    out: Out,
    reading: SourceOptions,
    options: AnalysisOptions,
) -> None:
    """Run every analysis and write one report.

    PGN sources are first ingested into OUT/dataset. An analysis that the games cannot support says why, and the
    others still run. Running a study again reuses what is finished.

    \b
    Example:
      chessdask study lichess_db_standard_rated_2013-01.pgn.zst -o out
      chessdask study out/dataset -o blitz --speed blitz --rating 1700-1900
    """
    data = {"aliases": options.aliases, **reading.keywords, **options.selection}
    result = cd.study(sources, out, seed=options.seed, figure_formats=options.figure_formats, **data)
    show_result(result, out, options)
