"""Reading zstd frame by frame.

pzstd, which Lichess uses, puts a mark with the frame's size before every frame. A reader can therefore start anywhere,
search for the next mark, and decompress from there.
"""

import re
from collections.abc import Iterator
from typing import Any

import zstandard

PZSTD_MARK = bytes.fromhex("502a4d18 04000000")
_MARK_BYTES = len(PZSTD_MARK) + 4
_MARKED_FRAME = re.compile(re.escape(PZSTD_MARK) + b"...." + re.escape(zstandard.FRAME_HEADER), re.DOTALL)
_SEARCH_BYTES = 1 << 18
_MAX_FRAME_IN_MEMORY = 128 << 20
_FEED_BYTES = 4096  # these can stand for 128 MiB of text, which must fit in memory


class Compressed:
    """A file's bytes from some position on, of which some can be given back."""

    def __init__(self, file: Any, position: int) -> None:
        self._file, self.position = file, position
        self._returned = memoryview(b"")

    def read(self, size: int) -> bytes:
        data, self._returned = bytes(self._returned[:size]), self._returned[size:]
        data += self._file.read(size - len(data)) if len(data) < size else b""
        self.position += len(data)
        return data

    def readinto1(self, target: memoryview) -> int:
        if self._returned:
            data = self.read(min(len(target), len(self._returned)))
            target[: len(data)] = data
            return len(data)
        count = self._file.readinto(target)
        self.position += count
        return count

    def give_back(self, data: bytes) -> None:
        self._returned = memoryview(data + self._returned)
        self.position -= len(data)

    def skip_to_mark(self) -> None:
        overlap = b""
        while block := self.read(_SEARCH_BYTES):
            block = overlap + block
            if match := _MARKED_FRAME.search(block):
                self.give_back(block[match.start() :])
                return
            overlap = block[-_MARK_BYTES - 3 :]


def frames(source: Compressed) -> Iterator[tuple[int | None, Any]]:
    """The position of each frame's mark, None if it has none, and a reader of its text. Read each before the next."""
    decompressor = zstandard.ZstdDecompressor(max_window_size=1 << 31)
    while head := source.read(_MARK_BYTES):
        if not (head.startswith(PZSTD_MARK) and len(head) == _MARK_BYTES):
            if head.strip(b"\0"):  # some downloads are padded with zeros
                source.give_back(head)
                yield None, _CheckedFrame(source, decompressor)
            continue
        mark, size = source.position - _MARK_BYTES, int.from_bytes(head[-4:], "little")
        frame = source.read(size) if size <= _MAX_FRAME_IN_MEMORY else b""
        if len(frame) == size:
            # This reader saves a copy of the text, but would not notice a frame that stops short.
            yield mark, decompressor.stream_reader(frame)
        else:
            source.give_back(frame)
            yield mark, _CheckedFrame(source, decompressor)


class _CheckedFrame:
    """A frame of unknown size. Raises EOFError, as gzip and bz2 do, if the file ends inside it."""

    def __init__(self, source: Compressed, decompressor: zstandard.ZstdDecompressor) -> None:
        self._source, self._frame = source, decompressor.decompressobj()
        self._text = memoryview(b"")

    def readinto1(self, target: memoryview) -> int:
        while not self._text and not self._frame.eof:
            if not (data := self._source.read(_FEED_BYTES)):
                raise EOFError
            self._text = memoryview(self._frame.decompress(data))
            if self._frame.eof:
                self._source.give_back(self._frame.unused_data)
        count = min(len(target), len(self._text))
        target[:count], self._text = self._text[:count], self._text[count:]
        return count
