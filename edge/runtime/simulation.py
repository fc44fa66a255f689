"""The real pipeline, dispatcher and scheduler on the simulated clock of a slower board."""

import heapq
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping

from edge.capture.frames import Frame, Source
from edge.config import Config
from edge.results import CameraName, Event, Health
from edge.runtime.dispatch import JOBS, Dispatcher, Ticket
from edge.runtime.models import Models
from edge.runtime.pipeline import Pipeline
from edge.runtime.replay import named_sources
from edge.runtime.scheduler import Scheduler
from edge.runtime.work import Work

# Each job's share of the frame on one core of an AMD EPYC (Zen 5), for trials that must be repeatable. Alerts and the
# log count towards follow and driver. `dashwatch bench --slowdown` measures the real costs instead.
REFERENCE_MS = {"road_network": 3.2, "speed": 0.7, "follow": 1.1, "driver": 1.4, "video": 1.5}


class SimulatedBoard:
    """Each worker runs one job to its end, the most important first. `run` does a job and says how long it took."""

    def __init__(
        self,
        scheduler: Scheduler,
        workers: int,
        run: Callable[[str, Work], float],
        health: Callable[[float], Health] = lambda t: Health(),
    ) -> None:
        self._scheduler, self._workers, self._run, self._health = scheduler, workers, run, health
        self._dispatcher = Dispatcher(scheduler)
        self._busy: dict[str, tuple[float, float]] = {}
        self._to_encode: deque[Work] = deque(maxlen=8)

    def play(self, works: Iterator[Work]) -> Iterator[tuple[Work, float]]:
        """Each frame as it leaves, with its latency."""
        coming = next(works, None)
        while coming or self._busy:
            job, (ends_s, cost_s) = min(self._busy.items(), key=lambda item: item[1], default=("", (math.inf, 0)))
            if coming and coming.frame.t < ends_s:
                now = coming.frame.t
                self._scheduler.felt(self._health(now))
                if "video" in self._dispatcher.admit(coming, now, now):
                    self._to_encode.append(coming)
                coming = next(works, None)
            else:
                now = self._busy.pop(job)[0]
                if job == "video":
                    self._scheduler.measured(job, cost_s)
                else:
                    self._dispatcher.done(job, now, cost_s)
            yield from _left(self._dispatcher.finished(), now)
            self._start_jobs(now)
            yield from _left(self._dispatcher.finished(), now)

    def _start_jobs(self, now: float) -> None:
        for job in (*JOBS, "video"):
            if job in self._busy or len(self._busy) == self._workers:
                continue
            if job == "video" and self._to_encode:
                cost_s = self._run(job, self._to_encode.popleft())
            elif job != "video" and (ticket := self._dispatcher.take(job, now)):
                cost_s = self._run(job, ticket.work)
            else:
                continue
            self._busy[job] = now + cost_s, cost_s


def _left(tickets: list[Ticket], now: float) -> list[tuple[Work, float]]:
    return [(ticket.work, now - ticket.captured_s) for ticket in tickets]


def simulated_events(
    config: Config,
    road: Source | None,
    cabin: Source | None,
    slowdown: float,
    workers: int = 4,
    costs_ms: Mapping[str, float] = REFERENCE_MS,
    models: Models | None = None,
) -> Iterator[list[Event]]:
    """As `replay_events`, with each job and the video encoder taking `slowdown` times its cost. Repeatable."""
    sources = named_sources(road, cabin)
    pipeline = Pipeline(config, models or Models.load(config, sources), sources, clock=lambda: 0.0)
    scheduler = Scheduler(config.budget, workers, recorded=["road"])

    def run(job: str, work: Work) -> float:
        if job != "video":
            pipeline.run(job, work)
        return slowdown * costs_ms[job] / 1000

    board = SimulatedBoard(scheduler, workers, run)
    for work, latency_s in board.play(works_in_order(sources)):
        yield pipeline.conclude(work, latency_s)


def works_in_order(sources: Mapping[CameraName, Iterable[Frame]]) -> Iterator[Work]:
    def works(camera: CameraName) -> Iterator[Work]:
        return (Work(camera, frame) for frame in sources[camera])

    return iter(heapq.merge(*map(works, sources), key=lambda work: work.frame.t))
