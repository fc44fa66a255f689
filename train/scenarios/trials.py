"""Plays trials through the real pipeline, pixels to alert, and judges the first alert of each."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from edge.capture.frames import PictureSource
from edge.config import Config, RoadConfig
from edge.results import Alert, Event, Timing
from edge.runtime.models import Models
from edge.runtime.replay import replay_events
from edge.runtime.simulation import simulated_events
from edge.sim.renderer import Renderer
from edge.sim.script import Drive
from train.scenarios.cases import Trial

Verdict = Literal["passed", "early", "late", "missed", "false"]
# Of a board's four; the cabin camera is taken to fill the other.
ROAD_CORES = 3


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    alert: Alert | None = None
    t: float | None = None
    """When the driver would hear it."""
    margin: float | None = None


def play(drive: Drive, models: Models, slowdown: float | None = None) -> Iterator[list[Event]]:
    """The pipeline is told the lens and the height, as a user would tell it, and finds the rest for itself."""
    camera = drive.camera
    config = Config(road=RoadConfig(fov_deg=camera.fov_deg, height_m=camera.height_m))
    source = PictureSource("trial", Renderer(drive).pictures(), camera.size_wh, drive.fps)
    if slowdown:
        return simulated_events(config, source, None, slowdown, ROAD_CORES, models=models)
    return replay_events(config, source, models=models)


def run_trial(trial: Trial, models: Models, slowdown: float | None = None) -> Outcome:
    """On a board `slowdown` times slower, frames are skipped and the simulated latency counts against the warning."""
    for events in play(trial.drive, models, slowdown):
        if alert := next((event.result for event in events if isinstance(event.result, Alert)), None):
            latency_ms = next(event.result.latency_ms for event in events if isinstance(event.result, Timing))
            return judge(trial, alert, events[-1].t + (latency_ms / 1000 if slowdown else 0.0))
    return judge(trial, None, trial.drive.duration_s)


def judge(trial: Trial, alert: Alert | None, t: float) -> Outcome:
    if alert is None:
        return Outcome("missed" if trial.expected else "passed")
    if alert.kind != trial.expected or trial.margin is None:
        return Outcome("false", alert, t)
    earliest_s, latest_s = trial.window_s
    return Outcome("early" if t < earliest_s else "late" if t > latest_s else "passed", alert, t, trial.margin(t))
