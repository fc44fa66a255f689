"""What systemd is told: readiness, status, the watchdog, and journal entries with fields."""

import logging
import os

from edge.errors import UserError


def under_systemd() -> bool:
    return "NOTIFY_SOCKET" in os.environ


class Systemd:
    """Does nothing when no service manager is listening."""

    def __init__(self) -> None:
        self._notify = None
        self._status = ""
        if under_systemd():
            try:
                from systemd import daemon
            except ImportError as error:
                raise UserError("the service needs systemd-python: apt install python3-systemd") from error
            self._notify = daemon.notify

    def ready(self) -> None:
        self._send("READY=1")

    def alive(self) -> None:
        self._send("WATCHDOG=1")

    def status(self, text: str) -> None:
        if text != self._status:
            self._status = text
            self._send(f"STATUS={' '.join(text.split())}")

    def stopping(self) -> None:
        self._send("STOPPING=1")

    def _send(self, message: str) -> None:
        if self._notify:
            self._notify(message)


def journal_handler() -> logging.Handler | None:
    """When standard error goes to the journal, a handler that keeps a record's `extra` as fields."""
    stream = os.fstat(2)
    if os.environ.get("JOURNAL_STREAM") != f"{stream.st_dev}:{stream.st_ino}":
        return None
    try:
        from systemd.journal import JournalHandler
    except ImportError:
        return None
    return JournalHandler(SYSLOG_IDENTIFIER="dashwatch")
