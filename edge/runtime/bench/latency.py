"""Gathers a paced run's events into its latency figures."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from edge.results import CameraName, Event, Health, Timing
from edge.runtime.bench.report import Latency, Period, Spread

WARNING_STAGES: dict[CameraName, tuple[str, ...]] = {
    "road": ("road_network", "speed", "lanes", "tracking"),
    "cabin": ("driver",),
}
# Caches are cold and the scheduler has measured nothing yet.
WARM_UP_S = 1.0
PERIOD_S = 30.0


class _Stretch:
    def __init__(self) -> None:
        self.latencies_ms: dict[CameraName, list[float]] = defaultdict(list)
        self.runs: Counter[str] = Counter()
        self.healths: list[Health] = []

    def add(self, event: Event) -> None:
        if isinstance(event.result, Health):
            self.healths.append(event.result)
        elif isinstance(event.result, Timing):
            self.runs.update(event.result.stage_ms.keys())
            # Only a frame that reached the last of its stages can raise an alert.
            if WARNING_STAGES[event.camera][-1] in event.result.stage_ms:
                self.latencies_ms[event.camera].append(event.result.latency_ms)

    def rates_hz(self, stages: Iterable[str], seconds: float) -> dict[str, float]:
        return {stage: round(self.runs[stage] / max(seconds, 1e-3), 2) for stage in stages}

    def highest(self, field: str) -> float | None:
        return max((value for one in self.healths if (value := getattr(one, field)) is not None), default=None)


class LatencyTally:
    def __init__(self, cameras: Collection[CameraName], budget_ms: float) -> None:
        self._budget_ms = budget_ms
        self._stages = [stage for camera in cameras for stage in WARNING_STAGES[camera]]
        self._whole, self._periods = _Stretch(), defaultdict[int, _Stretch](_Stretch)
        self._stages_ms: dict[str, list[float]] = defaultdict(list)
        self._frames = self._dropped = 0

    def add(self, events: list[Event]) -> None:
        for event in events:
            if event.t < WARM_UP_S:
                continue
            self._whole.add(event)
            self._periods[int((event.t - WARM_UP_S) // PERIOD_S)].add(event)
            if isinstance(timing := event.result, Timing):
                for stage, ms in timing.stage_ms.items():
                    self._stages_ms[stage].append(ms)
                self._frames += 1 + timing.dropped_frames
                self._dropped += timing.dropped_frames + timing.stage_ms.keys().isdisjoint(self._stages)

    def result(self, ended_t: float, live_cameras: bool, model_runs: dict[str, int]) -> Latency:
        """Rates are over the whole time, so that a camera or stage that stops brings them down."""
        whole, seconds = self._whole, max(ended_t - WARM_UP_S, 0)
        latencies_ms = [ms for values in whole.latencies_ms.values() for ms in values]
        periods = [
            Period(
                number * PERIOD_S,
                Spread.of([ms for values in stretch.latencies_ms.values() for ms in values]).p99,
                min(stretch.rates_hz(self._stages, min(PERIOD_S, seconds - number * PERIOD_S)).values()),
                stretch.highest("temperature_c"),
                bool(stretch.highest("throttled")),
            )
            for number, stretch in sorted(self._periods.items())
            if stretch.latencies_ms and (number == 0 or seconds - number * PERIOD_S > PERIOD_S / 2)
        ]
        return Latency(
            round(seconds, 1),
            live_cameras,
            {camera: Spread.of(values) for camera, values in whole.latencies_ms.items()},
            {stage: Spread.of(values) for stage, values in self._stages_ms.items()},
            whole.rates_hz(self._stages, seconds),
            self._frames,
            self._dropped,
            model_runs,
            whole.highest("resident_mb"),
            whole.highest("temperature_c"),
            bool(whole.highest("throttled")),
            bool(whole.highest("under_voltage")),
            periods,
            round(sum(ms <= self._budget_ms for ms in latencies_ms) / max(len(latencies_ms), 1), 4),
        )
