"""The CPU time of a frame when every stage runs on every frame, one after another."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from edge.capture.frames import Source, looped
from edge.config import Config
from edge.errors import UserError
from edge.logs.drives import new_drive
from edge.logs.writer import DriveWriter
from edge.perception.model import open_interpreter
from edge.results import CameraName
from edge.runtime.drive import drive_header
from edge.runtime.models import Models
from edge.runtime.pipeline import JOBS_IN_ORDER, Pipeline
from edge.runtime.work import Work

# Frames and the other model take turns in blocks, so that a busy or hot spell weighs on both alike. The first block,
# and each block's first invoke of the other model, only warm the caches.
BLOCK_FRAMES = 10
AGAINST_RUNS = 2
MIN_FRAMES = 200


@dataclass(frozen=True)
class Cost:
    frame_cpu_ms: float
    against_ms: float | None
    frames_ms: list[float]
    stages_ms: dict[str, list[float]]


def measure_cost(
    config: Config,
    models: Models,
    sources: Mapping[CameraName, Source],
    out: Path,
    against: Path | None = None,
    rehearse: bool = False,
) -> Cost:
    """The sources must decode on the calling thread, whose time for that is left out."""
    invoke = _bare_invoke(against) if against else None
    pipeline = Pipeline(config, models, sources, rehearse, clock=time.thread_time)
    header = drive_header(config, models, {camera: source.info for camera, source in sources.items()})
    frames, frames_ms, against_ms, stages_ms = _paired(sources), [], [], defaultdict(list)
    with DriveWriter(new_drive(out, live=False), header, live=False) as log:

        def process(works: list[Work]) -> float:
            started = time.thread_time()
            for work in works:
                for job in JOBS_IN_ORDER[work.camera]:
                    pipeline.run(job, work)
                events = pipeline.with_snapshot(pipeline.conclude(work))
                work.stage_ms["log"] = _cpu_ms(partial(log.write, events))
            return (time.thread_time() - started) * 1000

        for works in islice(frames, BLOCK_FRAMES):
            process(works)
        other_threads_s = time.process_time() - time.thread_time()
        while block := list(islice(frames, BLOCK_FRAMES)):
            frames_ms += [process(works) for works in block]
            for works in block:
                for stage in dict.fromkeys(stage for work in works for stage in work.stage_ms):
                    stages_ms[stage].append(sum(work.stage_ms.get(stage, 0) for work in works))
            if invoke:
                invoke()
                against_ms += [_cpu_ms(invoke) for _ in range(AGAINST_RUNS)]
    # The log is compressed and synced on a thread of its own.
    other_threads_s = time.process_time() - time.thread_time() - other_threads_s
    frame_cpu_ms = (sum(frames_ms) + other_threads_s * 1000) / len(frames_ms)
    return Cost(frame_cpu_ms, float(np.mean(against_ms)) if invoke else None, frames_ms, dict(stages_ms))


def _paired(sources: Mapping[CameraName, Source]) -> Iterator[list[Work]]:
    """A frame of each camera, at the first one's times, until every source has been through once."""
    unfinished = set(sources)
    streams = {camera: looped(source, on_end=partial(unfinished.discard, camera)) for camera, source in sources.items()}
    for count, frames in enumerate(zip(*streams.values(), strict=False)):
        if not unfinished and count >= BLOCK_FRAMES + MIN_FRAMES:
            return
        yield [Work(camera, replace(frame, t=frames[0].t)) for camera, frame in zip(streams, frames, strict=True)]


def _bare_invoke(model: Path) -> Callable[[], None]:
    try:
        interpreter = open_interpreter(model.read_bytes())
    except UserError as error:
        raise UserError(f"{model}: {error}") from error
    for detail in interpreter.get_input_details():
        values = np.random.default_rng(0).integers(0, 127, detail["shape"])
        interpreter.set_tensor(detail["index"], values.astype(detail["dtype"]))
    return interpreter.invoke


def _cpu_ms(call: Callable[[], None]) -> float:
    started = time.thread_time()
    call()
    return (time.thread_time() - started) * 1000
