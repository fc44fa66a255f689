"""The Kalman filters of one track. In plain floats: at this size numpy's calls cost more than the arithmetic."""

import math

from edge.results import Box

# In box sizes.
BOX_STD = 0.05
BOX_ACCELERATION_STD = 2.0
BOX_FIRST_SPEED_STD = 3.0

JERK_STD_MPS3 = 2.0
FIRST_CLOSING_STD_MPS = 15.0
FIRST_ACCELERATION_STD_MPS2 = 0.7
SCALE_MEMORY_S = 0.7
MAX_SURPRISE_STDS = 2.5
MAX_MPS2 = 10.0
MIN_DISTANCE_M = 0.3
# When growth and the distance cues are this far apart, the track has slipped onto something else.
LOST_LOG_RATIO = 0.45


class BoxFilter:
    """Constant velocity for each of the four edges, which share one covariance."""

    def __init__(self, box: Box) -> None:
        self.box = box
        self._velocity = (0.0, 0.0, 0.0, 0.0)
        self._covariance = (BOX_STD**2, 0.0, BOX_FIRST_SPEED_STD**2)

    def predict(self, elapsed: float) -> None:
        (x0, y0, x1, y1), (u0, v0, u1, v1) = self.box, self._velocity
        x0, y0 = x0 + u0 * elapsed, y0 + v0 * elapsed
        self.box = (x0, y0, max(x1 + u1 * elapsed, x0 + 1), max(y1 + v1 * elapsed, y0 + 1))
        pp, pv, vv = self._covariance
        noise = BOX_ACCELERATION_STD**2 * elapsed
        self._covariance = (
            pp + elapsed * (2 * pv + elapsed * (vv + noise / 3)), pv + elapsed * (vv + noise / 2), vv + noise,
        )  # fmt: skip

    def correct(self, box: Box) -> None:
        pp, pv, vv = self._covariance
        gain, speed_gain = pp / (pp + BOX_STD**2), pv / (pp + BOX_STD**2)
        (x0, y0, x1, y1), (u0, v0, u1, v1) = self.box, self._velocity
        a, b, c, d = box[0] - x0, box[1] - y0, box[2] - x1, box[3] - y1
        self.box = (x0 + gain * a, y0 + gain * b, x1 + gain * c, y1 + gain * d)
        self._velocity = (u0 + speed_gain * a, v0 + speed_gain * b, u1 + speed_gain * c, v1 + speed_gain * d)
        self._covariance = (pp * (1 - gain), pv * (1 - gain), vv - speed_gain * pv)


class RangeFilter:
    """Distance, its rate and its acceleration.

    Motion comes from growth alone, so the time to collision holds even when the distance is misjudged. The
    distance cues only set the scale, slowly.
    """

    def __init__(self, distance_m: float) -> None:
        self._start(distance_m)

    def _start(self, distance_m: float) -> None:
        self.distance_m, self.closing_mps, self.closing_mps2 = distance_m, 0.0, 0.0
        self._by_growth_m = distance_m
        self._scale_samples = 1
        # The upper triangle, row by row, for distance, closing speed and its rate.
        self._covariance = (
            (0.03 * distance_m) ** 2, 0.0, 0.0, FIRST_CLOSING_STD_MPS**2, 0.0, FIRST_ACCELERATION_STD_MPS2**2,
        )  # fmt: skip

    @property
    def closing_std_mps(self) -> float:
        return math.sqrt(max(self._covariance[3], 0.0))

    @property
    def expected_growth(self) -> float:
        return math.log(self._by_growth_m / self.distance_m)

    def predict(self, elapsed: float) -> None:
        half = elapsed * elapsed / 2
        self.distance_m = max(self.distance_m - self.closing_mps * elapsed - self.closing_mps2 * half, MIN_DISTANCE_M)
        self.closing_mps += self.closing_mps2 * elapsed
        dd, dv, da, vv, va, aa = self._covariance
        new_da, moved_dv = da - elapsed * va - half * aa, dv - elapsed * vv - half * va
        self._covariance = (
            dd - elapsed * dv - half * da - elapsed * moved_dv - half * new_da,
            moved_dv + elapsed * new_da,
            new_da,
            vv + elapsed * (2 * va + elapsed * aa),
            va + elapsed * aa,
            aa + JERK_STD_MPS3**2 * elapsed,
        )

    def correct(self, log_growth: float, growth_std: float, cue_m: float, elapsed: float) -> None:
        if abs(math.log(cue_m / self.distance_m)) > LOST_LOG_RATIO:
            self._start(cue_m)
            return
        dd, dv, da, vv, va, aa = self._covariance
        variance = dd + (growth_std * self.distance_m) ** 2
        # Nothing moves faster than this allows: the rest is a box that took in a neighbour, or lost one.
        limit = MAX_SURPRISE_STDS * math.sqrt(variance)
        surprise = min(max(self._by_growth_m * math.exp(-log_growth) - self.distance_m, -limit), limit)
        kd, kv, ka = dd / variance, dv / variance, da / variance
        self._covariance = (dd - kd * dd, dv - kd * dv, da - kd * da, vv - kv * dv, va - kv * da, aa - ka * da)
        self.closing_mps += kv * surprise
        self.closing_mps2 = min(max(self.closing_mps2 + ka * surprise, -MAX_MPS2), MAX_MPS2)
        distance = max(self.distance_m + kd * surprise, MIN_DISTANCE_M)
        self._scale_samples += 1
        scale = (cue_m / distance) ** max(1 / self._scale_samples, min(elapsed / SCALE_MEMORY_S, 1.0))
        self._by_growth_m = max(self.distance_m + surprise, MIN_DISTANCE_M) * scale
        self.distance_m = distance * scale
