"""The driver in one picture, with nothing learned about the person and no budget to keep."""

import math
from statistics import fmean

import numpy as np

from edge.config.driver import DriverSettings
from edge.perception.driver.activity import PHONE, is_doing
from edge.perception.driver.eyes import CLOSED_ASPECT, narrowing, read_iris, visible_eyes
from edge.perception.driver.face import Face, fit_mesh
from edge.perception.driver.face_tracker import MIN_SCORE, face_of
from edge.perception.driver.hands import is_hand, palm_by_ear
from edge.perception.driver.models import DriverModels
from edge.perception.driver.region import Region
from edge.perception.driver.seats import Seats
from edge.results import Driver

FAINT_SCORE = 0.3


def driver_in_still(models: DriverModels, picture: np.ndarray, settings: DriverSettings | None = None) -> Driver:
    activity = models.activity.probabilities(picture) if models.activity else None
    face = face_in_still(models, picture, settings or DriverSettings())
    head = face or _hidden_face(models, picture)
    palm = palm_by_ear(models, picture, head) if head else None
    phone = is_doing(activity, PHONE) or bool(head and palm and is_hand(models, picture, palm, head))
    if face is None:
        return Driver(face=False, phone=phone, activity=activity)
    aspect = eye_aspect(models, picture, face)
    return Driver(
        face=True,
        box=face.box,
        yaw_deg=face.yaw_deg,
        pitch_deg=face.pitch_deg,
        eyes="unknown" if aspect is None else "closed" if aspect < CLOSED_ASPECT else "open",
        phone=phone,
        activity=activity,
    )


def face_in_still(models: DriverModels, picture: np.ndarray, settings: DriverSettings) -> Face | None:
    seats = Seats(settings)
    for place in seats.places_to_look(picture):
        sighting = seats.driver_among(models.face_detection.find(picture, place, MIN_SCORE), picture.shape[1])
        face = face_of(models, picture, sighting) if sighting else None
        if face:
            # A second fit, from the landmarks' own cut, measures as a followed face does.
            refitted, seen = fit_mesh(models.face_landmark, picture, face)
            return refitted if seen else face
    return None


def _hidden_face(models: DriverModels, picture: np.ndarray) -> Face | None:
    """Too faint to report, as when a hand covers it, but good enough to look for that hand."""
    sightings = models.face_detection.find(picture, Region.around(picture), FAINT_SCORE)
    return Face.sighted(sightings[0]) if sightings else None


def eye_aspect(models: DriverModels, picture: np.ndarray, face: Face) -> float | None:
    """Height over width, by both networks, of the eyes that can be seen, allowing for pose and laughter."""
    visible = visible_eyes(picture, face)
    if not (visible and face.features):
        return None
    eyes = face.features.eyes
    aspect = fmean((eyes[i].aspect + read_iris(models.iris_landmark, picture, eyes[i], i).aspect) / 2 for i in visible)
    return aspect / narrowing(face, math.hypot(face.yaw_deg, min(face.pitch_deg, 0)))
