"""The errors that users are meant to read."""

import re


class ChessdaskError(ValueError):
    """Bad input, or a run that cannot go on. The message names the cause, and the command prints it alone."""


class NotEnoughDataError(ChessdaskError):
    """The games cannot support this analysis. A study reports the reason and runs the others."""


def redact(text: str) -> str:
    """The text without the passwords and query strings of any URLs in it, since signed URLs carry secrets."""
    return re.sub(r"(://[^\s?]*)\?[^\s'\"]*", r"\1", re.sub(r"://[^/\s]*@", "://", text))


def printable(text: str) -> str:
    """Text from a file, with anything that a terminal would act on shown as an escape instead."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
