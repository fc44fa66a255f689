"""Tells the driver's face from the others by its place in the picture."""

import math

import numpy as np

from edge.config.driver import DriverSettings
from edge.perception.driver.face import Face
from edge.perception.driver.networks import Sighting
from edge.perception.driver.region import Region

FRONT_ROW_SIZE = 0.6
"""A face smaller than this share of the largest is in the back seat."""
REACH = 1.5
"""In face sizes: faces further apart are two people's."""
SURE_SCORE = 0.7
BORDER_STANDS_S = 60.0
CLOSE_UP_SHARE = 0.45
"""Of the picture's width. The detector misses a face under an eighth of what it is shown."""


class Seats:
    def __init__(self, settings: DriverSettings, passenger_share: float = 0.0) -> None:
        """A face within `passenger_share` of the passenger's edge is not the driver's, even when it is alone."""
        # The camera looks backwards, so the car's left is the picture's right.
        self._driver_on_right = (settings.seat == "left") != settings.mirrored
        self._passenger_share = self._border = passenger_share
        self._border_t = -math.inf

    def _driverwards(self, share: float) -> float:
        """From a share of the picture's width to one from the passenger's edge, and back."""
        return share if self._driver_on_right else 1 - share

    def places_to_look(self, picture: np.ndarray) -> list[Region]:
        """The whole picture, then close-ups from the driver's side to the passenger's."""
        height, width = picture.shape[:2]
        centres = [(self._driverwards(share) * width, 0.45 * height) for share in (0.77, 0.5, 0.23)]
        return [Region.around(picture), *(Region(centre, CLOSE_UP_SHARE * width) for centre in centres)]

    def driver_among(self, sightings: list[Sighting], width: int, t: float = 0.0) -> Sighting | None:
        def place(sighting: Sighting) -> float:
            return self._driverwards(sighting.centre_xy[0] / width)

        largest = max((sighting.side for sighting in sightings), default=0.0)
        front = sorted((sighting for sighting in sightings if sighting.side >= FRONT_ROW_SIZE * largest), key=place)
        sure = [place(sighting) for sighting in front if sighting.score >= SURE_SCORE]
        if sure and (sure[-1] - sure[0]) * width > REACH * largest:
            self._border, self._border_t = min((sure[0] + sure[-1]) / 2, 0.5), t
        elif t - self._border_t > BORDER_STANDS_S:
            self._border = self._passenger_share
        return front[-1] if front and place(front[-1]) >= self._border else None

    def is_beyond(self, sighting: Sighting, face: Face) -> bool:
        """Whether it is another face than that one, and further to the driver's side."""
        shift = (sighting.centre_xy[0] - face.centre_xy[0]) * (1 if self._driver_on_right else -1)
        return shift > face.side and sighting.side >= FRONT_ROW_SIZE * face.side


def is_near(sighting: Sighting, face: Face) -> bool:
    near = math.dist(sighting.centre_xy, face.centre_xy) <= REACH * face.side
    return near and sighting.side >= FRONT_ROW_SIZE * face.side
