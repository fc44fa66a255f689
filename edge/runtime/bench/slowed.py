"""A slower board, simulated: every job really runs, and is charged a multiple of the CPU time that it took."""

import time
from collections.abc import Iterator, Mapping
from itertools import takewhile
from pathlib import Path

from edge.capture.frames import Source, looped
from edge.config import Config
from edge.logs.drives import new_drive
from edge.logs.h264 import SURVIVES_CUTS, H264File
from edge.logs.snapshot import no_wider_than
from edge.logs.video import encoders
from edge.logs.writer import DriveWriter
from edge.results import CameraName, Event
from edge.runtime.drive import drive_header
from edge.runtime.models import Models
from edge.runtime.pipeline import Pipeline
from edge.runtime.scheduler import Scheduler
from edge.runtime.simulation import SimulatedBoard, works_in_order
from edge.runtime.work import Work

WORKERS = 4


def slowed_events(
    config: Config,
    models: Models,
    sources: Mapping[CameraName, Source],
    out: Path,
    slowdown: float,
    seconds: float,
    rehearse: bool,
) -> Iterator[list[Event]]:
    video: H264File | None = None

    def clock() -> float:
        return slowdown * time.thread_time()

    def run(job: str, work: Work) -> float:
        nonlocal video
        started = clock()
        if job == "video":
            picture = no_wider_than(work.frame.picture, config.storage.video_width)
            software = encoders(config.storage.video_kbps)[-1]
            video = video or H264File(out / "video.ts", picture.shape[1::-1], config.road.fps, software, SURVIVES_CUTS)
            video.add(picture, round(1000 * work.frame.t))
        else:
            pipeline.run(job, work)
        return clock() - started + concluding_s.pop(job, 0)

    pipeline = Pipeline(config, models, sources, rehearse, clock)
    board = SimulatedBoard(Scheduler(config.budget, WORKERS, recorded=["road"]), WORKERS, run)
    frames = {camera: takewhile(lambda frame: frame.t < seconds, looped(one)) for camera, one in sources.items()}
    # Alerts and the log are the work of a camera's last job, so they are charged to its next run.
    concluding_s: dict[str, float] = {}
    with DriveWriter(new_drive(out, live=False), drive_header(config, models, {}), live=False) as log:
        for work, latency_s in board.play(works_in_order(frames)):
            started, job = clock(), "follow" if work.camera == "road" else "driver"
            events = pipeline.conclude(work, latency_s)
            log.write(pipeline.with_snapshot(events))
            concluding_s[job] = concluding_s.get(job, 0) + clock() - started
            yield events
    if video:
        video.close()
