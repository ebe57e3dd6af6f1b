"""The checks of the paper's appendix. Each gives a section of the report, tables and summary fields."""

from functools import partial

from chessdask.analyses.winner_loser.checks.history import check_history
from chessdask.analyses.winner_loser.checks.outcome import Checked
from chessdask.analyses.winner_loser.checks.permutation import check_permutation
from chessdask.analyses.winner_loser.checks.predictive import check_predictive
from chessdask.analyses.winner_loser.checks.simulation import check_simulation
from chessdask.analyses.winner_loser.fits import Fit
from chessdask.analyses.winner_loser.settings import Settings
from chessdask.errors import NotEnoughDataError
from chessdask.report import Section


def run_checks(fits: list[Fit], settings: Settings) -> dict[str, Checked]:
    """The checks that the settings ask for, by name. One that the games cannot support says why."""
    checks = {
        "predictive": partial(check_predictive, fits),
        "history": partial(check_history, fits),
        "permutation": partial(check_permutation, fits),
        "simulation": partial(check_simulation, settings),
    }
    checked = {}
    for name in settings.checks:
        try:
            checked[name] = checks[name]()
        except NotEnoughDataError as error:
            section = Section(f"Check: {name}", f"The {name} check could not run. {error}")
            checked[name] = Checked(section, {}, {"skipped": str(error)})
    return checked
