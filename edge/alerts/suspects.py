"""Who is in our way, and whether their recent past bears out what the tracker says of them now."""

import math
from collections import deque

from edge.labels import VEHICLES
from edge.results import RoadObject

MIN_SCORE = 0.45
NEAR_PATH_M = 6.0
VEHICLE_HALF_WIDTH_M, PERSON_HALF_WIDTH_M = 0.9, 0.4
# Sideways motion is trusted this far ahead.
VEHICLE_SIDEWAYS_S, PERSON_SIDEWAYS_S = 1.2, 2.0
IN_THE_WAY_S = 0.3
GROWTH_WINDOW_S, SHORTEST_WINDOW_S = 0.8, 0.3
# Of the growth that its time to collision implies. Boxes are noisy, so this only catches the plainly wrong.
MIN_GROWTH_SHARE = 0.35


class _History:
    def __init__(self) -> None:
        self.sizes: deque[tuple[float, float]] = deque()
        self.in_the_way_since = math.inf


class Suspects:
    def __init__(self, own_width_m: float) -> None:
        self._half_width_m = own_width_m / 2
        self._histories: dict[int, _History] = {}

    def update(self, t: float, things: tuple[RoadObject, ...]) -> list[RoadObject]:
        """Those that are surely there, have stayed in our way, and have visibly been growing."""
        histories, suspects = {}, []
        for thing in things:
            if thing.lateral_m is None or abs(thing.lateral_m) > NEAR_PATH_M:
                continue
            history = histories[thing.id] = self._histories.get(thing.id) or _History()
            x0, y0, x1, y1 = thing.box
            # A stride changes a person's width.
            history.sizes.append((t, math.sqrt((x1 - x0) * (y1 - y0)) if thing.label in VEHICLES else y1 - y0))
            while t - history.sizes[0][0] > GROWTH_WINDOW_S:
                history.sizes.popleft()
            in_the_way = self._in_the_way(thing, thing.lateral_m)
            history.in_the_way_since = min(history.in_the_way_since, t) if in_the_way else math.inf
            settled = t - history.in_the_way_since >= IN_THE_WAY_S - 1e-3
            if settled and thing.score >= MIN_SCORE and _has_grown(history.sizes, thing.ttc_s):
                suspects.append(thing)
        self._histories = histories
        return suspects

    def _in_the_way(self, thing: RoadObject, lateral_m: float) -> bool:
        """A vehicle must be in our path and staying there. A person or cyclist may still be crossing into it."""
        vehicle = thing.label in VEHICLES
        if vehicle and not thing.in_path:
            return False
        ahead_s = min(thing.ttc_s or math.inf, VEHICLE_SIDEWAYS_S if vehicle else PERSON_SIDEWAYS_S)
        reach_m = self._half_width_m + (VEHICLE_HALF_WIDTH_M if vehicle else PERSON_HALF_WIDTH_M)
        return abs(lateral_m + (thing.lateral_mps or 0.0) * ahead_s) < reach_m


def _has_grown(sizes: deque[tuple[float, float]], ttc_s: float | None) -> bool:
    (first_t, first_size), (t, size) = sizes[0], sizes[-1]
    if ttc_s is None or t - first_t < SHORTEST_WINDOW_S - 1e-3:
        return False
    return size >= first_size * (1 + (t - first_t) / max(ttc_s, 1.0)) ** MIN_GROWTH_SHARE
