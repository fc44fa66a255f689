"""Finds the driver's face once, then follows it with the landmarks alone."""

import math
from itertools import cycle

import numpy as np

from edge.config.driver import DriverSettings
from edge.perception.driver.face import Face, fit_mesh
from edge.perception.driver.models import DriverModels
from edge.perception.driver.networks import Sighting
from edge.perception.driver.region import Region
from edge.perception.driver.seats import Seats, is_near

MIN_SCORE = 0.5
MIN_SCORE_UNFITTED = 0.6
"""For a face that the landmark network does not confirm."""
PASSENGER_SHARE = 0.25
RECHECK_S = 3.0
REMEMBER_S = 10.0


def face_of(models: DriverModels, picture: np.ndarray, sighting: Sighting) -> Face | None:
    rough = Face.sighted(sighting)
    face, seen = fit_mesh(models.face_landmark, picture, rough)
    return face if seen else rough if sighting.score >= MIN_SCORE_UNFITTED else None


class FaceTracker:
    def __init__(self, models: DriverModels, settings: DriverSettings) -> None:
        self._models = models
        # Activities are seen from the side, where the driver may be anywhere in the picture.
        self._seats = Seats(settings, 0.0 if models.activity else PASSENGER_SHARE)
        self._places = cycle([0, 1, 0, 2])  # never the passenger's close-up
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

    def _look_for_driver(self, t: float, picture: np.ndarray, *known: Sighting) -> Sighting | None:
        self._searched_t = t
        place = self._seats.places_to_look(picture)[next(self._places)]
        sightings = self._models.face_detection.find(picture, place, MIN_SCORE)
        return self._seats.driver_among([*sightings, *known], picture.shape[1], t)

    def _recheck(self, t: float, picture: np.ndarray, face: Face) -> Face:
        """The face being followed may be a passenger's, taken while the driver's was turned away."""
        sighting = self._look_for_driver(t, picture, Sighting(1.0, face.centre_xy, face.side, []))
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
            sighting = self._look_for_driver(t, picture)
        if sighting and last and not (is_near(sighting, last) or self._seats.is_beyond(sighting, last)):
            return None
        return face_of(self._models, picture, sighting) if sighting else None
