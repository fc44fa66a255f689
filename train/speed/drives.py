"""Drives with reference speeds, as users keep them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec

from edge.capture.video import VideoSource
from edge.errors import UserError
from train.speed import openpilot
from train.speed.reference import Reference
from train.speed.speed_files import read_speeds

VIDEO_ENDINGS = (".mp4", ".mov", ".mkv", ".avi", ".ts", ".hevc", ".h264", ".webm")
SPEED_ENDINGS = (".speed.txt", ".speed.csv", ".gpx", ".csv", ".txt")


class CameraNote(msgspec.Struct):
    """NAME.json beside NAME.mp4."""

    fov_deg: Annotated[float, msgspec.Meta(ge=20, le=170)] | None = None
    camera_height_m: Annotated[float, msgspec.Meta(ge=0.3, le=4.5)] | None = None
    first_true_frame: int = 0


@dataclass(frozen=True)
class Given:
    """What the user said of the drives, which wins over the files beside them."""

    fov_deg: float | None = None
    height_m: float | None = None
    speeds: Path | None = None
    unit: str | None = None
    offset_s: float | None = None


@dataclass(frozen=True)
class Drive:
    name: str
    video: VideoSource
    reference: Reference
    fov_deg: float | None = None
    height_m: float | None = None
    offset_s: float | None = None
    first_true_frame: int = 0


def find_drives(paths: Sequence[Path], given: Given) -> list[Drive]:
    """Each path is a video, an openpilot segment, or a folder of either."""
    videos = list(dict.fromkeys(video for path in paths for video in _videos_at(path)))
    if given.speeds and len(videos) > 1:
        raise UserError("--speeds is for one video: for several, put NAME.speed.txt, NAME.csv or NAME.gpx beside each")
    names = [video.resolve().parent.name if video.name in openpilot.INDEX_OF_VIDEO else video.stem for video in videos]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise UserError(f"two drives are both named {twice}: rename one")
    return [_drive(name, video, given) for name, video in zip(names, videos, strict=True)]


def _videos_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if segment := openpilot.video_in(path):
        return [segment]
    inside = (openpilot.video_in(entry) if entry.is_dir() else entry for entry in sorted(path.iterdir()))
    if videos := [video for video in inside if video and video.suffix.lower() in VIDEO_ENDINGS]:
        return videos
    raise UserError(f"{path} holds no video and no openpilot segment")


def _drive(name: str, path: Path, given: Given) -> Drive:
    log = openpilot.log_beside(path)
    video = VideoSource(path, fps=openpilot.FPS if log and path.suffix == ".hevc" else None)
    beside = {entry.name.lower(): entry for entry in path.parent.iterdir()}
    speeds = given.speeds or next(filter(None, (beside.get(path.stem.lower() + end) for end in SPEED_ENDINGS)), None)
    if speeds:
        reference = read_speeds(speeds, given.unit)
    elif log:
        reference = openpilot.read_log(log, path)
    else:
        raise UserError(f"{path} has no reference speeds: give --speeds, or put {path.stem}.speed.txt beside it")
    note = _camera_note(path.with_suffix(".json"))
    fov_deg = given.fov_deg or note.fov_deg or (openpilot.FOV_DEG_OF_SIZE.get(video.info.size_wh) if log else None)
    height_m = given.height_m or note.camera_height_m
    return Drive(name, video, reference, fov_deg, height_m, given.offset_s, note.first_true_frame)


def _camera_note(path: Path) -> CameraNote:
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=CameraNote) if path.exists() else CameraNote()
    except ValueError as error:
        raise UserError(f"{path}: {error}") from error
