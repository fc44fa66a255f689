"""Whether the car has stood still for long enough to idle. It reads no clock."""

import math

import cv2
import numpy as np

from edge.config import ParkingConfig
from edge.results import Speed

MOVING_MPS = 0.5
LOOK_EVERY_S = 0.18
# Someone who walks past makes a look or two seem like motion; driving off does for longer.
LOOKS_TO_MOVE = 4
THUMBNAIL_WH = 16, 12
CHANGED_LEVELS = 4
CHANGED_SHARE = 0.2
FACE_COUNTS_S = 10.0


class Parking:
    """An unknown speed is not a standstill: the picture must also be at rest, and nobody at the wheel."""

    def __init__(self, settings: ParkingConfig) -> None:
        self._after_s = settings.after_minutes * 60 if settings.enabled else math.inf
        self._looked_t = self._face_t = -math.inf
        self._still_since: float | None = None
        self._moving_looks = 0
        self._thumbnail: np.ndarray | None = None
        self.parked = False

    def saw_face(self, t: float) -> None:
        self._face_t = t

    def update(self, t: float, picture: np.ndarray, speed: Speed | None) -> bool:
        if t - self._looked_t < LOOK_EVERY_S:
            return self.parked
        self._looked_t = t
        changed = self._changed(picture)
        if speed is not None and speed.valid:
            moving = abs(speed.mps) > MOVING_MPS
        else:
            moving = changed or t - self._face_t < FACE_COUNTS_S
        self._moving_looks = self._moving_looks + 1 if moving else 0
        if self._still_since is None or self._moving_looks >= LOOKS_TO_MOVE:
            self._still_since = t
        self.parked = t - self._still_since >= self._after_s
        return self.parked

    def _changed(self, picture: np.ndarray) -> bool:
        """Each cell is the mean of hundreds of pixels, so a dark sensor's noise does not count."""
        before = self._thumbnail
        self._thumbnail = cv2.resize(picture[::4, ::4, 1], THUMBNAIL_WH, interpolation=cv2.INTER_AREA)
        if before is None:
            return False
        return bool((cv2.absdiff(before, self._thumbnail) > CHANGED_LEVELS).mean() > CHANGED_SHARE)
