"""From what users name (files, folders, globs, URLs, archives) to the streams of PGN that they hold."""

import glob
import os
import re
import zipfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from chessdask.errors import ChessdaskError
from chessdask.locations import Location

STANDARD_INPUT = "-"
_PGN_NAME = re.compile(r"[^.].*\.pgn(\.(zstd?|gz|bz2))?|[^.]+\.(zstd?|gz|bz2)", re.IGNORECASE)
_STAMPS = ("ETag", "etag", "mtime", "LastModified", "Last-Modified", "updated")


@dataclass(frozen=True)
class Stream:
    """One file of PGN, compressed or not: on its own, inside a zip, or (with no location) on standard input."""

    location: Location | None
    size: int | None = None
    stamp: str | None = None  # changes when the file does
    member: str | None = None
    is_named: bool = True  # by the user, rather than found in a folder
    has_ranges: bool = True  # some web servers send only whole files

    @property
    def name(self) -> str:
        if self.location is None:
            return "standard input"
        return f"{self.location}/{self.member}" if self.member else str(self.location)


@dataclass
class Found:
    streams: list[Stream] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def find_streams(sources: Iterable[str | os.PathLike[str]], ignored: Location | None = None) -> Found:
    """Each stream once, sorted by name, and the files that were passed over. Nothing under `ignored` is looked at."""
    found = Found()
    for source in sources:
        before = len(found.streams)
        if source == STANDARD_INPUT:
            found.streams.append(Stream(None))
        else:
            _add_source(Location.of(source), found, ignored)
        if len(found.streams) == before:
            raise ChessdaskError(f"{Location.of(source)} holds no PGN file (.pgn, .pgn.zst, .pgn.gz, .pgn.bz2).")
    unique = {(stream.name, stream.location, stream.member): stream for stream in found.streams}
    uses = Counter(name for name, _, _ in unique)
    # URLs that differ only in their queries have one name, so nothing that is kept could tell them apart.
    streams = [each if uses[each.name] == 1 else replace(each, size=None, stamp=None) for each in unique.values()]
    return Found(sorted(streams, key=lambda stream: stream.name), sorted(set(found.skipped)))


def check_unchanged(streams: Iterable[Stream]) -> None:
    """Raise if any file's size or stamp is no longer what it was when the file was found."""
    for location, stream in {stream.location: stream for stream in streams}.items():
        if location and stream.size is not None:
            now = _stream(location, _details(location))
            if now.stamp != stream.stamp or (now.size != stream.size and not stream.member):
                raise ChessdaskError(f"{location} changed while it was being read. Run this again.")


def _add_source(location: Location, found: Found, ignored: Location | None) -> None:
    fs, path = location.fs, location.path
    is_pattern = glob.has_magic(path.partition("?")[0] if "://" in path else path)
    is_pattern = is_pattern and not location.exists()
    if not is_pattern and (details := _details(location))["type"] != "directory":
        _add_file(_stream(location, details), found)
        return
    with location.explained("list"):
        matches = fs.glob(path, detail=True) if is_pattern else {path: details}
        files = [
            name
            for match, entry in matches.items()
            for name in ([match] if entry["type"] == "file" else fs.find(match))
        ]
    if not matches:
        raise ChessdaskError(f"No file matches {location}.")
    # A pattern such as *.txt names its files as surely as a list would.
    takes_all = is_pattern and not any(map(_may_hold_pgn, files))
    for name in files:
        file = Location(name if location.is_local else fs.unstrip_protocol(name))
        if ignored and file.url.startswith(f"{ignored.url}/"):
            continue
        if takes_all or _may_hold_pgn(name):
            _add_file(replace(_stream(file, _details(file)), is_named=False), found)
        else:
            found.skipped.append(str(file))


def _details(location: Location) -> dict[str, Any]:
    try:
        with location.explained("read"):
            return location.fs.info(location.path)
    except FileNotFoundError:
        raise ChessdaskError(f"{location} does not exist.") from None


def _stream(location: Location, details: dict[str, Any]) -> Stream:
    if details["type"] == "other":  # a pipe, which can be read once and has no size
        return Stream(location)
    stamp = next((str(details[key]) for key in _STAMPS if details.get(key)), None)
    return Stream(location, details.get("size"), stamp, has_ranges=details.get("has_ranges", True))


def _may_hold_pgn(path: str) -> bool:
    name = path.rpartition("/")[2]
    return bool(_PGN_NAME.fullmatch(name)) or (name.lower().endswith(".zip") and not name.startswith("."))


def _add_file(stream: Stream, found: Found) -> None:
    location = stream.location
    if not (location and location.name.lower().endswith(".zip")):
        found.streams.append(stream)
        return
    try:
        with location.fs.open(location.path, "rb") as file, zipfile.ZipFile(file) as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    except zipfile.BadZipFile:
        raise ChessdaskError(f"{location} is truncated or is not a zip: there is no index at its end.") from None
    for entry in entries:
        member = replace(stream, size=entry.compress_size, member=entry.filename, is_named=False)
        if _PGN_NAME.fullmatch(entry.filename.rpartition("/")[2]):
            found.streams.append(member)
        else:
            found.skipped.append(member.name)
