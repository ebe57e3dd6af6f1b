"""Files on a web server, as a read-only fsspec file system.

fsspec's own gives up at the first 429 or dropped connection, and holds each range whole in memory. Here a file is
streamed from wherever its reader starts, in one request unless the connection breaks.
"""

import io
import time
from functools import cache
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

import fsspec
import urllib3
from urllib3.exceptions import HTTPError

from chessdask import __version__
from chessdask.errors import ChessdaskError, redact

_BUSY = (429, 500, 502, 503, 504)
_BUSY_RETRIES = 8  # with doubling pauses, about four minutes
_RECONNECTIONS = 4
_FIRST_PAUSE_SECONDS = 1.0
_TIMEOUT = urllib3.Timeout(connect=20, read=120)
_PIECE_BYTES = 1 << 20


class WebFileSystem(fsspec.AbstractFileSystem):
    """Paths are whole URLs. A folder is an HTML page whose address ends in a slash, and holds what it links to."""

    protocol = ("https", "http")

    @classmethod
    def _strip_protocol(cls, path: str) -> str:
        return path

    def unstrip_protocol(self, name: str) -> str:
        return name

    def exists(self, path: str, **_: Any) -> bool:
        """Unlike fsspec's, this does not take a refusal or an outage for a missing file."""
        try:
            return bool(self.info(path))
        except FileNotFoundError:
            return False

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        # Not HEAD: a signed URL is good for one method, and only a real range request shows that ranges work.
        with _get(path, "0-0") as response:
            size, stamp = _version(response)
            is_page = response.headers.get("Content-Type", "").startswith("text/html")
            is_folder = is_page and urlsplit(_final_url(path, response)).path[-1:] in ("", "/")
            kind = "directory" if is_folder else "file"
            return {"name": path, "type": kind, "size": size, "ETag": stamp, "has_ranges": response.status == 206}

    def ls(self, path: str, detail: bool = True, **_: Any) -> list[Any]:
        from bs4 import BeautifulSoup

        if (details := self.info(path))["type"] == "file":
            return [details if detail else path]
        folder = path.rstrip("/") + "/"
        page = BeautifulSoup(self.cat_file(folder), "html.parser")
        links = {urldefrag(urljoin(folder, str(anchor["href"]))).url for anchor in page.find_all("a", href=True)}
        inside = sorted(link for link in links if link.startswith(folder) and link != folder and "?" not in link)
        entries = [{"name": link, "type": "directory" if link[-1] == "/" else "file", "size": None} for link in inside]
        return list(entries if detail else inside)

    def _open(self, path: str, mode: str = "rb", **_: Any) -> "WebFile":
        if mode != "rb":
            raise ChessdaskError(f"Cannot write to {redact(path)}: a web address is read-only.")
        return WebFile(path)


class WebFile(io.BufferedIOBase):
    """Reads on from where a connection broke, as long as the server still has the same version of the file."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._position = 0
        self._response: Any = None
        self._response_position = 0
        self._version: tuple[int | None, str | None] | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = self._size() if whence == io.SEEK_END else self._position if whence == io.SEEK_CUR else 0
        if origin + offset < 0:
            raise OSError("cannot seek to before the start of a file")
        self._position = origin + offset
        return self._position

    def read(self, size: int | None = -1) -> bytes:
        left = float("inf") if size is None or size < 0 else size
        pieces = []
        while left and (piece := self._read_piece(int(min(left, _PIECE_BYTES)))):
            pieces.append(piece)
            left -= len(piece)
        return b"".join(pieces)

    def close(self) -> None:
        self._hang_up()
        super().close()

    def _size(self) -> int:
        if self._version is None:
            with _get(self._url, "0-0") as response:
                self._version = _version(response)
        if self._version[0] is None:
            raise ChessdaskError(f"The server does not give the size of {redact(self._url)}. Download it first.")
        return self._version[0]

    def _read_piece(self, size: int) -> bytes:
        for attempt in range(_RECONNECTIONS + 1):
            try:
                self._catch_up()
                piece = self._take(size)
                self._position += len(piece)
                return piece
            except HTTPError:
                self._hang_up()
                if not (self._version and self._version[1]):
                    break  # nothing would show whether a second answer continues the first
                time.sleep(_FIRST_PAUSE_SECONDS * attempt)
        raise ChessdaskError(f"The connection to {redact(self._url)} broke at byte {self._position:,}. Run this again.")

    def _catch_up(self) -> None:
        """Bring the response to the reader's position: by reading on if that is near, or if there are no ranges."""
        gap = self._position - self._response_position
        if self._response is None or gap < 0 or (gap > _PIECE_BYTES and self._response.status == 206):
            self._connect()
        while (gap := self._position - self._response_position) and self._take(min(gap, _PIECE_BYTES)):
            pass

    def _connect(self) -> None:
        self._hang_up()
        self._response = _get(self._url, f"{self._position}-" if self._position else None)
        self._response_position = 0 if self._response.status == 200 else self._position
        if self._response.status != 416:
            self._version = self._version or _version(self._response)
            if _version(self._response) != self._version:
                raise ChessdaskError(f"{redact(self._url)} changed while it was being read. Run this again.")

    def _take(self, size: int) -> bytes:
        piece = b"" if self._response.status == 416 else self._response.read(size)
        self._response_position += len(piece)
        return piece

    def _hang_up(self) -> None:
        if self._response is not None:
            self._response.close()
            self._response = None


def _get(url: str, byte_range: str | None) -> Any:
    """An unread response with status 200, 206 or, past the file's end, 416. urllib3 waits for a busy server."""
    parts = urlsplit(url)
    headers = urllib3.make_headers(user_agent=f"chessdask/{__version__}") | {"Accept-Encoding": "identity"}
    if parts.username:
        headers |= urllib3.make_headers(basic_auth=unquote(f"{parts.username}:{parts.password or ''}"))
    if byte_range:
        headers["Range"] = f"bytes={byte_range}"
    response = _request(parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl(), headers)
    if response.status in (200, 206, 416):
        return response
    response.close()
    if response.status in (404, 410):
        raise FileNotFoundError(redact(url))
    advice = " Run this again later." if response.status in _BUSY else ""
    raise ChessdaskError(f"Cannot read {redact(url)}: the server answers {response.status} {response.reason}.{advice}")


def _request(url: str, headers: dict[str, str]) -> Any:
    # Failed connections are retried here, since urllib3 would log a warning with the query, which may be a secret.
    retries = urllib3.Retry(
        total=None,
        connect=0,
        read=0,
        other=0,
        redirect=10,
        status=_BUSY_RETRIES,
        status_forcelist=_BUSY,
        backoff_factor=_FIRST_PAUSE_SECONDS,
        backoff_jitter=_FIRST_PAUSE_SECONDS,
        raise_on_status=False,
    )
    parts = urlsplit(url)
    pool = _pool(None if proxy_bypass(parts.netloc) else getproxies().get(parts.scheme))
    for attempt in range(_RECONNECTIONS + 1):
        time.sleep(_FIRST_PAUSE_SECONDS * attempt)
        try:
            return pool.request(
                "GET", url, headers=headers, retries=retries, preload_content=False, decode_content=False
            )
        except HTTPError as error:
            cause = getattr(error, "reason", None) or type(error).__name__
    raise ChessdaskError(redact(f"Cannot reach {url}: {getattr(cause, '__cause__', None) or cause}"))


@cache
def _pool(proxy: str | None) -> urllib3.PoolManager:
    options: dict[str, Any] = {"timeout": _TIMEOUT, "maxsize": 64}
    if proxy is None:
        return urllib3.PoolManager(**options)
    login = urllib3.util.parse_url(proxy).auth
    headers = urllib3.make_headers(proxy_basic_auth=login and unquote(login))
    return urllib3.ProxyManager(proxy, proxy_headers=headers, **options)


def _final_url(url: str, response: Any) -> str:
    for step in response.retries.history:
        url = urljoin(url, step.redirect_location or "")
    return url


def _version(response: Any) -> tuple[int | None, str | None]:
    """The whole file's size and stamp. What is sent with no size is made on demand, and its stamp means nothing."""
    headers = response.headers
    size = headers.get("Content-Length" if response.status == 200 else "Content-Range", "").rpartition("/")[2]
    return (int(size), headers.get("ETag") or headers.get("Last-Modified")) if size.isdecimal() else (None, None)
