"""A histogram filter over speed, in camera heights a second. Dashes repeat, so rival speeds must be kept alive."""

import math

import numpy as np

from edge.perception.odometry.ground import ROWS, SHIFTS, Match

STEP = 0.125
SPEEDS = np.arange(-48, 440) * STEP
AT_REST = int(np.abs(SPEEDS).argmin())
OFFSETS = np.arange(-16, 17) * STEP
# The speed strays from its trend by this much in a second, and now and then by far more.
WANDER, HARD_WANDER, HARD_SHARE = 0.8, 3.0, 0.05
TREND_S = 0.6
RESTART_PER_S = 1e-9
# Scores are about standard deviations of chance. Successive frames share their mistakes, so evidence is by the second.
EVIDENCE_PER_S = 3.0
CHANCE_SCORE, CERTAIN_SCORE = 1.0, 8.0
STANDSTILL_EVIDENCE_PER_S = 40.0
SUPPORT_S, LEAST_SUPPORT = 0.6, 0.7
LEAST_CERTAINTY = 0.8
DELAY_S = 0.15
# Most of the scenery is further off than this many camera heights.
NEAREST_SCENERY, CRAWL_EVIDENCE = 12, 4.0
SHORT_WEIGHTS = 2 - np.sqrt(1 - np.abs(SHIFTS) / ROWS)


class SpeedFilter:
    def __init__(self) -> None:
        self._belief = np.full(len(SPEEDS), 1 / len(SPEEDS))
        self._long = self._short = np.zeros(len(SPEEDS))
        self._short_weights = self._long + 2
        self._best = AT_REST
        self._mean = self._trend = self._support = self._certainty = 0.0
        self.std = float(SPEEDS.std())

    @property
    def heights_per_s(self) -> float:
        if self._best == AT_REST and abs(self._mean) < STEP:
            return 0.0
        # The matches span time, so they tell of a moment ago.
        return self._mean + self._trend * DELAY_S

    @property
    def valid(self) -> bool:
        """One speed stands out, and the picture has lately borne it out."""
        return self._certainty > LEAST_CERTAINTY and self._support > LEAST_SUPPORT

    def advance(self, seconds: float) -> None:
        squares = (OFFSETS + self._trend * min(seconds, TREND_S)) ** 2 / (-2 * seconds)
        kernel = np.exp(squares / WANDER**2) + np.exp(squares / HARD_WANDER**2) * (HARD_SHARE * WANDER / HARD_WANDER)
        self._belief = np.correlate(self._belief, kernel, "same")
        self._belief += RESTART_PER_S * seconds
        self._support *= math.exp(-seconds / SUPPORT_S)

    def weigh_match(self, match: Match, seconds: float) -> None:
        """Long and short lags take turns; the latest of each kind are weighed together."""
        latest = np.interp(SPEEDS, match.heights_per_s, match.scores, 0, 0)
        if match.long:
            # Where the long lag leaves no road in common, the short one speaks for both.
            self._long, self._short_weights = latest, np.interp(SPEEDS, match.heights_per_s, SHORT_WEIGHTS)
        else:
            self._short = latest
        scores = self._short * self._short_weights + self._long
        seconds = min(seconds, 0.1)
        # At the speed chosen before this frame was seen, chance scores nothing on average.
        self._support += min(float(scores[self._best]), CERTAIN_SCORE) * seconds / SUPPORT_S
        scores = np.maximum(scores, CHANCE_SCORE)
        self._belief *= np.exp(scores * (EVIDENCE_PER_S * seconds / max(1, scores.max() / CERTAIN_SCORE)))

    def weigh_stillness(self, still_share: float, seconds: float) -> None:
        """At rest the road shows no flow at all, so the corners must say so. Drops on the glass stand still too."""
        stillness = 2 * still_share - 0.8
        if stillness > 0 and not (self.valid and abs(self._mean) > 4):
            self._belief[AT_REST] *= math.exp(STANDSTILL_EVIDENCE_PER_S * stillness * min(seconds, 0.1))
            self._support = max(self._support, 4 * stillness)

    def weigh_expansion(self, per_s: float) -> None:
        """Scenery that looms this fast rules out a crawl, which is what a codec's residue seems to show."""
        least = per_s * NEAREST_SCENERY
        if least > 1:
            self._belief *= np.exp(CRAWL_EVIDENCE * np.minimum(np.maximum(SPEEDS / least, 0) - 1, 0))

    def doubt(self) -> None:
        """The view has changed so much that what it showed counts for little."""
        self._belief = self._belief**0.2
        self._trend = 0.0

    def weigh_measurement(self, heights_per_s: float, std: float, seconds: float) -> None:
        """A speed from elsewhere, whose errors last about a second and may be wild."""
        self._belief *= (1 + ((SPEEDS - heights_per_s) / std) ** 2 / 4) ** (-2.5 * EVIDENCE_PER_S * seconds)

    def conclude(self, seconds: float) -> None:
        self._belief /= self._belief.sum()
        self._best = best = int(self._belief.argmax())
        reach = 10 + abs(best - AT_REST) // 8
        near = np.s_[max(0, best - reach) : best + reach + 1]
        belief, speeds = self._belief[near], SPEEDS[near]
        was_valid, self._certainty = self.valid, float(belief.sum())
        mean = float(belief @ speeds) / self._certainty
        self.std = math.sqrt(float(belief @ (speeds - mean) ** 2) / self._certainty)
        change = mean - self._mean if was_valid and abs(mean - self._mean) < 1 else 0.0
        self._trend += (0.8 * change / seconds - self._trend) * min(1.0, seconds / TREND_S)
        # Braking ends at rest; it does not go on into reverse.
        if self._trend * mean < 0:
            self._trend = math.copysign(min(abs(self._trend), abs(mean) / DELAY_S / 2), self._trend)
        if best == AT_REST:
            self._trend = 0.0
        self._mean = mean
