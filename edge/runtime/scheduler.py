"""Gives each stage a rate, by priority, from what it costs on this board. It reads no clock."""

import math
from collections.abc import Collection
from typing import NamedTuple

from edge.config import BudgetConfig
from edge.results import CameraName, Health


class Need(NamedTuple):
    camera: CameraName
    least_hz: float
    """Granted whatever it costs, so that nothing starves."""
    useful_hz: float
    """Granted to all before any gets more."""
    parked_hz: float


# Most important first. `follow` is lanes and tracks, which predict on the frames that the network skips.
NEEDS = {
    "road_network": Need("road", 2, 10, 1),
    "follow": Need("road", 2, 10, 0),
    "speed": Need("road", 2, 10, 5),
    "driver": Need("cabin", 2, 10, 1),
    "video": Need("road", 1, 1, 0),
    "cabin_video": Need("cabin", 1, 1, 0),
    "tags": Need("road", 1, 1, 0),
}
VIDEO_STAGES: dict[CameraName, str] = {"road": "video", "cabin": "cabin_video"}
# The rest is for capture, the log and the system.
CORE_SHARE = 0.85
# A stage that never rests makes every frame wait for it.
MAX_BUSY_SHARE = 0.95
PLAN_EVERY_S = 0.5
BACK_OFF_FROM_C = 8
RECOVERY_PER_S = 0.03
EFFORT_LOST_PER_LATE_FRAME = 0.04
# A board too slow for the budget is crowded only when a frame takes this many times its own work.
CROWDED_FACTOR = 1.5


class _Mean:
    """Of about the last ten values."""

    def __init__(self) -> None:
        self.value, self._count = 0.0, 0

    def add(self, value: float) -> None:
        self._count = min(self._count + 1, 10)
        self.value += (value - self.value) / self._count


class Scheduler:
    def __init__(self, budget: BudgetConfig, workers: int, recorded: Collection[CameraName] = ()) -> None:
        self._budget, self._workers = budget, workers
        unused = [stage for camera, stage in VIDEO_STAGES.items() if camera not in recorded]
        self._needs = {stage: need for stage, need in NEEDS.items() if stage not in unused}
        self._costs = {stage: _Mean() for stage in self._needs}
        self._frame_gaps = {need.camera: _Mean() for need in self._needs.values()}
        self._frame_t: dict[CameraName, float] = {}
        self._credit = dict.fromkeys(self._needs, 1.0)
        self._heat_limit = 1.0
        self._planned_t = 0.0
        self.effort = 1.0
        """The share of the work beyond the useful rates that is done."""
        self.rates_hz = dict.fromkeys(self._needs, math.inf)
        """Infinite for a stage that gets every frame."""
        self.parked = False

    def cost_s(self, stage: str) -> float:
        return self._costs[stage].value

    def recordings(self, camera: CameraName) -> list[str]:
        return [VIDEO_STAGES[camera]] if VIDEO_STAGES[camera] in self._needs else []

    def measured(self, stage: str, seconds: float) -> None:
        self._costs[stage].add(seconds)

    def finished(self, latency_s: float, work_s: float) -> None:
        """A frame's time from arrival to its results, and how much of that it spent on a core."""
        if latency_s > max(self._budget.frame_ms / 1000, CROWDED_FACTOR * work_s):
            self.effort = max(self.effort - EFFORT_LOST_PER_LATE_FRAME, 0)

    def felt(self, health: Health) -> None:
        degrees_left = math.inf if health.temperature_c is None else self._budget.hot_c - health.temperature_c
        self._heat_limit = 0 if health.throttled else min(max(degrees_left / BACK_OFF_FROM_C, 0), 1)

    def due(self, camera: CameraName, t: float) -> set[str]:
        """The stages that this camera's new frame is for."""
        gap_s = min(t - self._frame_t.get(camera, t), 1.0)
        if gap_s > 0:
            self._frame_gaps[camera].add(gap_s)
        self._frame_t[camera] = t
        if t - self._planned_t >= PLAN_EVERY_S:
            self.effort = min(self.effort + RECOVERY_PER_S * (t - self._planned_t), self._heat_limit)
            self._planned_t, self.rates_hz = t, self._plan()
        stages = set()
        for stage, need in self._needs.items():
            rate_hz = need.parked_hz if self.parked else self.rates_hz[stage]
            if need.camera == camera and rate_hz:
                self._credit[stage] = 1.0 if rate_hz == math.inf else min(self._credit[stage] + rate_hz * gap_s, 2.0)
                # Short of 1, so that a camera's jitter cannot turn every second frame into every third.
                if self._credit[stage] > 0.8:
                    self._credit[stage] -= 1
                    stages.add(stage)
        return stages

    def _plan(self) -> dict[str, float]:
        needs = {stage: need for stage, need in self._needs.items() if self._frame_gaps[need.camera].value}
        cost = {stage: max(self.cost_s(stage), 1e-6) for stage in needs}
        camera_hz = {stage: 1 / self._frame_gaps[need.camera].value for stage, need in needs.items()}
        full = {stage: min(camera_hz[stage], MAX_BUSY_SHARE / cost[stage]) for stage in needs}
        useful = {stage: min(need.useful_hz, full[stage]) for stage, need in needs.items()}
        rates = {stage: min(need.least_hz, full[stage]) for stage, need in needs.items()}

        def load(rates_hz: dict[str, float]) -> float:
            return sum(rate_hz * cost[stage] for stage, rate_hz in rates_hz.items())

        cores = CORE_SHARE * self._workers
        # Where the warnings cannot all have their useful rate, they fall short together.
        short = min(1, max(cores - load(rates), 0) / max(load(useful) - load(rates), 1e-9))
        rates = {stage: rate_hz + short * (useful[stage] - rate_hz) for stage, rate_hz in rates.items()}
        cores = min(cores, load(useful) + self.effort * (load(full) - load(useful)))
        for stage in needs:
            rates[stage] = min(full[stage], rates[stage] + max(cores - load(rates), 0) / cost[stage])
        limited = {stage: rate_hz for stage, rate_hz in rates.items() if rate_hz < 0.98 * camera_hz[stage]}
        return dict.fromkeys(self._needs, math.inf) | limited
