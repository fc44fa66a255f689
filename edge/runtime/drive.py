"""A replay, logged to a drive folder."""

import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from edge import VERSION
from edge.capture.frames import Source
from edge.config import Config, to_toml
from edge.logs.drives import new_drive
from edge.logs.writer import DriveWriter
from edge.results import CameraName, Event, Header, SourceInfo
from edge.runtime.models import Models
from edge.runtime.replay import named_sources, replay_events


def drive_header(config: Config, models: Models, sources: dict[CameraName, SourceInfo]) -> Header:
    return Header(VERSION, time.time(), to_toml(config), models.sha256, sources)


def replay_drive(
    config: Config,
    out: Path,
    road: Source | None = None,
    cabin: Source | None = None,
    on_frame: Callable[[list[Event]], None] | None = None,
    stopped: Callable[[], bool] = lambda: False,
) -> Path:
    """Returns the new drive's folder. Its log is closed properly however the replay ends."""
    sources = named_sources(road, cabin)
    models = Models.load(config, sources)
    header = drive_header(config, models, {camera: source.info for camera, source in sources.items()})
    drive = new_drive(out, live=False)
    with DriveWriter(drive, header, live=False) as log, closing(replay_events(config, road, cabin, models)) as frames:
        for events in frames:
            log.write(events)
            if on_frame:
                on_frame(events)
            if stopped():
                break
    return drive
