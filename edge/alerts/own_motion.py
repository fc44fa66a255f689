"""Our speed, braking and turning, as the road warnings need them."""

import math
from collections import deque

from edge.results import Speed

# A speed stands this long after the estimate is lost: under a bridge, or behind a wiper.
REMEMBERED_S = 3.0
BRAKING_WINDOW_S = 0.8


class OwnMotion:
    def __init__(self) -> None:
        self.speed_mps: float | None = None
        self.acceleration_mps2 = self.yaw_rate_rps = 0.0
        self._recent: deque[tuple[float, float]] = deque()
        self._valid_t = -math.inf

    def update(self, t: float, speed: Speed | None) -> None:
        self.acceleration_mps2 = self.yaw_rate_rps = 0.0
        if speed is None or not speed.valid:
            self._recent.clear()
            if t - self._valid_t > REMEMBERED_S:
                self.speed_mps = None
            return
        self.speed_mps, self.yaw_rate_rps, self._valid_t = speed.mps, speed.yaw_rate_rps, t
        self._recent.append((t, speed.mps))
        while len(self._recent) > 2 and t - self._recent[1][0] >= BRAKING_WINDOW_S:
            self._recent.popleft()
        first_t, first_mps = self._recent[0]
        if t - first_t >= BRAKING_WINDOW_S / 2:
            self.acceleration_mps2 = (speed.mps - first_mps) / (t - first_t)
