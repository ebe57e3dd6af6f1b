"""The errors that users are meant to read."""


class ChessdaskError(ValueError):
    """Bad input, or a run that cannot go on. The message names the cause, and the command prints it alone."""


class NotEnoughDataError(ChessdaskError):
    """The games cannot support this analysis. A study reports the reason and runs the others."""
