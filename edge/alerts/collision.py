"""Forward collision: an impact is near, and only hard braking would still avoid it."""

import math
from typing import NamedTuple

from edge.alerts.approach import Approach, Mover
from edge.alerts.episode import Episode
from edge.alerts.own_motion import OwnMotion
from edge.alerts.suspects import STANDING_SHARE, Suspects, is_oncoming
from edge.config.alerts import AlertSettings
from edge.labels import VEHICLES
from edge.results import Alert, RoadObject

# Seconds to impact, and the braking that a driver who reacts in REACTION_S would need.
LIMITS = {"low": (2.5, 4.5), "normal": (2.9, 3.6), "high": (3.3, 3.0)}
REACTION_S = 1.0
# People and cyclists are warned of at this share of that braking.
UNPROTECTED_SHARE = 0.7
EMERGENCY_S = 1.3
CONFIRM_S, RELEASE_S = 0.1, 1.0
MIN_SPEED_MPS = 2.0
# For this long after the start the horizon is still being found, so a vehicle has to be this near in time.
SETTLING_S, SETTLING_WARNING_S = 2.0, 2.0
# Without our own speed, the other is taken to be moving on at this.
ASSUMED_OTHER_MPS = 15.0
MAX_ACCELERATION_MPS2 = 9.0
# A measured deceleration is too noisy to warn on before the gap has clearly begun to close.
MAX_TTC_S = 7.0


class Threat(NamedTuple):
    impact_s: float
    """From now, not from when the picture was taken."""
    gap_m: float
    thing: RoadObject


class CollisionWarning:
    def __init__(self, settings: AlertSettings) -> None:
        self._bumper_ahead_m = settings.bumper_ahead_m
        self._suspects = Suspects(settings.vehicle_width_m)
        self._warning_s, self._hard_braking_mps2 = LIMITS[settings.collision.sensitivity]
        self._episode = Episode(CONFIRM_S, RELEASE_S)
        self._first_t = math.inf

    @property
    def level(self) -> int:
        return self._episode.level

    def update(self, t: float, things: tuple[RoadObject, ...], own: OwnMotion, latency_s: float) -> Alert | None:
        worst, suspects = None, self._suspects.update(t, things, own)
        self._first_t = min(self._first_t, t)
        settling = t - self._first_t < SETTLING_S
        if own.speed_mps is None or own.speed_mps >= MIN_SPEED_MPS:
            for thing in suspects:
                within_s = SETTLING_WARNING_S if settling and thing.label in VEHICLES else self._warning_s
                threat = self._threat(thing, own, latency_s, within_s)
                if threat and (worst is None or threat.impact_s < worst.impact_s):
                    worst = threat
        level = 0 if worst is None else 3 if worst.impact_s <= EMERGENCY_S else 2
        if not self._episode.update(t, level) or worst is None:
            return None
        impact_s, gap_m, thing = worst
        reason = (
            f"{thing.label} {gap_m:.0f} m ahead, closing at {thing.closing_mps:.1f} m/s: {impact_s:.1f} s to impact"
        )
        return Alert("collision", self.level, reason)

    def _threat(self, thing: RoadObject, own: OwnMotion, latency_s: float, within_s: float) -> Threat | None:
        if thing.distance_m is None or thing.closing_mps is None:
            return None
        now = _approach(thing.distance_m - self._bumper_ahead_m, thing.closing_mps, thing, own).after(latency_s)
        if now.gap_m > MAX_TTC_S * (now.own.mps - now.other.mps):
            return None
        hard_mps2 = self._hard_braking_mps2 * (1 if thing.label in VEHICLES else UNPROTECTED_SHARE)
        if now.braking_needed_mps2(REACTION_S) < hard_mps2:
            return None
        impact_s = now.impact_s(within_s)
        return Threat(impact_s, max(now.gap_m, 0.0), thing) if impact_s <= within_s else None


def _approach(gap_m: float, closing_mps: float, thing: RoadObject, own: OwnMotion) -> Approach:
    if own.speed_mps is not None and not is_oncoming(closing_mps, own.speed_mps):
        # What is not coming towards us can at worst be standing.
        closing_mps = min(closing_mps, STANDING_SHARE * own.speed_mps)
    own_mps = closing_mps + ASSUMED_OTHER_MPS if own.speed_mps is None else max(own.speed_mps, closing_mps)
    own_mps2 = min(max(own.acceleration_mps2, -MAX_ACCELERATION_MPS2), 0.0)
    other_mps2 = 0.0
    if thing.closing_mps2 is not None:
        other_mps2 = max(own_mps2 - thing.closing_mps2, -MAX_ACCELERATION_MPS2)
    if own.speed_mps is not None:
        # It earns no credit for seeming to pull away. With our speed unknown, that may be our own braking.
        other_mps2 = min(other_mps2, 0.0)
    return Approach(gap_m, Mover(own_mps, own_mps2), Mover(own_mps - closing_mps, other_mps2))
