"""An output folder, which may also hold files that are not ours.

A record in the folder lists what chessdask wrote, and nothing else is ever replaced or deleted. New names are recorded
before they are written and the result is described last, so after a kill the folder is still ours, but not finished.
"""

import json
import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from fsspec import AbstractFileSystem
from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from chessdask.errors import ChessdaskError

RECORD = ".chessdask-result.json"
PAGE, SUMMARY, TABLES, FIGURES, ARRAYS = "report.html", "summary.json", "tables", "figures", "arrays.zarr"
_UNFINISHED = ".chessdask-unfinished"


class Copy(NamedTuple):
    """A file to copy, too large to pass through memory."""

    fs: AbstractFileSystem
    path: str


def check_out(out: str | os.PathLike[str], parts: Iterable[str] = ()) -> None:
    """Raise ChessdaskError now if a result could not be saved here later. `parts` names a study's analyses."""
    folder = Folder(out)
    for place in (folder, *map(folder.subfolder, parts)):
        place.check()


class Folder:
    """A folder or URL. File names are relative to it, with forward slashes."""

    def __init__(self, out: str | os.PathLike[str]) -> None:
        if not os.fspath(out):
            raise ChessdaskError("The output folder has no name.")
        try:
            self.fs, path = url_to_fs(os.fspath(out))
        except (ImportError, ValueError) as error:
            raise ChessdaskError(f"Cannot open {out}: {error}") from error
        self.path = path.rstrip("/")
        self.is_local = isinstance(self.fs, LocalFileSystem)
        self.url = self.path if self.is_local else os.fspath(out).rstrip("/")
        self.fs.invalidate_cache()

    def subfolder(self, name: str) -> "Folder":
        return Folder(f"{self.url}/{name}")

    def read(self, name: str) -> bytes:
        return self.fs.cat_file(f"{self.path}/{name}")

    def record(self) -> dict[str, Any]:
        """Our `files` and `parts` here, and the `result` if it was saved to the end."""
        try:
            record = json.loads(self.read(RECORD))
            return {"files": record["files"], "parts": record["parts"], "result": record["result"]}
        except (FileNotFoundError, NotADirectoryError):
            return {"files": [], "parts": [], "result": None}
        except (ValueError, KeyError, TypeError) as error:
            raise ChessdaskError(f"{self.url}/{RECORD} is damaged; choose another folder.") from error

    def files(self) -> set[str]:
        """Every file, ours or not, in the places that a result uses."""
        found = (
            path for name in (PAGE, SUMMARY, TABLES, FIGURES, ARRAYS) for path in self.fs.find(f"{self.path}/{name}")
        )
        return {path.removeprefix(f"{self.path}/") for path in found}

    def check(self, names: Iterable[str] = ()) -> None:
        """Refuse a folder that cannot be written, or where these files would replace someone else's."""
        self._check_writable()
        ours = set(self.record()["files"])
        foreign = self.files() - ours
        # What users add to our tables/ or figures/ may stay. Folders of those names that we never used are theirs.
        in_the_way = foreign & {PAGE, SUMMARY, TABLES, FIGURES, *names} if ours else foreign
        if in_the_way:
            raise ChessdaskError(
                f"{self.url}/{min(in_the_way)} was not written by chessdask; move it or choose another folder."
            )

    def replace(
        self, files: Mapping[str, bytes | Copy], parts: Iterable[str], result: Mapping[str, Any] | None
    ) -> None:
        """Make these our only files here. They are written in order, so put last those that say "finished"."""
        self.check(files)
        before, parts = self.record(), list(parts)
        self._write_record([*before["files"], *files], [*before["parts"], *parts], None)
        self._delete(self.files() & set(before["files"]) - self._already_in_place(files))
        for name in set(before["parts"]) - set(parts):
            self.subfolder(PurePosixPath(name).name)._clear()
        for name, content in files.items():
            self._write(name, content)
        self._write_record(files, parts, result)

    def _check_writable(self) -> None:
        if self.is_local:
            nearest = next(place for place in (Path(self.path), *Path(self.path).parents) if place.exists())
            if not nearest.is_dir():
                raise ChessdaskError(f"{nearest} is a file, not a folder.")
            if not os.access(nearest, os.W_OK | os.X_OK):
                raise ChessdaskError(f"No permission to write in {nearest}.")
            return
        try:
            self.fs.pipe_file(f"{self.path}/{_UNFINISHED}", b"")
            self.fs.rm_file(f"{self.path}/{_UNFINISHED}")
        except Exception as error:  # each kind of storage has errors of its own
            raise ChessdaskError(f"Cannot write to {self.url}: {error or 'it is read-only'}") from error

    def _already_in_place(self, files: Mapping[str, bytes | Copy]) -> set[str]:
        """A loaded result's large files are their own source when it is saved to where it came from."""
        return {name for name, content in files.items() if content == Copy(self.fs, f"{self.path}/{name}")}

    def _clear(self) -> None:
        if self.fs.exists(f"{self.path}/{RECORD}"):
            self._delete(self.files() & set(self.record()["files"]))
            self._delete({RECORD})

    def _delete(self, names: set[str]) -> None:
        for name in sorted(names, key=lambda name: name not in (PAGE, SUMMARY)):
            self.fs.rm_file(f"{self.path}/{name}")
        if self.is_local:
            for parent in sorted({parent for name in names for parent in PurePosixPath(name).parents}, reverse=True):
                with suppress(OSError):  # it is not empty
                    Path(self.path, parent).rmdir()

    def _write_record(self, files: Iterable[str], parts: Iterable[str], result: Mapping[str, Any] | None) -> None:
        record = {"files": sorted(set(files)), "parts": list(dict.fromkeys(parts)), "result": result}
        self._write(RECORD, json.dumps(record, allow_nan=False).encode())

    def _write(self, name: str, content: bytes | Copy) -> None:
        """A file appears whole or not at all: object stores see to that, and on a disk it is renamed into place."""
        if self._already_in_place({name: content}):
            return
        path = f"{self.path}/{name}"
        staged = f"{self.path}/{_UNFINISHED}" if self.is_local else path
        if self.is_local:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            self.fs.pipe_file(staged, content)
        elif content.fs == self.fs:
            self.fs.cp_file(content.path, staged)
        else:
            with content.fs.open(content.path, "rb") as source, self.fs.open(staged, "wb") as target:
                shutil.copyfileobj(source, target)
        if self.is_local:
            Path(staged).replace(path)
