"""The drives folder: how drives and their files are named."""

import contextlib
import os
import re
from pathlib import Path

from edge.errors import UserError
from edge.results import CameraName

SEGMENT_S = 60
DRIVE_NAME = re.compile(r"(\d{6,})-[0-9a-f]{6}")
OWN_FILE = re.compile(r"(\d{5,})\.(?:zst|alert|(road|cabin)\.(\d{5})\.ts)")
# Holds an empty file for each drive that the daemon recorded here. Retention touches no other drive.
LEDGER = ".recorded"
KEEP_MARK = "keep"


def new_drive(folder: Path, live: bool) -> Path:
    """Numbered by a counter, since the clock may be wrong. The random part keeps a fleet's names apart.

    A live drive's folder is made by its writer, which keeps trying if the disk refuses.
    """
    names = (DRIVE_NAME.fullmatch(name) for name in (*names_in(folder), *names_in(folder / LEDGER)))
    number = max((int(name[1]) for name in names if name), default=0) + 1
    drive = folder / f"{number:06d}-{os.urandom(3).hex()}"
    if not live:
        drive.mkdir(parents=True)
    return drive


def claim(drive: Path) -> None:
    """Makes a live drive's folder. The ledger comes first, so that a cut leaves no drive that can never be deleted."""
    if not drive.is_dir():
        ledger = drive.parent / LEDGER
        ledger.mkdir(parents=True, exist_ok=True)
        (ledger / drive.name).touch()
        drive.mkdir(exist_ok=True)
        sync_path(ledger)
        sync_path(drive.parent)


def sync_path(path: Path) -> None:
    """A new file outlives a power cut only once its folder is synced too. Some file systems cannot, and need not."""
    with contextlib.suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def names_in(folder: Path) -> list[str]:
    """Sorted, and empty if the folder is gone or unreadable."""
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def segment_at(t: float) -> int:
    return max(0, int(t // SEGMENT_S))


def log_path(drive: Path, segment: int) -> Path:
    return drive / f"{segment:05d}.zst"


def video_path(drive: Path, camera: CameraName, start_ms: int) -> Path:
    """Named by its segment, and by the millisecond in it at which its first frame was captured."""
    segment, within_ms = divmod(start_ms, SEGMENT_S * 1000)
    return drive / f"{segment:05d}.{camera}.{within_ms:05d}.ts"


def video_starts_ms(drive: Path, camera: CameraName) -> list[int]:
    names = (OWN_FILE.fullmatch(name) for name in names_in(drive))
    return [int(name[1]) * SEGMENT_S * 1000 + int(name[3]) for name in names if name and name[2] == camera]


def alert_mark_path(drive: Path, segment: int) -> Path:
    return drive / f"{segment:05d}.alert"


def segment_of(file: Path) -> int | None:
    number = re.match(r"\d{5}\b", file.name)
    return int(number[0]) if number else None


def log_paths(drive: Path) -> list[Path]:
    return [drive / name for name in names_in(drive) if name.lower().endswith(".zst") and not name.startswith(".")]


def find_drives(folder: str | os.PathLike[str]) -> list[Path]:
    """Oldest first."""
    return [Path(folder, name) for name in names_in(Path(folder)) if log_paths(Path(folder, name))]


def named_drive(folder: Path, word: str) -> Path:
    """By its path, or by its name or number in `folder`."""
    if log_paths(Path(word)):
        return Path(word)
    number = word.lstrip("0")
    found = [d for d in find_drives(folder) if d.name == word or d.name.partition("-")[0].lstrip("0") == number]
    if len(found) != 1:
        raise UserError(
            f"{word} could be {' or '.join(d.name for d in found)}" if found else f"no drive {word} in {folder}"
        )
    return found[0]


def size_bytes(drive: Path) -> int:
    total = 0
    for name in names_in(drive):
        with contextlib.suppress(FileNotFoundError):  # retention may be at work
            total += (drive / name).stat().st_size
    return total


def is_kept(drive: Path) -> bool:
    return (drive / KEEP_MARK).exists()


def set_kept(drive: Path, kept: bool) -> None:
    if kept:
        (drive / KEEP_MARK).touch()
    else:
        (drive / KEEP_MARK).unlink(missing_ok=True)
    sync_path(drive)
