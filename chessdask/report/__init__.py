"""What an analysis hands back, and how that becomes files and a page.

def draw_gaps(gaps, ax):
    ax.loglog(gaps.gap, gaps.share, label="games", **style.points("data"))
    ax.loglog(gaps.gap, gaps.shuffled, label="shuffled", **style.line("null"))
    ax.set(xlabel="gap (games)", ylabel="share of gaps")

Result(
    name="bursts",
    title="Bursts",
    summary={"burstiness": 0.21},
    tables={"gaps": gaps, "players": LargeTable((scratch.location / "players").url, scratch)},
    sections=[
        Section(
            "Gaps",
            finding="The line comes in bursts: B = 0.21 ± 0.02, against 0.00 when the games are shuffled.",
            notes=["B compares the gaps' deviation with their mean."],
            plots=[Plot("gaps", "Gaps between games on the line.", partial(draw_gaps, gaps))],
            tables={"The longest gaps": gaps.tail(5)},
        )
    ],
    parameters={"depth": 4},
    seed=seed,
    provenance=games.provenance,
    games_used=9_000,
    left_out={"no full date": 120},
)
"""

from chessdask.report import style
from chessdask.report.folder import check_out
from chessdask.report.plots import Plot
from chessdask.report.result import Result
from chessdask.report.sections import Answer, Section
from chessdask.report.stored import Arrays, LargeTable

__all__ = ["Answer", "Arrays", "LargeTable", "Plot", "Result", "Section", "check_out", "style"]
