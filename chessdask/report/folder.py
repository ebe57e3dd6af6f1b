"""An output folder, which may also hold files that are not ours.

A record in the folder lists what chessdask wrote, and nothing else is ever replaced or deleted. New names are recorded
before they are written and the result is described last, so after a kill the folder is still ours, but not finished.
"""

import json
import os
import re
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from chessdask.errors import ChessdaskError, redact
from chessdask.locations import Location

RECORD = ".chessdask-result.json"
PAGE, SUMMARY, TABLES, FIGURES, ARRAYS = "report.html", "summary.json", "tables", "figures", "arrays.zarr"
_PLACES = (PAGE, SUMMARY, TABLES, FIGURES, ARRAYS)
_DRAFT = re.compile(r"\.([^/]+)\.[0-9a-f]{8}\.draft$")  # what a killed `Location.writing` leaves

Out = str | os.PathLike[str] | Location
Files = dict[str, bytes | Location]  # by name: the contents, or a file to copy


class Record(NamedTuple):
    files: list[str]
    parts: list[str]
    result: dict[str, Any] | None  # its description, once it is saved to the end


def check_out(out: Out, parts: Iterable[str] = ()) -> None:
    """Raise ChessdaskError now if a result could not be saved here later. `parts` names a study's analyses."""
    folder = Folder(out)
    for place in (folder, *map(folder.subfolder, parts)):
        place.check()


class Folder:
    """A folder or URL. File names are relative to it, with forward slashes."""

    def __init__(self, out: Out) -> None:
        if out == "":
            raise ChessdaskError("The output folder has no name.")
        self.location = Location.of(out)

    def subfolder(self, name: str) -> "Folder":
        return Folder(self.location / PurePosixPath(name).name)

    def read(self, name: str) -> bytes:
        return (self.location / name).read_bytes()

    def record(self) -> Record:
        try:
            return Record(**json.loads(self.read(RECORD)))
        except (FileNotFoundError, NotADirectoryError):
            return Record([], [], None)
        except (ValueError, TypeError) as error:
            raise ChessdaskError(f"{self.location / RECORD} is damaged; choose another folder.") from error

    def files(self) -> set[str]:
        """Every file, ours or not, in the places that a result uses."""
        fs = self.location.fs
        plain = {name for name in _PLACES if fs.isfile((self.location / name).path)}
        return plain | {f"{place}/{name}" for place in set(_PLACES) - plain for name in (self.location / place).files()}

    def check(self, names: Iterable[str] = ()) -> None:
        """Refuse a folder that cannot be written, or where these files would replace someone else's."""
        self._check_writable()
        ours = set(self.record().files)
        foreign = self.files() - ours
        # What users add to our tables/ or figures/ may stay. Folders of those names that we never used are theirs.
        if in_the_way := foreign & {*_PLACES, *names} if ours else foreign:
            raise ChessdaskError(
                f"{self.location / min(in_the_way)} was not written by chessdask; move it or choose another folder."
            )

    def replace(self, files: Files, parts: list[str], result: Mapping[str, Any]) -> None:
        """Make these our only files here. They are written in order, so put last those that say "finished"."""
        self.check(files)
        before = self.record()
        self._write_record([*before.files, *files], [*before.parts, *parts], None)
        # A loaded result's large files are their own source when it is saved to where it came from.
        in_place = {name for name, content in files.items() if content == self.location / name}
        self._delete(set(before.files) - in_place)
        for name in set(before.parts) - set(parts):
            self.subfolder(name)._clear()
        for name, content in files.items():
            if name not in in_place:
                _write(self.location / name, content)
        self._write_record(files, parts, result)

    def _check_writable(self) -> None:
        if self.location.is_local:
            path = Path(self.location.url)
            nearest = next(place for place in (path, *path.parents) if place.exists())
            if not nearest.is_dir():
                raise ChessdaskError(f"{nearest} is a file, not a folder.")
            if not os.access(nearest, os.W_OK | os.X_OK):
                raise ChessdaskError(f"No permission to write in {nearest}.")
            return
        probe = self.location / f"{RECORD}.probe"
        try:
            probe.write_bytes(b"")
            probe.remove()
        except Exception as error:  # each kind of storage has errors of its own
            raise ChessdaskError(f"Cannot write to {self.location}: {redact(str(error)) or 'read-only'}") from None

    def _clear(self) -> None:
        if (self.location / RECORD).exists():
            self._delete(set(self.record().files))
            (self.location / RECORD).remove()
            self._remove_if_empty(".")

    def _delete(self, names: set[str]) -> None:
        """Delete those that exist, and any drafts of them; first the files that say "finished"."""
        present = self.files()
        if self.location.is_local:
            present |= {path.name for path in Path(self.location.url).glob(".*.draft")}
        doomed = [name for name in present if _DRAFT.sub(r"\1", name) in names or name.startswith(RECORD, 1)]
        for name in sorted(doomed, key=lambda name: name not in (PAGE, SUMMARY)):
            self.location.fs.rm_file((self.location / name).path)
        for parent in sorted({str(parent) for name in doomed for parent in PurePosixPath(name).parents}, reverse=True):
            self._remove_if_empty(parent)

    def _remove_if_empty(self, name: str) -> None:
        if self.location.is_local:
            with suppress(OSError):
                Path(self.location.url, name).rmdir()

    def _write_record(self, files: Iterable[str], parts: Iterable[str], result: Mapping[str, Any] | None) -> None:
        record = {"files": sorted(set(files)), "parts": list(dict.fromkeys(parts)), "result": result}
        _write(self.location / RECORD, json.dumps(record, allow_nan=False).encode())


def _write(target: Location, content: bytes | Location) -> None:
    with target.writing() as file:
        if isinstance(content, bytes):
            file.write(content)
        else:
            with content.open_random() as source:
                shutil.copyfileobj(source, file, 8 << 20)
