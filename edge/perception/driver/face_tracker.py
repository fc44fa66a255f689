"""Finds the driver's face once, then follows it with the landmarks alone."""

import math
from itertools import cycle

import numpy as np

from edge.config.driver import DriverSettings
from edge.perception.driver.face import Face, fit_mesh
from edge.perception.driver.models import DriverModels
from edge.perception.driver.networks import Sighting
from edge.perception.driver.region import Region

MIN_SCORE = 0.5
MIN_SCORE_UNFITTED = 0.6
"""For a face that the landmark network does not confirm."""
FRONT_ROW_SIZE = 0.6
"""A face smaller than this share of the largest is in the back seat."""
PASSENGER_SHARE = 0.25
"""Of the picture's width: a face this near the passenger's edge is not the driver's, even when alone."""
RECHECK_S = 3.0
REMEMBER_S = 10.0
REACH = 1.5
"""In face sizes: how far from where it was lost a face is still the same one."""


class Seats:
    """Tells the driver's face from the others by its place across the picture."""

    def __init__(self, settings: DriverSettings, passenger_share: float = 0.0) -> None:
        # The camera looks backwards, so the car's left is the picture's right.
        self._driver_on_right = (settings.seat == "left") != settings.mirrored
        self._border = passenger_share

    def driver_among(self, sightings: list[Sighting], width: int) -> Sighting | None:
        def towards_driver(sighting: Sighting) -> float:
            share = sighting.centre_xy[0] / width
            return share if self._driver_on_right else 1 - share

        largest = max((sighting.side for sighting in sightings), default=0.0)
        front = sorted((s for s in sightings if s.side >= FRONT_ROW_SIZE * largest), key=towards_driver)
        if len(front) > 1 and abs(front[-1].centre_xy[0] - front[0].centre_xy[0]) > REACH * largest:
            self._border = min((towards_driver(front[0]) + towards_driver(front[-1])) / 2, 0.5)
        return front[-1] if front and towards_driver(front[-1]) >= self._border else None

    def is_beyond(self, sighting: Sighting, face: Face) -> bool:
        """Whether it is another face than that one, and further to the driver's side."""
        shift = (sighting.centre_xy[0] - face.centre_xy[0]) * (1 if self._driver_on_right else -1)
        return shift > face.side and sighting.side >= FRONT_ROW_SIZE * face.side


def face_of(models: DriverModels, picture: np.ndarray, sighting: Sighting) -> Face | None:
    rough = Face.sighted(sighting)
    face, seen = fit_mesh(models.face_landmark, picture, rough)
    return face if seen else rough if sighting.score >= MIN_SCORE_UNFITTED else None


class FaceTracker:
    def __init__(self, models: DriverModels, settings: DriverSettings) -> None:
        self._models = models
        # Activities are seen from the side, where the driver may be anywhere in the picture.
        self._seats = Seats(settings, 0.0 if models.activity else PASSENGER_SHARE)
        self._searches = cycle([models.face_detection, models.face_detection_far, *[models.face_detection] * 2])
        self._face: Face | None = None
        self._seen_t = self._searched_t = -math.inf
        self._following = False
        self.changed_person = False
        """Whether the last update left a passenger for the driver."""

    def update(self, t: float, picture: np.ndarray, may_search: bool = True) -> Face | None:
        self.changed_person = False
        face = None
        if self._following and self._face:
            fitted, seen = fit_mesh(self._models.face_landmark, picture, self._face)
            face = fitted if seen else None
        if face and t - self._searched_t >= RECHECK_S:
            face = self._recheck(t, picture, face)
        elif not face and (may_search or t - self._searched_t >= RECHECK_S):
            face = self._search(t, picture)
        self._following = bool(face and face.features)
        if face:
            self._face, self._seen_t = face, t
        return face

    def last_seen(self, t: float) -> Face | None:
        return self._face if t - self._seen_t < REMEMBER_S else None

    def searched_at(self, t: float) -> bool:
        return self._searched_t == t

    def _driver_in_whole(self, t: float, picture: np.ndarray) -> Sighting | None:
        self._searched_t = t
        sightings = next(self._searches).find(picture, Region.around(picture), MIN_SCORE)
        return self._seats.driver_among(sightings, picture.shape[1])

    def _recheck(self, t: float, picture: np.ndarray, face: Face) -> Face:
        """The face being followed may be a passenger's, taken while the driver's was turned away."""
        sighting = self._driver_in_whole(t, picture)
        if sighting and self._seats.is_beyond(sighting, face):
            other = face_of(self._models, picture, sighting)
            if other and other.features:
                self.changed_person = True
                return other
        return face

    def _search(self, t: float, picture: np.ndarray) -> Face | None:
        last = self.last_seen(t)
        if last and t - self._seen_t < 1:
            self._searched_t = t
            nearby = self._models.face_detection.find(picture, Region(last.centre_xy, 4 * last.side), MIN_SCORE)
            sighting = min(nearby, key=lambda s: math.dist(s.centre_xy, last.centre_xy), default=None)
        else:
            sighting = self._driver_in_whole(t, picture)
        if sighting and last and not (_is_near(sighting, last) or self._seats.is_beyond(sighting, last)):
            return None
        return face_of(self._models, picture, sighting) if sighting else None


def _is_near(sighting: Sighting, face: Face) -> bool:
    near = math.dist(sighting.centre_xy, face.centre_xy) <= REACH * face.side
    return near and sighting.side >= FRONT_ROW_SIZE * face.side
