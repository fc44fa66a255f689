"""Who may see the aiming page."""

import ipaddress
import os
import secrets
import socket
from pathlib import Path

from edge.config.page import PageConfig
from edge.logs.drives import sync_path

TOKEN_FILE = ".page-token"
MIN_LENGTH = 12


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def required_token(settings: PageConfig, folder: Path) -> str | None:
    """None only when the page cannot be reached from another machine."""
    return settings.token or (None if is_loopback(settings.host) else page_token(folder))


def page_token(folder: Path) -> str:
    """The unit's own, made on first need. One that a power cut left empty or garbled is replaced."""
    path = folder / TOKEN_FILE
    token = path.read_text(encoding="ascii", errors="replace").strip() if path.exists() else ""
    if len(token) < MIN_LENGTH or not token.isalnum():
        token = secrets.token_hex(12)
        folder.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(token + "\n")
        if os.geteuid() == 0:  # under sudo; the daemon, which owns the folder, must be able to read it
            os.chown(path, folder.stat().st_uid, -1)
        sync_path(path)
        sync_path(folder)
    return token


def page_address(host: str, port: int) -> str:
    name = f"{socket.gethostname()}.local" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}/"


def page_link(settings: PageConfig, folder: Path) -> str:
    token = required_token(settings, folder)
    return page_address(settings.host, settings.port) + (f"?token={token}" if token else "")
