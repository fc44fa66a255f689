"""Where the car is heading in the picture, which gives the camera's pitch and yaw."""

import math
from collections import deque
from statistics import median

UNKNOWN_STD = 0.1
REMEMBERED_STD = 0.003
# Load, fuel and the road's camber keep changing the heading a little; in tangents over a second.
WANDER = 0.0002
SETTLED_STD = 0.0015
RECENT = 40
MOVED = math.tan(math.radians(1.5))


class Axis:
    """One coordinate: a weighted mean of the recent sightings that the outliers among them do not pull."""

    def __init__(self, value: float, std: float) -> None:
        self.value, self.variance = value, std**2
        self.jumped = False
        self._recent: deque[float] = deque(maxlen=RECENT)

    def observe(self, value: float, variance: float, seconds: float) -> None:
        self.variance += WANDER**2 * seconds
        surprise = (value - self.value) ** 2 / (self.variance + variance)
        gain = self.variance / (self.variance + variance * (1 + surprise / 2))
        self.value += gain * (value - self.value)
        self.variance *= 1 - gain
        if variance < MOVED**2 / 4:
            self._recent.append(value)
        if len(self._recent) == RECENT:
            self._restart_if_outvoted()

    def _restart_if_outvoted(self) -> None:
        middle = median(self._recent)
        if abs(middle - self.value) > MOVED and median(abs(value - middle) for value in self._recent) < MOVED / 3:
            self.value, self.variance, self.jumped = middle, (MOVED / 3) ** 2, True
            self._recent.clear()


class Mount:
    def __init__(self, remembered: complex | None) -> None:
        start, std = (0j, UNKNOWN_STD) if remembered is None else (remembered, REMEMBERED_STD)
        self.x, self.y = Axis(start.real, std), Axis(start.imag, std)

    @property
    def heading(self) -> complex:
        return complex(self.x.value, self.y.value)

    @property
    def progress(self) -> float:
        return min(1.0, SETTLED_STD**2 / max(self.x.variance / 4, self.y.variance))

    @property
    def moved(self) -> bool:
        return self.x.jumped or self.y.jumped
