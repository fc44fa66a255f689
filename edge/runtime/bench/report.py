"""The benchmark's figures, as `dashwatch bench --json` prints them and a later run reads them back."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from edge.errors import UserError
from edge.results import CameraName

FORMAT = 1


class Spread(Struct, frozen=True):
    """In milliseconds."""

    mean: float
    p50: float
    p95: float
    p99: float
    max: float

    @classmethod
    def of(cls, values_ms: Sequence[float]) -> "Spread":
        figures = np.mean(values_ms), *np.percentile(values_ms, (50, 95, 99, 100))
        return cls(*(round(float(figure), 3) for figure in figures))


class Period(Struct, frozen=True):
    """A stretch of a long run, in which heat may show."""

    start_s: float
    latency_p99_ms: float
    slowest_rate_hz: float
    temperature_c: float | None
    throttled: bool


class Latency(Struct, frozen=True):
    """Of paced frames through the daemon, by the wall clock."""

    seconds: float
    live_cameras: bool
    capture_to_alert_ms: dict[CameraName, Spread]
    stage_ms: dict[str, Spread]
    rates_hz: dict[str, float]
    frames: int
    dropped_frames: int
    """Those that no stage looked at."""
    model_runs: dict[str, int]
    resident_mb: float | None
    temperature_c: float | None
    throttled: bool
    under_voltage: bool
    periods: list[Period]
    in_budget_share: float = 0.0
    """Of the frames that could raise an alert."""
    slowdown: float | None = None
    """Set when the clock was a simulated board's."""


class Check(Struct, frozen=True):
    name: str
    passed: bool
    detail: str


class Report(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    version: str
    machine: str
    board: str | None
    footage: str
    frames: int
    frame_cpu_ms: float
    """The process's, for one frame of each camera through every stage and the log."""
    against_ms: float | None
    frame_ms: Spread
    stage_cpu_ms: dict[str, Spread]
    model_runs: dict[str, int]
    latency: Latency | None = None
    checks: list[Check] = []


def read_report(path: Path) -> Report:
    try:
        return msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=Report)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{path} is not what `dashwatch bench --json` prints: {error}") from error
