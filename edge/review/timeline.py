"""A drive's series over time, thinned to what a page can hold."""

import math
from array import array

import numpy as np

from edge.logs.moments import Moment, headway_s
from edge.results import Driver
from edge.review.words import Tone, driver_state

MAX_POINTS = 72_000
# Lines are broken where the log is silent for longer.
BREAK_S = 1.5
MIN_POINT_S = 0.001
# Each series' decimals, and how it is thinned: by the worst value, where a brief one matters, or else by the first.
SERIES: dict[str, tuple[int, np.ufunc | None]] = {
    "t": (3, None),
    "speed": (2, None),
    "std": (2, None),
    "lead": (1, np.fmin),
    "headway": (2, np.fmin),
    "offset": (2, None),
    "attention": (0, np.fmax),
    "latency": (1, np.fmax),
    "temperature": (1, None),
}
ATTENTION: dict[Tone, int] = {"quiet": 0, "good": 1, "warn": 2, "bad": 3}


def _attention(driver: Driver) -> int:
    """Agrees with the share of time attentive, which forgives a glance at a mirror."""
    if driver.attentive is None:
        return ATTENTION["quiet"]
    if driver.attentive:
        return ATTENTION["good"]
    return max(ATTENTION["warn"], ATTENTION[driver_state(driver)[1]])


class Timeline:
    def __init__(self) -> None:
        self._values = array("d")
        self._breaks: list[int] = []
        self._last_t = -math.inf

    def add(self, moment: Moment) -> None:
        if moment.t <= self._last_t:
            return
        if self._values and moment.t - self._last_t > BREAK_S:
            self._breaks.append(len(self._values) // len(SERIES))
            self._values.extend([(self._last_t + moment.t) / 2] + [math.nan] * (len(SERIES) - 1))
        self._last_t = moment.t
        speed, lead = moment.valid_speed, moment.lead
        values = (
            moment.t,
            speed and speed.mps,
            speed and speed.std,
            lead and lead.distance_m,
            headway_s(lead, speed),
            moment.lanes and moment.lanes.offset_m,
            moment.driver and _attention(moment.driver),
            moment.latency_ms,
            moment.health and moment.health.temperature_c,
        )
        self._values.extend([math.nan if value is None else value for value in values])  # type: ignore[misc]

    def columns(self) -> dict[str, np.ndarray]:
        """In full. NaN is not known."""
        return dict(zip(SERIES, np.frombuffer(self._values).reshape(-1, len(SERIES)).T, strict=True))

    def seconds(self) -> np.ndarray:
        """How long each point stands for. A break stands for nothing."""
        t = self.columns()["t"]
        seconds = np.diff(t, append=t[-1:] + MIN_POINT_S)
        breaks = np.array(self._breaks, int)
        seconds[breaks - 1], seconds[breaks] = MIN_POINT_S, 0
        return seconds

    def thinned(self) -> dict[str, list[float]]:
        """Without the series of which nothing is known."""
        columns = self.columns()
        starts = np.arange(0, len(columns["t"]), -(-len(columns["t"]) // MAX_POINTS) or 1)
        # A break must outlast the thinning, as a point of its own.
        breaks = np.array(self._breaks, int)
        starts = np.union1d(starts, np.concatenate([breaks, breaks + 1]))
        return {
            name: (worst.reduceat(columns[name], starts) if worst else columns[name][starts]).round(decimals).tolist()
            for name, (decimals, worst) in SERIES.items()
            if not np.isnan(columns[name]).all()
        }
