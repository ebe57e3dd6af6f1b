"""Bytes to text."""

from bs4.dammit import UnicodeDammit


def decode(raw: bytes) -> str:
    """Decode as a byte order mark says, else as UTF-8, else as Windows-1252; Latin-1 takes the bytes that it lacks."""
    if not raw:
        return ""  # the library would log that it failed
    return UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252", "iso-8859-1"]).unicode_markup or ""
