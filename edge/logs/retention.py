"""Keeps space free by deleting the daemon's own recordings, those worth least first."""

import contextlib
import shutil
import threading
from pathlib import Path

from edge.logs import drives

CHECK_S = 10
# The segment being written, and the one before it, which an alert may yet turn out to need.
SPARED_SEGMENTS = 2


def deletion_order(folder: Path, current: Path) -> list[Path]:
    """Plain video, plain logs, then the same for what surrounds an alert, then for kept drives; oldest first."""
    ranked = []
    for drive in _own_drives(folder):
        kept, names = drives.is_kept(drive), set(drives.names_in(drive))
        own = [match for name in names if (match := drives.OWN_FILE.fullmatch(name)) and not name.endswith(".alert")]
        newest = max((int(match[1]) for match in own), default=0)
        for match in own:
            segment, is_log = int(match[1]), match[2] is None
            if drive.name != current.name or segment <= newest - SPARED_SEGMENTS:
                worth = 2 if kept else int(drives.alert_mark_path(drive, segment).name in names)
                ranked.append((worth, is_log, drive.name, segment, match[0]))
    return [folder / drive_name / name for _, _, drive_name, _, name in sorted(ranked)]


def make_room(folder: Path, current: Path, needed_bytes: float) -> None:
    """Counts what it deletes, since some file systems report freed space only later."""
    for file in deletion_order(folder, current):
        if needed_bytes <= 0:
            break
        with contextlib.suppress(OSError):
            if not file.is_symlink():
                size = file.stat().st_size
                file.unlink()
                needed_bytes -= size
    for drive in _own_drives(folder):
        if drive.name != current.name:
            _remove_if_spent(drive)


def _own_drives(folder: Path) -> list[Path]:
    named = (folder / name for name in drives.names_in(folder / drives.LEDGER) if drives.DRIVE_NAME.fullmatch(name))
    return [drive for drive in named if not drive.is_symlink()]


def _remove_if_spent(drive: Path) -> None:
    """A folder in which the user has put something stays."""
    if drive.is_dir() and all(_is_mark(name) for name in drives.names_in(drive)):
        with contextlib.suppress(OSError):
            for name in drives.names_in(drive):
                (drive / name).unlink()
            drive.rmdir()
            (drive.parent / drives.LEDGER / drive.name).unlink()


def _is_mark(name: str) -> bool:
    return name == drives.KEEP_MARK or bool(drives.OWN_FILE.fullmatch(name) and name.endswith(".alert"))


class Retention:
    """Checks the disk on a thread of its own. For live drives only: a replay deletes nothing."""

    def __init__(self, folder: Path, current: Path, min_free_mb: int) -> None:
        self.free_mb: float | None = None
        self._folder, self._current, self._min_free_mb = folder, current, min_free_mb
        self._stop = threading.Event()
        threading.Thread(target=self._work, name="retention", daemon=True).start()

    def __enter__(self) -> "Retention":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stop.set()

    def _work(self) -> None:
        while not self._stop.is_set():
            with contextlib.suppress(OSError):
                usage = shutil.disk_usage(self._folder)
                # On a small disk the wish could never be met, and every drive would go in the attempt.
                needed_bytes = min(self._min_free_mb * 1e6, usage.total / 4) - usage.free
                if needed_bytes > 0:
                    make_room(self._folder, self._current, needed_bytes)
                self.free_mb = usage.free / 1e6
            self._stop.wait(CHECK_S)
