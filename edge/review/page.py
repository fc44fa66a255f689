"""The aiming page: a small web server in the daemon, for a phone in the car."""

import contextlib
import secrets
import socket
import socketserver
import threading
import zipfile
from functools import cached_property
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

import msgspec

from edge.config.page import PageConfig
from edge.logs import drives
from edge.logs.jsonl import encode_json
from edge.logs.listing import describe
from edge.review.live_view import LiveView
from edge.review.page_token import is_loopback, page_address, required_token
from edge.review.templates import fill_template

MAX_CONNECTIONS = 16
RECENT_DRIVES = 10
HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Content-Security-Policy": "default-src 'none'; img-src blob: data:; connect-src 'self'; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'; frame-ancestors 'none'",
}


class AimingPage(socketserver.ThreadingTCPServer):
    """Serves from the moment it is made. While nobody watches, its one thread sleeps in the kernel."""

    allow_reuse_address = daemon_threads = True
    block_on_close = False

    def __init__(self, settings: PageConfig, folder: Path) -> None:
        self.folder = folder
        self.token = required_token(settings, folder)
        self.view = LiveView()
        self.show = self.view.show
        self._places = threading.BoundedSemaphore(MAX_CONNECTIONS)
        self._closed = False
        self.address_family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        super().__init__((settings.host, settings.port), _Handler)
        self.url = page_address(settings.host, self.server_address[1])
        """Without the token, so that it can be logged."""
        threading.Thread(target=self._serve, name="page", daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed = True
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)  # wakes the thread
        self.server_close()

    @cached_property
    def html(self) -> bytes:
        return fill_template("page.html").encode()

    def _serve(self) -> None:
        with contextlib.suppress(OSError, ValueError):  # closed under it
            while not self._closed:
                self.handle_request()

    def verify_request(self, *_: Any) -> bool:
        return self._places.acquire(blocking=False)

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            with contextlib.suppress(ConnectionError, TimeoutError):  # the phone has left
                super().finish_request(request, client_address)
        finally:
            self._places.release()


class _Handler(BaseHTTPRequestHandler):
    server: AimingPage
    timeout = 10

    def log_message(self, *_: Any) -> None:
        """Addresses hold the token."""

    def do_GET(self) -> None:
        path, _, query_text = self.path.partition("?")
        query = {name: values[0] for name, values in parse_qs(query_text).items()}
        if not self._allowed(query.get("token", "")):
            words = b"Open the whole link, with its token. On the unit, `dashwatch drives --page-link` prints it.\n"
            return self._send(words, "text/plain", HTTPStatus.FORBIDDEN)
        match path.split("/")[1:]:
            case [""]:
                self._send(self.server.html, "text/html; charset=utf-8")
            case ["state"]:
                self._send_json(self.server.view.state())
            case ["road.jpg" | "cabin.jpg" as name]:
                units = "mph" if query.get("units") == "mph" else "kmh"
                jpeg = self.server.view.jpeg("road" if name == "road.jpg" else "cabin", units)  # type: ignore[arg-type]
                self._send(jpeg or b"", "image/jpeg", HTTPStatus.OK if jpeg else HTTPStatus.NO_CONTENT)
            case ["drives"]:
                recent = [describe(drive) for drive in self._drives()[::-1][:RECENT_DRIVES]]
                self._send_json([msgspec.structs.replace(listed, path="") for listed in recent])
            case ["drives", name, "log.zip" | "all.zip" as part] if self.server.folder / name in self._drives():
                self._send_zip(self.server.folder / name, with_video=part == "all.zip")
            case _:
                self._send(b"Not found.\n", "text/plain", HTTPStatus.NOT_FOUND)
        return None

    def _allowed(self, token: str) -> bool:
        if self.server.token:
            return secrets.compare_digest(token.encode(), self.server.token.encode())
        # A web site can point its own name at 127.0.0.1, and would then be let in by the browser.
        try:
            return is_loopback(urlsplit("//" + self.headers.get("Host", "")).hostname or "")
        except ValueError:
            return False

    def _drives(self) -> list[Path]:
        named = (self.server.folder / name for name in drives.names_in(self.server.folder))
        return [drive for drive in named if drives.DRIVE_NAME.fullmatch(drive.name) and not drive.is_symlink()]

    def _start(self, status: HTTPStatus, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in (HEADERS | headers).items():
            self.send_header(name, value)
        self.end_headers()

    def _send(self, body: bytes, content_type: str, status: HTTPStatus = HTTPStatus.OK) -> None:
        self._start(status, {"Content-Type": content_type, "Content-Length": str(len(body))})
        self.wfile.write(body)

    def _send_json(self, value: Any) -> None:
        self._send(encode_json(value), "application/json")

    def _send_zip(self, drive: Path, with_video: bool) -> None:
        """Streamed, and not compressed again."""
        disposition = f'attachment; filename="{drive.name}{"" if with_video else "-log"}.zip"'
        self._start(HTTPStatus.OK, {"Content-Type": "application/zip", "Content-Disposition": disposition})
        # A board without a clock may date its files before 1980, which is as far back as ZIP goes.
        with zipfile.ZipFile(self.wfile, "w", strict_timestamps=False) as archive:
            for file in (drive / name for name in drives.names_in(drive) if drives.OWN_FILE.fullmatch(name)):
                if (file.suffix == ".zst" or (with_video and file.suffix == ".ts")) and not file.is_symlink():
                    with contextlib.suppress(FileNotFoundError):  # retention may be at work
                        archive.write(file, f"{drive.name}/{file.name}")
