"""A file or folder, local or remote, that any worker can open."""

import errno
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fsspec
import pyarrow as pa
from fsspec.implementations.local import LocalFileSystem

from chessdask.errors import ChessdaskError, redact

_URL = re.compile(r"[a-z][a-z0-9+]+(://|::)")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@dataclass(frozen=True, repr=False)
class Location:
    """An absolute path or an fsspec URL. Its text form, safe for messages and manifests, has no credentials."""

    url: str

    @classmethod
    def of(cls, place: "str | os.PathLike[str] | Location") -> "Location":
        """Pin down what a user typed, so that it means the same on a worker with another working folder."""
        if isinstance(place, Location):
            return place
        text = os.fspath(place).removeprefix("file://")
        if not _URL.match(text):
            return cls(str(Path(text).expanduser().resolve()))
        return cls(text if "?" in text else text.rstrip("/"))  # a signature may end in a slash

    def __truediv__(self, name: str) -> "Location":
        return Location(f"{self.url}/{name}")

    def __repr__(self) -> str:
        return redact(self.url)

    @property
    def is_local(self) -> bool:
        return not _URL.match(self.url)

    @property
    def is_web(self) -> bool:
        return self.url.startswith(("http://", "https://"))

    @property
    def name(self) -> str:
        return re.split(r"[/\\]", str(self))[-1]

    @property
    def fs(self) -> fsspec.AbstractFileSystem:
        return self._resolve()[0]

    @property
    def path(self) -> str:
        """The name by which `fs` knows it."""
        return self._resolve()[1]

    def _resolve(self) -> tuple[fsspec.AbstractFileSystem, str]:
        if self.is_local:
            return LocalFileSystem(auto_mkdir=True), self.url
        if self.is_web:
            from chessdask.web import WebFileSystem

            return WebFileSystem(), self.url
        try:
            # Other processes write here too, so a remembered listing would be wrong.
            options = {"use_listings_cache": False} if self.url.startswith(("s3:", "gs:", "gcs:")) else {}
            return fsspec.url_to_fs(self.url, **options)
        except (ImportError, ValueError) as error:
            raise ChessdaskError(f"Cannot open {self}: {redact(str(error))}") from None

    @contextmanager
    def explained(self, verb: str, expected: tuple[type[Exception], ...] = (FileNotFoundError,)) -> Iterator[None]:
        """Turn a remote storage library's errors, which are of any type and may quote secrets, into ours."""
        try:
            yield
        except Exception as error:
            if self.is_local or isinstance(error, (ChessdaskError, MemoryError, *expected)):
                raise
            raise ChessdaskError(f"Cannot {verb} {self}: {redact(str(error)) or type(error).__name__}") from None

    def exists(self) -> bool:
        with self.explained("reach"):
            return self.fs.exists(self.path)

    def children(self) -> list[str]:
        """The names of the files and folders directly in this folder, if it is there."""
        with self.explained("list"), suppress(FileNotFoundError):
            paths = [path.rstrip("/") for path in self.fs.ls(self.path, detail=False)]
            return sorted(path.rpartition("/")[2] for path in paths if path != self.path)
        return []

    def files(self) -> list[str]:
        """The files under this folder, at any depth, as sorted names relative to it."""
        folder = self.fs._strip_protocol(self.path).rstrip("/")
        with self.explained("list"):
            return sorted(path[len(folder) + 1 :] for path in self.fs.find(folder) if path != folder)

    def read_bytes(self) -> bytes:
        with self.explained("read"):
            return self.fs.cat_file(self.path)

    def read_range(self, start: int, stop: int) -> bytes:
        if self.is_local:  # several times quicker than through fsspec, and regrouping reads a great many
            with pa.OSFile(self.url) as file:
                return file.read_at(stop - start, start)
        with self.explained("read"):
            return self.fs.cat_file(self.path, start=start, end=stop)

    @contextmanager
    def open_random(self) -> Iterator[Any]:
        """Open for Arrow, which reads exactly the ranges it needs."""
        with (
            self.explained("read"),
            pa.OSFile(self.url) if self.is_local else self.fs.open(self.path, "rb", cache_type="none") as file,
        ):
            yield file

    def create(self, content: bytes) -> None:
        """Write a file, or raise FileExistsError. Of several processes that try at once, one succeeds."""
        if self.is_local:  # fsspec looks first and then writes
            Path(self.url).parent.mkdir(parents=True, exist_ok=True)
            with self._needing_room(), Path(self.url).open("xb", buffering=0) as file:
                try:
                    file.write(content)
                except OSError:
                    self.remove()
                    raise
        else:
            with self.explained("write to", expected=(FileExistsError,)):
                self.fs.pipe_file(self.path, content, mode="create")

    def write_bytes(self, content: bytes) -> None:
        with self.writing(durable=True) as file:
            file.write(content)

    @contextmanager
    def writing(self, durable: bool = False) -> Iterator[Any]:
        """A binary file that appears whole or not at all, so a task can be killed or run twice.

        With `durable`, its content has reached the disk by then, so a power cut cannot leave it half written.
        """
        with self._needing_room(), self._drafting(durable) if self.is_local else self._uploading() as file:
            yield file

    @contextmanager
    def _drafting(self, durable: bool) -> Iterator[Any]:
        path = Path(self.url)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.draft")
        try:
            with pa.OSFile(str(draft), "wb") as file:
                yield file
                if durable:
                    os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    @contextmanager
    def _uploading(self) -> Iterator[Any]:
        with self.explained("write to", expected=()):
            file = self.fs.open(self.path, "wb", autocommit=False)
        try:
            yield file
            with self.explained("write to", expected=()):
                file.close()
                file.commit()
        except BaseException:
            with suppress(Exception):  # the pieces of an abandoned upload are invisible, but are charged for
                file.close()
                file.discard()
            raise

    @contextmanager
    def _needing_room(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno not in _NO_ROOM:
                raise
            cause = os.strerror(error.errno)
            raise ChessdaskError(f"Cannot write {self}: {cause}. Make room there and run this again.") from None

    def sync_folder(self) -> None:
        """Make the renames into this folder outlast a power cut, where the system has a way to."""
        if self.is_local:
            with suppress(OSError):
                descriptor = os.open(self.url, os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)

    def move_to(self, target: "Location") -> None:
        if self.is_local:
            Path(target.url).parent.mkdir(parents=True, exist_ok=True)
            Path(self.url).replace(target.url)
        else:
            with self.explained("move"):
                self.fs.mv(self.path, target.path)

    def remove(self) -> None:
        """Delete the file or the whole folder, if it is there."""
        with self.explained("delete"), suppress(FileNotFoundError):
            self.fs.rm(self.path, recursive=True)

    def remove_if_empty(self) -> None:
        """Delete a local folder that holds nothing. Object stores have no empty folders."""
        if self.is_local:
            with suppress(OSError):
                Path(self.url).rmdir()
