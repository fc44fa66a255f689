"""Where the car is heading in the picture, which gives the camera's pitch and yaw. In tangents (see window.py)."""

import math
from collections import deque
from statistics import median

UNKNOWN_STD = 0.07
REMEMBERED_STD = 0.003
# Load and fuel keep changing the heading a little; over one second.
WANDER = 0.0001
DRIFT_GAIN = 2.0
RECENT = 30
MOVED = math.tan(math.radians(1.5))
# Braking, bumps and hills tilt the road ahead against the car by this much, for about this long.
NOD_STD, NOD_S, MOST_NOD = 0.005, 2.0, 0.02
# Of the camera's pitching, this much is on the springs; the rest follows the road.
NOD_SHARE = 0.55


class Axis:
    """One coordinate of the heading: a Kalman filter that outliers do not pull, and that a majority can overrule."""

    def __init__(self, remembered: float | None, settled_std: float) -> None:
        self._settled_std = settled_std
        self.value = remembered or 0.0
        self.variance = (UNKNOWN_STD if remembered is None else REMEMBERED_STD) ** 2
        self.jumped = False
        self._drift = 0.0
        self._settled_at = remembered
        self._recent: deque[float] = deque(maxlen=RECENT)

    @property
    def progress(self) -> float:
        return 1.0 if self._settled_at is not None else min(0.99, self._settled_std**2 / self.variance)

    def observe(self, value: float, variance: float) -> None:
        value, variance = float(value), float(variance)
        before = self.value
        # Corrections that keep pointing one way show that the start was worse than it claimed.
        self.variance += WANDER**2 + (DRIFT_GAIN * self._drift) ** 2
        self.value, self.variance = _corrected(self.value, self.variance, value, variance)
        self._drift += 0.2 * (min(max(self.value - before, -0.002), 0.002) - self._drift)
        if self._settled_at is None:
            self._settled_at = self.value if self.variance < self._settled_std**2 else None
        elif abs(self.value - self._settled_at) > MOVED:
            self.jumped, self._settled_at = True, None
        if variance < MOVED**2 / 3:
            self._recent.append(value)
            if len(self._recent) >= (RECENT if self.progress == 1 else 5):
                self._follow_majority()

    def _follow_majority(self) -> None:
        middle = median(self._recent)
        gap, scatter = abs(middle - self.value), median(abs(value - middle) for value in self._recent)
        if gap > max(3 * scatter, MOVED if self.progress == 1 else MOVED / 2):
            self.jumped |= self._settled_at is not None
            self.value, self.variance, self._settled_at = middle, (MOVED / 3) ** 2, None


class Nod:
    """How far the road's horizon is just now from the heading."""

    def __init__(self) -> None:
        self.value, self.variance = 0.0, NOD_STD**2

    def advance(self, pitched_rad: float, seconds: float) -> None:
        kept = math.exp(-seconds / NOD_S)
        self.value = min(max(self.value - NOD_SHARE * pitched_rad, -MOST_NOD), MOST_NOD) * kept
        self.variance = self.variance * kept**2 + NOD_STD**2 * (1 - kept**2)

    def observe(self, value: float, variance: float) -> None:
        self.value, self.variance = _corrected(self.value, self.variance, value, variance)


def _corrected(value: float, variance: float, seen: float, seen_variance: float) -> tuple[float, float]:
    surprise = (seen - value) ** 2 / (variance + seen_variance)
    gain = variance / (variance + seen_variance * (1 + surprise / 2))
    return value + gain * (seen - value), variance * (1 - gain)
