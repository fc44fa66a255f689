"""Every frame through every stage, as fast as possible and with the same results each time.

Decoding and the networks run a fixed number of frames ahead, each on its own thread. What they need of later stages
is handed to them on the caller's thread, so it never depends on which thread was quicker.
"""

import heapq
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing

from edge.capture.frames import Frame, Source
from edge.config import Config
from edge.results import CameraName, Event
from edge.runtime.models import Models
from edge.runtime.pipeline import Pipeline
from edge.runtime.work import Work

FRAMES_AHEAD = 3
FRAMES_DECODED_AHEAD = 1


def named_sources(road: Source | None, cabin: Source | None) -> dict[CameraName, Source]:
    pairs: tuple[tuple[CameraName, Source | None], ...] = ("road", road), ("cabin", cabin)
    return {camera: source for camera, source in pairs if source is not None}


def replay_events(
    config: Config, road: Source | None = None, cabin: Source | None = None, models: Models | None = None
) -> Generator[list[Event], None, None]:
    """The events of each frame, in order of time. Stages are timed by the CPU, as threads wait for each other."""
    sources = named_sources(road, cabin)
    pipeline = Pipeline(config, models or Models.load(config, sources), sources, clock=time.thread_time)
    with ExitStack() as stack:
        streams = [stack.enter_context(closing(_started(pipeline, *pair))) for pair in sources.items()]
        for work, started, is_last in heapq.merge(*streams, key=lambda item: item[0].frame.t):
            started.result()
            if work.camera == "road":
                pipeline.measure_speed(work)
                pipeline.follow(work)
            yield pipeline.with_snapshot(pipeline.conclude(work))
            if is_last:
                pipeline.ended(work.camera)


def _started(
    pipeline: Pipeline, camera: CameraName, source: Source
) -> Generator[tuple[Work, Future, bool], None, None]:
    job: Callable[..., None] = pipeline.see if camera == "road" else pipeline.watch_driver
    ahead: deque[tuple[Work, Future]] = deque()
    with ThreadPoolExecutor(1, camera) as worker, ThreadPoolExecutor(1, f"{camera} reader") as reader:
        for frame in _read_ahead(iter(source), reader):
            work = Work(camera, frame)
            context = pipeline.camera_for(frame) if camera == "road" else pipeline.speed_at(frame.t)
            ahead.append((work, worker.submit(job, work, context)))
            if len(ahead) > FRAMES_AHEAD:
                yield (*ahead.popleft(), False)
        while ahead:
            yield (*ahead.popleft(), not ahead)


def _read_ahead(frames: Iterator[Frame], reader: ThreadPoolExecutor) -> Iterator[Frame]:
    def read() -> Frame | None:
        return next(frames, None)

    coming = deque(reader.submit(read) for _ in range(FRAMES_DECODED_AHEAD))
    while (frame := coming.popleft().result()) is not None:
        coming.append(reader.submit(read))
        yield frame
