"""What the real pipeline reads over a drive, beside what was true."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from rich.console import Console
from rich.progress import track

from edge.config import Config
from edge.config.unit import RoadConfig
from edge.errors import UserError
from edge.perception.model import Model
from edge.results import Calibration, Speed
from edge.runtime.models import Models
from edge.runtime.replay import replay_events
from train.speed.drives import Drive

WARM_UP_S, EARLY_S = 2.0, 20.0


@dataclass(frozen=True)
class Trace:
    """Parallel arrays, a row a frame."""

    drive: Drive
    t: np.ndarray
    truth: np.ndarray
    """NaN where it is not known."""
    mps: np.ndarray
    """Where a reading is not valid, the last valid one stands."""
    std: np.ndarray
    valid: np.ndarray
    calibration: Calibration
    """At the end."""
    early_calibration: Calibration
    """After `EARLY_S`."""

    @property
    def scored(self) -> np.ndarray:
        return np.isfinite(self.truth) & (self.t >= WARM_UP_S)


def trace_of(drive: Drive, network: Model | None = None) -> Trace:
    config = Config(road=RoadConfig(fov_deg=drive.fov_deg, height_m=drive.height_m))
    frames = replay_events(config, drive.video, models=replace(_models(), speed=network))
    console, total = Console(stderr=True), (drive.video.duration_s or 0) * drive.video.info.fps or None
    rows, last_valid, calibration, early = [], 0.0, None, None
    for events in track(frames, drive.name, total, console=console, transient=True, disable=not console.is_terminal):
        results = {type(event.result): event.result for event in events}
        speed, latest = results.get(Speed), results.get(Calibration)
        calibration = latest if isinstance(latest, Calibration) else calibration
        early = calibration if events[0].t <= EARLY_S else early
        if isinstance(speed, Speed) and speed.valid:
            last_valid = speed.mps
            rows.append((events[0].t, speed.mps, speed.std))
        else:
            rows.append((events[0].t, last_valid, np.nan))
    if calibration is None:
        raise UserError(f"{drive.name} has no frames that could be measured")
    t, mps, std = np.array(rows).T
    valid = np.isfinite(std)
    truth = drive.reference.at_frames(t, np.where(valid, mps, np.nan), drive.offset_s)
    truth[: drive.first_true_frame] = np.nan
    trace = Trace(drive, t, truth, mps, std, valid, calibration, early or calibration)
    if not trace.scored.any():
        raise UserError(f"{drive.reference.name} has no speed for {drive.name} after its first {WARM_UP_S:g} s")
    return trace


@cache
def _models() -> Models:
    return Models.load(Config(), ["road"])
