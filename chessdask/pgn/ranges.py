"""Ranges of a stream, and their text."""

import bz2
import gzip
import io
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import zstandard
from bs4.dammit import EncodingDetector

from chessdask.errors import ChessdaskError, redact
from chessdask.locations import Location
from chessdask.pgn.sources import Stream
from chessdask.pgn.zstd import PZSTD_MARK, Compressed, frames

_MAGIC = {PZSTD_MARK: "pzstd", zstandard.FRAME_HEADER: "zstd", b"\x1f\x8b": "gzip", b"BZh": "bz2", b"PK\3\4": "zip"}
_REMOTE_BLOCK_BYTES = 32 << 20  # of an object store; a web server's answer is streamed
_BYTES_PAST_END = 1 << 20  # read at a time from the next range, of which only a few games are needed


@dataclass(frozen=True)
class Range:
    """The bytes of a stream from `start` to `stop`; with no `stop`, all of them."""

    stream: Stream
    start: int = 0
    stop: int | None = None
    packing: str | None = None  # known for a split stream
    first_record: int | None = None  # its offset in the range's text, once the range before has found it

    @property
    def size(self) -> int:
        return (self.stream.size or 0) if self.stop is None else self.stop - self.start


def split(stream: Stream, range_bytes: int) -> list[Range]:
    """Cut a stream into equal ranges of at most `range_bytes`, if a reader can start in its middle."""
    if stream.member or stream.size is None or stream.size <= range_bytes or not stream.has_ranges:
        return [Range(stream)]
    with Opener(block_bytes=1 << 20) as opener:
        text = opener.text(Range(stream))
    if text.packing not in ("plain", "pzstd") or text.is_recoded:
        return [Range(stream)]
    count = -(-stream.size // range_bytes)
    # A frame belongs to the range in which it starts, so cutting half a frame early shares them out more evenly.
    early = min(text.bytes_read, stream.size // count) // 2 if text.packing == "pzstd" else 0
    cuts = [0, *(stream.size * number // count - early for number in range(1, count)), stream.size]
    return [Range(stream, start, stop, text.packing) for start, stop in pairwise(cuts)]


class Opener(ExitStack):
    """Opens one range after another, keeping a zip open across its members."""

    def __init__(self, block_bytes: int = _REMOTE_BLOCK_BYTES) -> None:
        super().__init__()
        self._block_bytes = block_bytes
        self._archive: tuple[Location, zipfile.ZipFile] | None = None

    def text(self, span: Range) -> "Text":
        return Text(span, self._open(span.stream))

    def _open(self, stream: Stream) -> Any:
        location = stream.location
        if location is None:
            return sys.stdin.buffer
        if not (self._archive and self._archive[0] == location):
            self.close()
            if location.is_local:
                file = self.enter_context(io.BufferedReader(io.FileIO(location.url)))
            else:
                self.enter_context(location.explained("read"))  # for as long as the file is open
                file = self.enter_context(location.fs.open(location.path, "rb", block_size=self._block_bytes))
            self._archive = (location, self.enter_context(zipfile.ZipFile(file))) if stream.member else None
            if not self._archive:
                return file
        try:
            return self._archive[1].open(stream.member or "")
        except (RuntimeError, zipfile.BadZipFile) as error:  # encrypted, or packed in a way that Python cannot read
            raise ChessdaskError(f"Cannot read {stream.name}: {error}") from None


class Text:
    """The text from a range's start to the end of its stream, in an encoding that extends ASCII."""

    def __init__(self, span: Range, file: Any) -> None:
        self._span = span
        if span.start:
            file.seek(span.start)
        self._source = Compressed(file, span.start)
        self.packing = span.packing
        self.position = 0
        self.is_truncated = False
        # For each frame: where it starts in this text, in the file, and in its own text.
        self.origins = [(0, 0, span.start)]
        # How much of this text is the range's own, once that is known.
        self.length = span.size if span.packing == "plain" else None
        self._section: Any = io.BytesIO()
        self._sections = self._find_sections()
        self._text = io.BufferedReader(_Raw(self._read_section))
        encoding = None if span.start else EncodingDetector.strip_byte_order_mark(self._text.peek(4)[:4])[1]
        self.is_recoded = encoding not in (None, "utf-8")
        self._decoder = io.TextIOWrapper(self._text, encoding, "replace", newline="") if self.is_recoded else None

    @property
    def bytes_read(self) -> int:
        """Of the range, in the file."""
        return self._source.position - self._span.start

    def read_into(self, target: memoryview) -> int:
        """Fill some of `target` and give the count; 0 means that the text has ended."""
        if self._decoder is None:
            self._text.peek(1)  # which may open the next range's first frame, and so tell the length
            wanted = len(target) if self.length is None else max(self.length - self.position, 0) + _BYTES_PAST_END
            return self._text.readinto(target[:wanted])
        data = self._decoder.read(len(target) // 4).encode()
        target[: len(data)] = data
        return len(data)

    def _find_sections(self) -> Iterator[Any]:
        head = self._source.read(len(PZSTD_MARK))
        self._source.give_back(head)
        self.packing = self.packing or next((name for magic, name in _MAGIC.items() if head.startswith(magic)), "plain")
        if self.packing == "zip":
            raise ChessdaskError(f"{self._span.stream.name} is a zip, which must be a file whose name ends in .zip.")
        if self.packing in ("zstd", "pzstd"):
            yield from self._frames()
        else:
            unpack: Any = {"gzip": gzip.open, "bz2": bz2.open, "plain": lambda source: source}[self.packing]
            yield unpack(self._source)

    def _frames(self) -> Iterator[Any]:
        if self._span.start:
            self._source.skip_to_mark()
        for mark, reader in frames(self._source):
            if mark is not None:
                self.origins.append((self.position, mark, 0))
                if self.length is None and self._span.stop is not None and mark >= self._span.stop:
                    self.length = self.position
            yield reader

    def _read_section(self, target: memoryview) -> int:
        try:
            while self._section is not None:
                if count := self._section.readinto1(target):
                    self.position += count
                    return count
                self._section = next(self._sections, None)
        except EOFError:
            self._section, self.is_truncated = None, True
        except (OSError, zlib.error, zstandard.ZstdError, zipfile.BadZipFile) as error:
            place = f"before byte {self._source.position:,}"
            problem = "could not be read" if getattr(error, "errno", None) else "is corrupt"
            raise ChessdaskError(f"{self._span.stream.name} {problem} {place}: {redact(str(error))}") from None
        return 0


class _Raw(io.RawIOBase):
    def __init__(self, read_into: Any) -> None:
        self.readinto = read_into  # type: ignore[method-assign]

    def readable(self) -> bool:
        return True
