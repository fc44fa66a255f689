"""The figures that a report gives for a drive, gathered in one pass over its log."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from edge.logs.moments import Moment, moments
from edge.logs.reader import Drive
from edge.results import Alert, Calibration, CameraName, Health, Notice, Timing
from edge.review.timeline import ATTENTION, Timeline

MOVING_MPS = 1.0
MAX_DIFFERENT_NOTICES = 100


@dataclass
class RaisedAlert:
    t: float
    alert: Alert
    speed_mps: float | None


@dataclass
class CameraHealth:
    frames: int = 0
    dropped: int = 0
    latencies_ms: Counter[float] = field(default_factory=Counter)
    stage_total_ms: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    stage_runs: Counter[str] = field(default_factory=Counter)
    stage_skips: Counter[str] = field(default_factory=Counter)

    def add(self, timing: Timing) -> None:
        self.frames += 1
        self.dropped += timing.dropped_frames
        self.latencies_ms[timing.latency_ms] += 1
        for stage, ms in timing.stage_ms.items():
            self.stage_total_ms[stage] += ms
            self.stage_runs[stage] += 1
        for stage in timing.skipped:
            self.stage_skips[stage] += 1

    def latency_ms(self, share: float) -> float:
        """What this share of the frames stayed within."""
        values, counts = np.array(sorted(self.latencies_ms.items())).T
        return float(values[np.searchsorted(counts.cumsum(), share * self.frames)])

    @property
    def stages(self) -> list[tuple[str, float | None, float]]:
        """Each with its mean time in ms, and the share of frames on which it was skipped."""
        return [
            (
                stage,
                self.stage_total_ms[stage] / runs if (runs := self.stage_runs[stage]) else None,
                self.stage_skips[stage] / self.frames,
            )
            for stage in self.stage_runs + self.stage_skips
        ]


class Summary:
    """A figure of which nothing is known is None."""

    def __init__(self, drive: Drive) -> None:
        self.timeline = Timeline()
        self.alerts: list[RaisedAlert] = []
        self.cameras: dict[CameraName, CameraHealth] = defaultdict(CameraHealth)
        self.notices: dict[Notice, tuple[float, int]] = {}
        """When each first came, and how often."""
        self.calibration: Calibration | None = None
        self.health: Health | None = None
        self.throttled = self.under_voltage = False
        self.distance_m: float | None = None
        for moment in moments(drive.events(brief=True)):
            self._add(moment)
        self.alerts.sort(key=lambda raised: raised.t)
        self.gaps = list(drive.gaps)
        self.duration_s = drive.duration_s

        columns = self.timeline.columns()
        self._seconds = self.timeline.seconds()
        speed, attention = columns["speed"], columns["attention"]
        self.moving_mps = self._mean(speed, speed > MOVING_MPS)
        self.top_mps = _held_maximum(speed)
        self.speed_known_share = self._mean(~np.isnan(speed), ~np.isnan(columns["t"]))
        self.attentive_share = self._mean(attention == ATTENTION["good"], attention > ATTENTION["quiet"])
        self.driver_seen_share = self._mean(attention > ATTENTION["quiet"], ~np.isnan(attention))
        self.hottest_c = _held_maximum(columns["temperature"], samples=1)

    def _add(self, moment: Moment) -> None:
        self.timeline.add(moment)
        if moment.speed:
            self.distance_m = max(self.distance_m or 0.0, moment.speed.distance_m)
        for event in moment.events:
            match event.result:
                case Timing() as timing:
                    self.cameras[event.camera].add(timing)
                case Alert() as alert:
                    speed = moment.valid_speed
                    self.alerts.append(RaisedAlert(event.t, alert, speed.mps if speed else None))
                case Calibration() as calibration:
                    self.calibration = calibration
                case Health() as health:
                    self.health = health
                    self.throttled |= health.throttled
                    self.under_voltage |= health.under_voltage
                case Notice() as notice if notice in self.notices or len(self.notices) < MAX_DIFFERENT_NOTICES:
                    first_t, count = self.notices.get(notice, (event.t, 0))
                    self.notices[notice] = first_t, count + 1

    def _mean(self, values: np.ndarray, where: np.ndarray) -> float | None:
        """Over time, since frames come more slowly on a busy or parked unit."""
        return float(np.average(values[where], weights=self._seconds[where])) if where.any() else None


def _held_maximum(values: np.ndarray, samples: int = 20) -> float | None:
    """The highest value that was held for some samples in a row, so that one stray frame sets no record."""
    known = values[~np.isnan(values)]
    if not len(known):
        return None
    return float(np.lib.stride_tricks.sliding_window_view(known, min(samples, len(known))).min(1).max())
