"""A hand held to the ear, with or without a phone in it."""

import math

import numpy as np

from edge.perception.driver.face import Face
from edge.perception.driver.models import DriverModels
from edge.perception.driver.networks import Sighting
from edge.perception.driver.region import Region, roll_of

MIN_PALM_SCORE = 0.5
PALM_SIZES = (0.3, 0.7)
"""In face sizes. A smaller hand is someone's in the back seat."""
MIN_HAND_SCORE, MIN_HAND_SCORE_ON_FACE = 0.2, 0.93
"""Both networks are apt to take a cheek for a hand."""
FACE_RADIUS = 0.6
SEARCH_S, RECHECK_S, PATIENCE_S = 2.5, 1.0, 0.2
WRIST, MIDDLE_KNUCKLE = 0, 2


def _heading_rad(palm: Sighting) -> float:
    return roll_of(palm.keypoints_xy[WRIST], palm.keypoints_xy[MIDDLE_KNUCKLE])


def palm_by_ear(models: DriverModels, picture: np.ndarray, face: Face) -> Sighting | None:
    """One with its fingers upwards. Palms beside the face come before those on it."""
    x, y = face.centre_xy
    palms = [
        palm
        for palm in models.palm_detection.find(
            picture, Region((x, y + 0.3 * face.side), 3.5 * face.side), MIN_PALM_SCORE
        )
        if abs(palm.centre_xy[0] - x) < 1.1 * face.side
        and -0.3 < (palm.centre_xy[1] - y) / face.side < 1.1
        and PALM_SIZES[0] < palm.side / face.side < PALM_SIZES[1]
        and math.sin(_heading_rad(palm)) < -0.25
    ]
    return min(palms, key=lambda palm: _is_on_face(palm, face), default=None)


def _is_on_face(palm: Sighting, face: Face) -> bool:
    return math.dist(palm.centre_xy, face.centre_xy) < FACE_RADIUS * face.side


def is_hand(models: DriverModels, picture: np.ndarray, palm: Sighting, face: Face) -> bool:
    """The landmark network's second opinion, on a cut with the fingers upwards."""
    (x, y), heading, shift = palm.centre_xy, _heading_rad(palm), palm.side / 2
    centre = x + shift * math.cos(heading), y + shift * math.sin(heading)
    models.hand_landmark.look(picture, Region(centre, 2.6 * palm.side, heading + math.pi / 2))
    score = models.hand_landmark.model.raw("Identity_1").item()
    return score >= (MIN_HAND_SCORE_ON_FACE if _is_on_face(palm, face) else MIN_HAND_SCORE)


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
        if is_hand(self._models, picture, self._palm, face):
            self._seen_t = t
        self._palm = None
