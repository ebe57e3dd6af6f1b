"""What every analysis returns."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any

from chessdask import __version__
from chessdask.errors import ChessdaskError
from chessdask.report.folder import Out
from chessdask.report.plots import Plot
from chessdask.report.sections import Answer, Section
from chessdask.report.stored import Arrays, Tables
from chessdask.report.values import jsonable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(repr=False, eq=False)
class Result:
    """The numbers, tables, findings and figures of one analysis, or of a study of several.

    name:       the command's name, and the subfolder in a study.
    summary:    the headline numbers, as in summary.json: plain JSON values, with None for NaN. It gains `analysis`,
                `version`, `parameters`, `seed`, `dataset` (the provenance), `games_used`, `left_out`, `skipped` where
                they apply, and each part's summary under the part's name.
    tables:     given as pandas frames or `LargeTable`s; the latter are read back as Dask frames.
    stored_arrays: series in a Zarr group, which `arrays` opens.
    parts:      a study's analyses; `study["tree"]` finds one.
    provenance: `games.provenance`. A true "synthetic" in it labels the page.
    left_out:   how many games were not used, by reason ("no full date").
    skipped:    why the data could not support this analysis.
    """

    name: str
    title: str
    summary: dict[str, Any] = field(default_factory=dict)
    tables: Mapping[str, Any] = field(default_factory=dict)
    sections: Sequence[Section] = ()
    _: KW_ONLY
    stored_arrays: Arrays | None = None
    parts: Sequence[Result] = ()
    parameters: Mapping[str, Any] = field(default_factory=dict)
    seed: int | None = None
    provenance: Mapping[str, Any] = field(default_factory=dict)
    games_used: int | None = None
    left_out: Mapping[str, int] = field(default_factory=dict)
    skipped: str | None = None

    def __post_init__(self) -> None:
        self.tables = Tables(self.tables)
        self.left_out = {reason: games for reason, games in self.left_out.items() if games}
        account = {"games_used": self.games_used, "left_out": self.left_out or None, "skipped": self.skipped}
        self.summary = jsonable(
            {
                **self.summary,
                **{part.name: part.summary for part in self.parts},
                **{key: value for key, value in account.items() if value is not None},
                "analysis": self.name,
                "version": __version__,
                "parameters": self.parameters,
                "seed": self.seed,
                "dataset": self.provenance,
            }
        )

    @property
    def findings(self) -> list[str]:
        """An analysis's main findings in words. A study has its `answers` instead, which are shorter."""
        if self.parts:
            return list(map(str, self.answers.values()))
        own = [f"Skipped: {self.skipped}"] if self.skipped else []
        return own + [section.finding for section in self.sections if section.headline]

    @property
    def answers(self) -> dict[str, Answer]:
        """What the page opens with, by the id of the section that holds the evidence."""
        answers = self._own_answers(briefly=False)
        for part in self.parts:
            answers |= part._own_answers(briefly=any(section.answer for section in part.sections))
        return dict(sorted(answers.items(), key=lambda item: item[1].player is None))

    def _own_answers(self, briefly: bool) -> dict[str, Answer]:
        """A headline that has no answer stands as it is, or `briefly` is left out."""
        answers = {self.name: Answer(self.title, "Skipped.", self.skipped)} if self.skipped else {}
        for number, section in enumerate(self.sections, 1):
            if section.headline and (section.answer or not briefly):
                answers[f"{self.name}-{number}"] = section.answer or Answer(section.title, "", section.finding)
        return answers

    @property
    def plots(self) -> dict[str, Plot]:
        """The figures by name. Those of a study's parts are named like "tree/popularity"."""
        own = {plot.name: plot for section in self.sections for plot in section.plots}
        return own | {f"{part.name}/{name}": plot for part in self.parts for name, plot in part.plots.items()}

    @property
    def arrays(self) -> Any:
        """The series behind the result as a `zarr.Group`, or None if it has none."""
        return self.stored_arrays.open() if self.stored_arrays else None

    def __getitem__(self, name: str) -> Result:
        return {part.name: part for part in self.parts}[name]

    def plot(self, *names: str) -> Figure:
        """A new matplotlib figure with the named plots, or all of them. Jupyter shows it; `savefig` writes it."""
        from chessdask.report.drawing import figure_of

        plots = self.plots
        if not plots:
            raise ChessdaskError(f"This {self.name} result has no figures. {self.skipped or ''}".strip())
        if unknown := [name for name in names if name not in plots]:
            raise ChessdaskError(f"No figure {unknown[0]!r}; there are {', '.join(plots)}.")
        return figure_of([plots[name] for name in names or plots])

    def save(self, out: Out, *, page: bool = True, figure_formats: Sequence[str] = ("svg",)) -> str:
        """Write report.html, summary.json, tables/, figures/ and any arrays.zarr to a folder or URL, and return it.

        An earlier result there is replaced; any other file is left alone, and one in the way is an error. Parts go in
        subfolders. `part.save(f"{out}/{part.name}", page=False)` writes one early, and it is not written again.
        `figure_formats` may add "pdf" and "png" to the SVG files that are always written.
        """
        from chessdask.report.saving import save

        return save(self, out, page, figure_formats)

    @staticmethod
    def load(out: Out) -> Result:
        """Read a saved result. Its figures are files that can be shown and saved, but not redrawn by `plot`.

        Raises ChessdaskError if the folder holds no result, or one that is unfinished or has lost a file.
        """
        from chessdask.report.loading import load

        return load(out)

    def html(self) -> str:
        """The report: one page that needs no other file and no network."""
        from chessdask.report.page import render_page

        return render_page(self)

    def _repr_html_(self) -> str:
        from chessdask.report.page import render_cell

        return render_cell(self)

    def __repr__(self) -> str:
        label = " (synthetic games)" if self.provenance.get("synthetic") else ""
        findings = [textwrap.fill(text, 100, initial_indent="- ", subsequent_indent="  ") for text in self.findings]
        contents = {"parts": [part.name for part in self.parts], "tables": self.tables, "figures": self.plots}
        listed = [f"{kind}: {', '.join(names)}" for kind, names in contents.items() if names]
        return "\n".join([f"<Result: {self.title}{label}>", *findings, *listed])
