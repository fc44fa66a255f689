"""What a list of drives says about each. Only a drive's last segment is read."""

from pathlib import Path

from msgspec import Struct

from edge.errors import UserError
from edge.logs import drives
from edge.logs.reader import Drive


class Listed(Struct, frozen=True):
    name: str
    path: str
    size_bytes: int
    kept: bool
    has_video: bool
    started_unix_s: float | None = None
    duration_s: float = 0.0
    alerts: dict[str, int] = {}
    closed: bool = False
    source: str = ""
    problem: str | None = None


def describe(folder: Path) -> Listed:
    has_video = bool(drives.video_starts_ms(folder, "road"))
    on_disk = folder.name, str(folder), drives.size_bytes(folder), drives.is_kept(folder), has_video
    drive = Drive(folder)
    try:
        header = drive.header
        started = header.started_unix_s if header else None
        source = ", ".join(source.name for source in header.sources.values()) if header else ""
        return Listed(*on_disk, started, drive.duration_s, drive.alert_counts, drive.closed, source)
    except UserError as error:
        return Listed(*on_disk, problem=str(error))
