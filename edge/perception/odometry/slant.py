"""The horizon's error, from the road's flow: with the true horizon, near and far road go by at the same speed."""

import cv2
import numpy as np

from edge.perception.odometry.ground import BANDS, WARP, Match

RATIOS = np.linspace(0.6, 1.6, 51)
STEP = RATIOS[1] - RATIOS[0]
LEAST_TRAVEL = 0.5
LEAST_MISFIT = 0.02


class Slant:
    def __init__(self) -> None:
        self._sums = np.zeros((BANDS, len(RATIOS)))
        self._travels: list[float] = []

    def add(self, match: Match, heights_per_s: float) -> None:
        travel = heights_per_s * match.seconds
        if travel > LEAST_TRAVEL:
            slowest, per_shift = match.heights_per_s[0], match.heights_per_s[1] - match.heights_per_s[0]
            to_shift = [STEP * heights_per_s / per_shift, 0, (RATIOS[0] * heights_per_s - slowest) / per_shift]
            self._sums += cv2.warpAffine(
                match.band_sums, np.array([to_shift, [0, 1, 0]]), (len(RATIOS), BANDS), flags=WARP
            )
            self._travels.append(travel)

    def horizon_error(self, band_distances: np.ndarray) -> tuple[float, float] | None:
        """How much lower the horizon is than was assumed, as a tangent, with its variance. Starts afresh."""
        sums, travels = self._sums, self._travels
        self._sums, self._travels = np.zeros_like(sums), []
        if not travels:
            return None
        best = sums[:, 1:-1].argmax(1) + 1
        below, peak, above = (sums[np.arange(BANDS), best + step] for step in (-1, 0, 1))
        sharpness = 2 * peak - below - above
        weights = sharpness.clip(0) * (peak > np.maximum(below, above)) * (peak > 0)
        if np.count_nonzero(weights) < 3:
            return None
        # With the horizon too high by e, the road at distance d seems (1 - e * d) ** 2 times as fast.
        roots = np.sqrt(RATIOS[best] + STEP * ((above - below) / (2 * np.abs(sharpness) + 1e-9)).clip(-1, 1))
        distances = band_distances + np.mean(travels) / 2
        mean_distance, mean_root = np.array([distances, roots]) @ weights / weights.sum()
        leverage = weights @ (distances - mean_distance) ** 2
        slope = weights @ ((distances - mean_distance) * roots) / leverage
        misfit = weights @ (roots - mean_root - slope * (distances - mean_distance)) ** 2
        return -slope / (mean_root - slope * mean_distance), (misfit + LEAST_MISFIT) / leverage
