"""The kinematics of coming up to something in our path."""

import math
from typing import NamedTuple

STEP_S = 0.05


class Mover(NamedTuple):
    """Keeps its acceleration until it stands, and never reverses."""

    mps: float
    mps2: float

    def travel_m(self, duration_s: float) -> float:
        moving_s = min(duration_s, self.mps / -self.mps2) if self.mps2 < 0 else duration_s
        return (self.mps + self.mps2 * moving_s / 2) * moving_s

    def after(self, duration_s: float) -> "Mover":
        return Mover(max(0.0, self.mps + self.mps2 * duration_s), self.mps2)


class Approach(NamedTuple):
    gap_m: float
    own: Mover
    other: Mover

    def gap_after_m(self, duration_s: float) -> float:
        return self.gap_m + self.other.travel_m(duration_s) - self.own.travel_m(duration_s)

    def after(self, duration_s: float) -> "Approach":
        return Approach(self.gap_after_m(duration_s), self.own.after(duration_s), self.other.after(duration_s))

    def impact_s(self, within_s: float) -> float:
        """If neither changes what they are doing; infinite when there is none that soon."""
        earlier_m = self.gap_m
        if earlier_m <= 0:
            return 0.0
        for step in range(1, math.ceil(within_s / STEP_S) + 1):
            gap_m = self.gap_after_m(step * STEP_S)
            if gap_m <= 0:
                return (step + gap_m / (earlier_m - gap_m)) * STEP_S
            earlier_m = gap_m
        return math.inf

    def braking_needed_mps2(self, reaction_s: float) -> float:
        """To stop short, if we begin after `reaction_s`."""
        gap_m, own, other = self.after(reaction_s)
        if gap_m <= 0:
            return math.inf
        closing_mps, slowing_mps2 = max(0.0, own.mps - other.mps), max(0.0, -other.mps2)
        stands_before_speeds_match = 2 * gap_m * slowing_mps2 > closing_mps * other.mps
        if stands_before_speeds_match:
            return own.mps**2 / (2 * gap_m + other.mps**2 / slowing_mps2)
        return slowing_mps2 + closing_mps**2 / (2 * gap_m)
