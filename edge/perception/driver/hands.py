"""A hand held to the ear, with or without a phone in it."""

import math

import numpy as np

from edge.perception.driver.face import Face
from edge.perception.driver.models import DriverModels
from edge.perception.driver.networks import Sighting
from edge.perception.driver.region import Region, roll_of

MIN_PALM_SCORE = 0.3
SURE_PALM_SCORE = 0.8
MIN_HAND_SCORE = 0.5
LARGEST_PALM = 0.9
"""In face sizes. The palm detector often fires on the face itself."""
SEARCH_S, RECHECK_S, PATIENCE_S = 2.0, 1.0, 0.2
WRIST, MIDDLE_KNUCKLE = 0, 2


def palm_by_ear(models: DriverModels, picture: np.ndarray, face: Face) -> Sighting | None:
    x, y = face.centre_xy
    for palm in models.palm_detection.find(picture, Region((x, y + 0.3 * face.side), 3.5 * face.side), MIN_PALM_SCORE):
        aside, below = (palm.centre_xy[0] - x) / face.side, (palm.centre_xy[1] - y) / face.side
        if abs(aside) < 1.1 and -0.3 < below < 1.0 and palm.side < LARGEST_PALM * face.side:
            return palm
    return None


def is_hand(models: DriverModels, picture: np.ndarray, palm: Sighting) -> bool:
    """The landmark network's second opinion, on a cut with the fingers upwards."""
    heading = roll_of(palm.keypoints_xy[WRIST], palm.keypoints_xy[MIDDLE_KNUCKLE])
    (x, y), shift = palm.centre_xy, palm.side / 2
    centre = x + shift * math.cos(heading), y + shift * math.sin(heading)
    models.hand_landmark.look(picture, Region(centre, 2.6 * palm.side, heading + math.pi / 2))
    return models.hand_landmark.model.raw("Identity_1").item() >= MIN_HAND_SCORE or palm.score >= SURE_PALM_SCORE


class HandWatch:
    """Spreads the two networks over two frames, and lets one miss pass."""

    def __init__(self, models: DriverModels) -> None:
        self._models = models
        self._palm: Sighting | None = None
        self._searched_t, self._seen_t = -SEARCH_S, -math.inf

    def at_ear(self, t: float) -> bool:
        return t - self._seen_t < 2.5 * RECHECK_S

    def is_due(self, t: float, busy: bool) -> bool:
        """On a `busy` frame, only when it has waited in vain for a quiet one."""
        late_s = t - self._searched_t - (RECHECK_S if self.at_ear(t) else SEARCH_S)
        return self._palm is not None or late_s >= (PATIENCE_S if busy else 0)

    def step(self, t: float, picture: np.ndarray, face: Face) -> None:
        if self._palm is None:
            self._palm, self._searched_t = palm_by_ear(self._models, picture, face), t
            return
        if is_hand(self._models, picture, self._palm):
            self._seen_t = t
        self._palm = None
