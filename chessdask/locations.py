"""A file or folder, local or remote, that any worker can open."""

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
        return cls(text.rstrip("/") if _URL.match(text) else str(Path(text).expanduser().resolve()))

    def __truediv__(self, name: str) -> "Location":
        return Location(f"{self.url}/{name}")

    def __repr__(self) -> str:
        return redact(self.url)

    @property
    def is_local(self) -> bool:
        return not _URL.match(self.url)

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
        try:
            # Other processes write here too, so a remembered listing would be wrong.
            options = {"use_listings_cache": False} if self.url.startswith(("s3:", "gs:", "gcs:")) else {}
            return fsspec.url_to_fs(self.url, **options)
        except (ImportError, ValueError) as error:
            raise ChessdaskError(f"Cannot open {self}: {redact(str(error))}") from None

    def exists(self) -> bool:
        return self.fs.exists(self.path)

    def files(self) -> list[str]:
        """The files under this folder, at any depth, as sorted names relative to it."""
        folder = self.fs._strip_protocol(self.path).rstrip("/")
        return sorted(path[len(folder) + 1 :] for path in self.fs.find(folder) if path != folder)

    def read_bytes(self) -> bytes:
        return self.fs.cat_file(self.path)

    def open_random(self) -> Any:
        """Open for Arrow, which reads exactly the ranges it needs."""
        return pa.OSFile(self.url) if self.is_local else self.fs.open(self.path, "rb", cache_type="none")

    def write_bytes(self, content: bytes) -> None:
        with self.writing(durable=True) as file:
            file.write(content)

    @contextmanager
    def writing(self, durable: bool = False) -> Iterator[Any]:
        """A binary file that appears whole or not at all, so a task can be killed or run twice.

        With `durable`, it has reached the disk by then, and so also outlasts a power cut.
        """
        if not self.is_local:
            with self.fs.open(self.path, "wb", autocommit=False) as remote:
                yield remote
            remote.commit()
            return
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

    def move_to(self, target: "Location") -> None:
        if self.is_local:
            Path(target.url).parent.mkdir(parents=True, exist_ok=True)
            Path(self.url).replace(target.url)
        else:
            self.fs.mv(self.path, target.path)

    def remove(self) -> None:
        """Delete the file or the whole folder, if it is there."""
        with suppress(FileNotFoundError):
            self.fs.rm(self.path, recursive=True)
