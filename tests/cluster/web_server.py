"""A web server on loopback that can misbehave in the ways that real ones do."""

import re
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class WebServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.requests = []  # the path and headers of each
        self.has_ranges = self.has_length = True
        self.refusal = lambda request: None  # or a status to answer with
        self.cut_after = None  # bytes of each answer

    @property
    def downloads(self):
        """The Range header of each request that asked for more than a first byte."""
        return [headers["Range"] for _, headers in self.requests if headers["Range"] != "bytes=0-0"]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, self.path.partition("?")[0]
        server.requests.append((self.path, self.headers))
        folder = path.rstrip("/") + "/"
        inside = [name.removeprefix(folder) for name in server.files if name.startswith(folder)]
        if status := server.refusal(self):
            self._answer(status, {"Retry-After": 1} if status == 429 else {})
        elif path in server.files:
            self._send_file(server.files[path])
        elif inside and path != folder:
            self._answer(301, {"Location": folder})
        elif inside:
            links = {"../", "?sort=size", *(re.sub("/.*", "/", name) for name in inside)}
            page = "".join(f'<a href="{link}">{link}</a>' for link in links)
            self._answer(200, {"Content-Type": "text/html"}, page.encode())
        else:
            self._answer(404, {})

    def _send_file(self, content):
        headers = {"ETag": f'"{zlib.crc32(content)}"'}
        wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers["Range"] or "")
        if not (wanted and self.server.has_ranges):
            return self._answer(200, headers, content)
        first, last = int(wanted[1]), int(wanted[2] or len(content) - 1)
        if first >= len(content):
            return self._answer(416, {"Content-Range": f"bytes */{len(content)}"})
        self._answer(
            206, headers | {"Content-Range": f"bytes {first}-{last}/{len(content)}"}, content[first : last + 1]
        )

    def _answer(self, status, headers, body=b""):
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in (headers | ({"Content-Length": len(body)} if self.server.has_length else {})).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body[: self.server.cut_after])

    def log_message(self, *_):
        pass
