"""Checks of the arguments that users give."""

from numbers import Integral

from chessdask.errors import ChessdaskError


def check_whole(name: str, value: object, least: int, most: int | None = None) -> None:
    """Refuse anything but a whole number from `least` to `most`."""
    if not isinstance(value, Integral) or int(value) < least or (most is not None and int(value) > most):
        bounds = f"of at least {least:,}" if most is None else f"from {least:,} to {most:,}"
        raise ChessdaskError(f"{name} must be a whole number {bounds}, not {value!r}.")


def check_seed(seed: object) -> None:
    check_whole("seed", seed, 0)
