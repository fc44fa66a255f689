"""Finds a drive's pictures: its own recording, or the video that was replayed."""

from collections.abc import Callable, Iterator, Sequence
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge.capture.video import VideoSource
from edge.errors import UserError
from edge.logs import drives
from edge.logs.reader import Drive
from edge.logs.video import recorded_pictures
from edge.results import CameraName, SourceInfo


class Shot(NamedTuple):
    t: float
    picture: np.ndarray
    frame: int | None = None
    """Known for a replay, whose log keeps the unit's clock, not the file's, if it was paced."""


class Footage(NamedTuple):
    source: SourceInfo | None
    pictures: Callable[[Callable[[float], bool]], Iterator[Shot]]
    """Given a test of the drive's time, the pictures that pass it."""


def find_footage(drive: Drive, camera: CameraName, videos: Sequence[Path], max_width: int) -> Footage:
    source = drive.header.sources.get(camera) if drive.header else None
    if not videos and drives.video_starts_ms(drive.folder, camera):
        return Footage(source, lambda wanted: starmap(Shot, recorded_pictures(drive.folder, camera, wanted)))
    if not videos:
        if source is None or not source.files:
            raise UserError(f"{drive.folder} has no {camera} video: none was recorded, or it was deleted to make room")
        videos = [Path(file) for file in source.files]
        if moved := [file for file in videos if not file.exists()]:
            raise UserError(f"the replayed video {moved[0]} is gone: say where it is now with --video")
    video = VideoSource(videos, max_width, source.fps if source else None)
    if source and not _alike(source, video.info):
        raise UserError(f"{videos[0]} is {_format(video.info)}, but this drive's {camera} video was {_format(source)}")
    return Footage(source or video.info, lambda wanted: (Shot(f.t, f.picture, f.index) for f in video.frames(wanted)))


def _alike(logged: SourceInfo, found: SourceInfo) -> bool:
    """A scaled copy will do."""
    shapes = logged.size_wh[0] / logged.size_wh[1] * found.size_wh[1] / found.size_wh[0]
    return abs(shapes - 1) < 0.02 and abs(logged.fps / found.fps - 1) < 0.02


def _format(source: SourceInfo) -> str:
    return f"{source.size_wh[0]}x{source.size_wh[1]} at {source.fps:.4g} frames a second"
