"""The camera's height, from things whose size is known: lanes and cars. Neither needs the lens."""

import math
from collections import deque
from statistics import median

from edge.labels import OBJECT_LABELS
from edge.perception.camera import ASSUMED_HEIGHT_M, Camera
from edge.perception.road.scene import LaneSighting, RoadScene

LANE_WIDTH_M = 3.6
# Anything wider is a ramp, a merge, or two lanes whose middle line was missed.
WIDEST_LANE_M = 4.9
CAR_WIDTH_M, CAR_HEIGHT_M = 1.85, 1.55
PLAUSIBLE_M = (0.7, 3.2)
CAR = OBJECT_LABELS.index("car")
# All spreads are shares of the height.
ASSUMED_SPREAD, REMEMBERED_SPREAD = 0.2, 0.06
ONE_ROAD_SPREAD = 0.14
LEAST_DROP = 0.03


class _Clue:
    """The median of many guesses. However many there are, the lanes of a region or its cars may be unusual."""

    def __init__(self, least_spread: float, single_spread: float) -> None:
        self._least_spread, self._single_spread = least_spread, single_spread
        self._logs: deque[float] = deque(maxlen=400)
        self.log_m = self.weight = 0.0

    def __len__(self) -> int:
        return len(self._logs)

    def add(self, height_m: float) -> None:
        if PLAUSIBLE_M[0] < height_m < PLAUSIBLE_M[1]:
            self._logs.append(math.log(height_m))
            self.log_m = median(self._logs)
            self.weight = 1 / (self._least_spread**2 + self._single_spread**2 / len(self._logs))


class Height:
    def __init__(self, remembered_m: float | None) -> None:
        self.metres = remembered_m or ASSUMED_HEIGHT_M
        self.spread = REMEMBERED_SPREAD if remembered_m else ASSUMED_SPREAD
        self._prior = math.log(self.metres), self.spread**-2
        self._lanes, self._cars = _Clue(0.06, 0.25), _Clue(0.08, 0.25)

    @property
    def estimated(self) -> bool:
        return self.spread < 0.8 * ASSUMED_SPREAD

    def observe(self, scene: RoadScene, sighting: LaneSighting | None, camera: Camera) -> None:
        if sighting and sighting.vanishing_measured and min(sighting.left_confidence, sighting.right_confidence) > 0.3:
            width = (sighting.right_lean or 0) - (sighting.left_lean or 0)
            if 0 < width * self.metres < WIDEST_LANE_M:
                self._lanes.add(LANE_WIDTH_M * math.cos(camera.pitch_rad) / width)
        if guesses := _guesses_from_cars(scene, camera):
            self._cars.add(median(guesses))
        opinions = [self._prior, *((clue.log_m, clue.weight) for clue in (self._lanes, self._cars))]
        total = sum(weight for _, weight in opinions)
        self.metres = math.exp(sum(log_m * weight for log_m, weight in opinions) / total)
        # The first clues come from one road and a few cars, however well they agree.
        unusual = ONE_ROAD_SPREAD / math.sqrt(1 + (len(self._lanes) + len(self._cars)) / 50)
        self.spread = min(self._prior[1] ** -0.5, max(math.hypot(total**-0.5, unusual), REMEMBERED_SPREAD))


def _guesses_from_cars(scene: RoadScene, camera: Camera) -> list[float]:
    """From a car's wheels up to the horizon is one camera height."""
    found, (heading_x, horizon) = scene.detections, camera.vanishing_xy
    seen_left, seen_top, seen_right, seen_bottom = scene.seen_xyxy
    guesses = []
    for left, top, right, bottom in found.boxes_xyxy[(found.label_ids == CAR) & (found.scores > 0.45)].tolist():
        whole = min(left - seen_left, top - seen_top, seen_right - right, min(seen_bottom, camera.bonnet_row) - bottom)
        drop = bottom - horizon
        if whole > 3 and drop > LEAST_DROP * camera.focal_px and top < bottom and left < right:
            from_behind = abs((left + right) / 2 - heading_x) < right - left
            guesses.append(drop * (CAR_WIDTH_M / (right - left) if from_behind else CAR_HEIGHT_M / (bottom - top)))
    return guesses
