"""A histogram filter over speed, in camera heights a second. Dashes repeat, so rival speeds must be kept alive."""

import numpy as np

from edge.perception.odometry.ground import Match

STEP = 0.125
SPEEDS = np.arange(-48, 400) * STEP
# The speed wanders by this much in a second, and now and then by far more.
WANDER = 0.8
HARD_WANDER = 3.0
HARD_SHARE = 0.05
RESTART_PER_S = 1e-6
EVIDENCE_PER_S = 2.0
CHANCE_SCORE = 1.0
STANDSTILL_EVIDENCE = 12.0
OFFSETS = np.arange(-24, 25) * STEP


class SpeedFilter:
    def __init__(self) -> None:
        self._belief = np.full(len(SPEEDS), 1 / len(SPEEDS))
        self.heights_per_s = 0.0
        self.std = float(SPEEDS.std())
        self.certainty = 0.0
        """The share of the belief that lies near the estimate."""

    def advance(self, seconds: float) -> None:
        squares = OFFSETS**2 / (-2 * seconds)
        kernel = np.exp(squares / WANDER**2) + np.exp(squares / HARD_WANDER**2) * (HARD_SHARE * WANDER / HARD_WANDER)
        self._belief = np.correlate(self._belief, kernel / kernel.sum(), "same") + RESTART_PER_S * seconds

    def weigh_matches(self, matches: list[Match], seconds: float) -> None:
        evidence = sum(np.interp(SPEEDS, match.heights_per_s, match.scores, 0, 0) for match in matches)
        self.evidence = evidence
        self._belief *= np.exp(np.maximum(evidence, CHANCE_SCORE) * (EVIDENCE_PER_S * min(seconds, 0.1)))

    def weigh_stillness(self, still_share: float) -> None:
        self._belief[SPEEDS == 0] *= np.exp(STANDSTILL_EVIDENCE * max(0.0, 2 * still_share - 0.8))

    def weigh_measurement(self, heights_per_s: float, std: float) -> None:
        self._belief *= 1 / (1 + ((SPEEDS - heights_per_s) / std) ** 2)

    def conclude(self) -> None:
        self._belief /= self._belief.sum()
        best = int(self._belief.argmax())
        reach = int((1.2 + 0.12 * abs(SPEEDS[best])) / STEP)
        near = np.s_[max(0, best - reach) : best + reach + 1]
        belief, speeds = self._belief[near], SPEEDS[near]
        self.certainty = float(belief.sum())
        self.heights_per_s = float(belief @ speeds) / self.certainty
        self.std = (float(belief @ (speeds - self.heights_per_s) ** 2) / self.certainty) ** 0.5
