"""The Kalman filters of one track. In plain floats: at this size numpy's calls cost more than the arithmetic."""

import math

from edge.results import Box

# In box sizes.
BOX_STD = 0.05
BOX_ACCELERATION_STD = 2.0
BOX_FIRST_SPEED_STD = 3.0
MAX_GROWTH_RATE = 1.5

JERK_STD_MPS3 = 1.5
FIRST_CLOSING_STD_MPS = 11.0
FIRST_ACCELERATION_STD_MPS2 = 0.7
SCALE_MEMORY_S = 0.7
MAX_SURPRISE_STDS = 2.5
MAX_MPS2 = 10.0
MIN_DISTANCE_M = 0.3
# When growth and the distance cues are this far apart, the track has slipped onto something else.
LOST_LOG_RATIO = 0.45


class BoxFilter:
    """Constant velocity for the centre and for the logarithm of the scale, which share one covariance.

    The shape has no velocity: edges that each kept their own would fold a half-hidden box flat.
    """

    def __init__(self, box: Box, sideways_px_s: float = 0.0) -> None:
        self.box = box
        self.sideways_px_s, self._down_px_s, self._growth_rate = sideways_px_s, 0.0, 0.0
        self._covariance = (BOX_STD**2, 0.0, BOX_FIRST_SPEED_STD**2)

    def predict(self, elapsed: float) -> None:
        x0, y0, x1, y1 = self.box
        half = math.exp(self._growth_rate * elapsed) / 2
        x, y = (x0 + x1) / 2 + self.sideways_px_s * elapsed, (y0 + y1) / 2 + self._down_px_s * elapsed
        self.box = (x - half * (x1 - x0), y - half * (y1 - y0), x + half * (x1 - x0), y + half * (y1 - y0))
        pp, pv, vv = self._covariance
        noise = BOX_ACCELERATION_STD**2 * elapsed
        self._covariance = (
            pp + elapsed * (2 * pv + elapsed * (vv + noise / 3)), pv + elapsed * (vv + noise / 2), vv + noise,
        )  # fmt: skip

    def correct(self, box: Box) -> None:
        pp, pv, vv = self._covariance
        gain, speed_gain = pp / (pp + BOX_STD**2), pv / (pp + BOX_STD**2)
        x0, y0, x1, y1 = self.box
        a, b, c, d = box[0] - x0, box[1] - y0, box[2] - x1, box[3] - y1
        self.box = (x0 + gain * a, y0 + gain * b, x1 + gain * c, y1 + gain * d)
        # When one edge jumps alone, something has covered or uncovered it: the two must agree to count as motion.
        self.sideways_px_s += speed_gain * _agreed(a, c)
        self._down_px_s += speed_gain * _agreed(b, d)
        growth = speed_gain * _agreed((c - a) / (x1 - x0), (d - b) / (y1 - y0))
        self._growth_rate = min(max(self._growth_rate + growth, -MAX_GROWTH_RATE), MAX_GROWTH_RATE)
        self._covariance = (pp * (1 - gain), pv * (1 - gain), vv - speed_gain * pv)


def _agreed(one: float, other: float) -> float:
    """The mean of two changes, leaning to the smaller."""
    return (3 * one + other) / 4 if abs(one) < abs(other) else (one + 3 * other) / 4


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
