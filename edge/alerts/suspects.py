"""Who is in our way, and whether their recent past bears out what the tracker says of them now."""

import math
from collections import deque

from msgspec.structs import replace

from edge.alerts.own_motion import OwnMotion
from edge.labels import VEHICLES
from edge.results import RoadObject

# The network is less sure of people than of vehicles.
VEHICLE_SCORE, PERSON_SCORE = 0.5, 0.42
NEAR_PATH_M = 6.0
# How far beyond our side its middle may be. A parked car that we skim is not in the way.
VEHICLE_REACH_M, PERSON_REACH_M = 0.5, 0.4
# Far off, sideways positions are noisy: clearing us by less than this does not end a stay.
STAYING_M = 0.6
# Sideways motion is trusted this far ahead.
SIDEWAYS_S = 2.0
# How long it must have been in the way. Oncoming traffic on a bend, and anything in a tight turn, only sweeps through.
VEHICLE_STAY_S, PERSON_STAY_S, SWEEPING_STAY_S = 0.45, 0.3, 1.2
TIGHT_TURN_RADIUS_M = 60.0
# Closing faster than a standing thing could, it is coming towards us, or its track is too young to tell.
STANDING_SHARE, STANDING_MARGIN_MPS = 1.1, 2.0
ONCOMING_SHARE, ONCOMING_MARGIN_MPS, ONCOMING_TTC_S = 1.4, 3.0, 2.0
GROWTH_WINDOW_S = 0.8
# Of the growth that its time to collision implies. Boxes are noisy, so this only catches the plainly wrong.
MIN_GROWTH_SHARE = 0.5
MAX_HIDDEN_SHARE = 0.4
# A vehicle's braking counts as far as it has lasted about this long.
BRAKING_S = 0.5


class _Stay:
    def __init__(self, t: float) -> None:
        self.since_t = t
        self._lasting_mps2 = 0.0
        self._sizes: deque[tuple[float, float]] = deque()

    def add(self, t: float, thing: RoadObject) -> None:
        if self._sizes:
            share = 1 - math.exp((self._sizes[-1][0] - t) / BRAKING_S)
            self._lasting_mps2 += share * ((thing.closing_mps2 or 0.0) - self._lasting_mps2)
        x0, y0, x1, y1 = thing.box
        # A stride changes a person's width.
        self._sizes.append((t, math.sqrt((x1 - x0) * (y1 - y0)) if thing.label in VEHICLES else y1 - y0))
        while t - self._sizes[0][0] > GROWTH_WINDOW_S:
            self._sizes.popleft()

    def steadied(self, thing: RoadObject) -> RoadObject:
        """Moving limbs spoil the measured acceleration of people and cyclists altogether."""
        if thing.closing_mps2 is None or thing.label not in VEHICLES:
            return replace(thing, closing_mps2=None)
        return replace(thing, closing_mps2=min(thing.closing_mps2, self._lasting_mps2))

    def has_grown(self, ttc_s: float) -> bool:
        (first_t, first_size), (t, size) = self._sizes[0], self._sizes[-1]
        return size >= first_size * (1 + (t - first_t) / max(ttc_s, 1.0)) ** MIN_GROWTH_SHARE


class Suspects:
    def __init__(self, own_width_m: float) -> None:
        self._half_width_m = own_width_m / 2
        self._stays: dict[int, _Stay] = {}

    def update(self, t: float, things: tuple[RoadObject, ...], own: OwnMotion) -> list[RoadObject]:
        """Those that are in plain view, have stayed in our way, and have visibly been growing."""
        stays, suspects = {}, []
        for thing in things:
            if not thing.in_path and thing.label in VEHICLES:
                continue
            clearance_m = self._clearance_m(thing)
            if clearance_m > (STAYING_M if thing.id in self._stays else 0.0):
                continue
            stay = stays[thing.id] = self._stays.get(thing.id) or _Stay(t)
            stay.add(t, thing)
            sure = thing.score >= (VEHICLE_SCORE if thing.label in VEHICLES else PERSON_SCORE)
            if thing.ttc_s is None or not sure or t - stay.since_t < _stay_needed_s(thing, own) - 1e-3:
                continue
            if clearance_m <= 0 and stay.has_grown(thing.ttc_s) and not _hidden(thing, things):
                suspects.append(stay.steadied(thing))
        self._stays = stays
        return suspects

    def _clearance_m(self, thing: RoadObject) -> float:
        """Negative in our way. A vehicle must be there already; a person or cyclist may still be crossing into it."""
        now_m, mps, ttc_s = thing.lateral_m, thing.lateral_mps or 0.0, thing.ttc_s or math.inf
        if now_m is None or abs(now_m) > NEAR_PATH_M:
            return math.inf
        later_m = now_m + mps * min(ttc_s, SIDEWAYS_S)
        if thing.label in VEHICLES:
            return max(abs(now_m), abs(later_m)) - self._half_width_m - VEHICLE_REACH_M
        return abs(later_m) - self._half_width_m - PERSON_REACH_M


def is_oncoming(closing_mps: float, own_mps: float) -> bool:
    return closing_mps > ONCOMING_SHARE * own_mps + ONCOMING_MARGIN_MPS


def _stay_needed_s(thing: RoadObject, own: OwnMotion) -> float:
    own_mps = math.inf if own.speed_mps is None else own.speed_mps
    closing_mps = thing.closing_mps or 0.0
    if is_oncoming(closing_mps, own_mps) and (thing.ttc_s or math.inf) > ONCOMING_TTC_S:
        return math.inf
    if (
        closing_mps > STANDING_SHARE * own_mps + STANDING_MARGIN_MPS
        or abs(own.yaw_rate_rps) * TIGHT_TURN_RADIUS_M > own_mps
    ):
        return SWEEPING_STAY_S
    return VEHICLE_STAY_S if thing.label in VEHICLES else PERSON_STAY_S


def _hidden(thing: RoadObject, things: tuple[RoadObject, ...]) -> bool:
    """A vehicle behind another seems to grow as more of it comes into view. A bike's rider speaks for both."""
    if thing.label not in VEHICLES and thing.label != "bike":
        return False
    x0, y0, x1, y1 = thing.box
    for other in things:
        nearer = (other.distance_m or math.inf) < (thing.distance_m or 0.0)
        covers = other.label in ("person", "rider") if thing.label == "bike" else nearer and other.label in VEHICLES
        if covers and other.score > thing.score:
            width, height = min(x1, other.box[2]) - max(x0, other.box[0]), min(y1, other.box[3]) - max(y0, other.box[1])
            if max(width, 0.0) * max(height, 0.0) > MAX_HIDDEN_SHARE * (x1 - x0) * (y1 - y0):
                return True
    return False
