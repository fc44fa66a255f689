"""What happens in a rendered drive: the road, who moves how, and the camera that films it.

A place is (along_m, across_m): along the middle of the lane we start in, and to the right of it.
"""

import bisect
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from edge.perception.camera import Camera

Kind = Literal["car", "van", "truck", "bus", "person", "cyclist"]
Light = Literal["sun", "overcast", "dusk", "night"]
Setting = Literal["motorway", "country", "town"]
Keyframes = tuple[tuple[float, float], ...]

CENTRE_LINE_M = np.arange(-60.0, 6000.0, 0.5)


@dataclass(frozen=True)
class Motion:
    """A position at time 0, and its rate as (t, rate) pairs: straight between them, constant outside."""

    start: float = 0.0
    rates: Keyframes = ((0.0, 0.0),)

    @classmethod
    def steady(cls, start: float, rate: float = 0.0) -> "Motion":
        return cls(start, ((0.0, rate),))

    @classmethod
    def shifting(cls, start: float, *shifts: tuple[float, float, float]) -> "Motion":
        """Still, but for each (from_t, until_t, distance), which is eased in and out."""
        rates: list[tuple[float, float]] = []
        for begin, end, distance in shifts:
            ease = (end - begin) / 4
            peak = distance / (3 * ease)
            rates += [(begin, 0.0), (begin + ease, peak), (end - ease, peak), (end, 0.0)]
        return cls(start, tuple(rates))

    def rate(self, t: float) -> float:
        after = bisect.bisect(self.rates, (t, math.inf))
        (t0, rate0), (t1, rate1) = self.rates[max(after - 1, 0)], self.rates[min(after, len(self.rates) - 1)]
        return rate0 + (rate1 - rate0) * (t - t0) / (t1 - t0) if t1 > t0 else rate0

    def acceleration(self, t: float) -> float:
        return (self.rate(t + 1e-3) - self.rate(t)) / 1e-3

    def position(self, t: float) -> float:
        position, previous_t, previous_rate = self.start, 0.0, self.rate(0.0)
        for key_t, rate in (*(key for key in self.rates if 0 < key[0] < t), (t, self.rate(t))):
            position += (key_t - previous_t) * (rate + previous_rate) / 2
            previous_t, previous_rate = key_t, rate
        return position


@dataclass(frozen=True)
class Road:
    setting: Setting = "motorway"
    lane_width_m: float = 3.6
    lanes_left: int = 1
    lanes_right: int = 1
    oncoming_lanes: int = 0
    shoulder_m: float = 2.0
    curvatures: Keyframes = ((0.0, 0.0),)
    """(along_m, 1 / radius) pairs, straight between them."""

    @cached_property
    def lines_m(self) -> np.ndarray:
        """Every painted line, from the left."""
        return (np.arange(-self.lanes_left - self.oncoming_lanes, self.lanes_right + 2) - 0.5) * self.lane_width_m

    @property
    def edges_m(self) -> tuple[float, float]:
        """Where the asphalt ends."""
        return self.lines_m[0] - min(self.shoulder_m, 1.0), self.lines_m[-1] + self.shoulder_m

    def curvature(self, along_m: np.ndarray | float) -> np.ndarray:
        return np.interp(along_m, *np.transpose(self.curvatures))

    def heading_rad(self, along_m: np.ndarray | float) -> np.ndarray:
        return np.interp(along_m, CENTRE_LINE_M, self._centre_line[0])

    def place(self, along_m: np.ndarray | float, across_m: np.ndarray | float) -> np.ndarray:
        """On the map, as north + 1j * east, so that turning right is multiplying by exp(1j * angle)."""
        middle = np.interp(along_m, CENTRE_LINE_M, self._centre_line[1])
        return middle + 1j * across_m * np.exp(1j * self.heading_rad(along_m))

    @cached_property
    def _centre_line(self) -> tuple[np.ndarray, np.ndarray]:
        steps = np.diff(CENTRE_LINE_M)
        turns = self.curvature(CENTRE_LINE_M[:-1] + steps / 2) * steps
        headings = np.r_[0, turns.cumsum()]
        return headings, np.r_[0, (np.exp(1j * (headings[:-1] + turns / 2)) * steps).cumsum()]


@dataclass(frozen=True)
class Actor:
    """Another road user. Its place is the middle of its end nearest to us as we come up to it."""

    kind: Kind
    along: Motion
    across: Motion = Motion()
    oncoming: bool = False


@dataclass(frozen=True)
class Conditions:
    light: Light = "sun"
    noise: float = 2.0
    """The sensor's standard deviation, in grey levels."""
    blur_px: float = 0.6
    bounce_deg: float = 0.12
    """The standard deviation of the car's pitching at speed."""
    shutter_s: float = 0.002


@dataclass(frozen=True)
class Drive:
    """`along` and `across` move the camera. The seed picks all that the script leaves open."""

    camera: Camera
    duration_s: float
    along: Motion
    across: Motion = Motion()
    road: Road = Road()
    actors: tuple[Actor, ...] = ()
    conditions: Conditions = Conditions()
    seed: int = 0
    fps: float = 20.0

    @property
    def frame_count(self) -> int:
        return round(self.duration_s * self.fps)

    def random(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *purpose])

    def speed_mps(self, t: float) -> float:
        """Over the ground, which on a bend differs from the rate along the road's middle."""
        stretch = 1 - float(self.road.curvature(self.along.position(t))) * self.across.position(t)
        forward = self.along.rate(t) * stretch
        return math.copysign(math.hypot(forward, self.across.rate(t)), forward)
