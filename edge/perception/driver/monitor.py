"""The driver stage. Landmarks run on every frame; the dearer networks take turns."""

import math

import numpy as np

from edge.config.driver import DriverSettings
from edge.perception.driver.activity import EYES_OFF_ROAD, PHONE, ActivityWatch, is_doing
from edge.perception.driver.eyelids import Eyelids
from edge.perception.driver.eyes import VisibleEyes, narrowing, read_iris
from edge.perception.driver.face import Face, fit_mesh
from edge.perception.driver.face_tracker import FaceTracker
from edge.perception.driver.gaze import Gaze
from edge.perception.driver.hands import HandWatch
from edge.perception.driver.models import DriverModels
from edge.results import Driver, Speed

IRIS_EVERY_S, IRIS_URGENT_S = 0.4, 0.14
YAWN_ASPECT, YAWN_S = 0.5, 1.5
"""Speech opens the mouth as wide, but not for as long."""


class DriverMonitor:
    def __init__(self, models: DriverModels, settings: DriverSettings | None = None, rehearse: bool = False) -> None:
        """`rehearse` is for benchmarks: a frame without a face then costs what one with a face does."""
        self._models, self._settings, self._rehearse = models, settings or DriverSettings(), rehearse
        self._tracker = FaceTracker(models, self._settings)
        self._activity = ActivityWatch(models.activity)
        self._visible = VisibleEyes()
        self._iris_t, self._iris_turn = -math.inf, 0
        self._meet_driver()

    def _meet_driver(self) -> None:
        self._gaze = Gaze(self._settings.mirrored, expects_side_view=self._models.activity is not None)
        self._eyelids, self._hands = Eyelids(), HandWatch(self._models)
        self._mouth_shut_t = math.inf
        self._imagined = False

    @property
    def model_runs(self) -> dict[str, int]:
        return self._models.runs

    def update(self, t: float, picture: np.ndarray, speed: Speed | None = None) -> Driver:
        face = self._tracker.update(t, picture, may_search=not self._imagined)
        if self._tracker.changed_person or (face and self._imagined):
            self._meet_driver()
        if face is None and self._rehearse:
            self._imagined = True
            height, width = picture.shape[:2]
            middle = Face((width / 2, height / 2), height / 3, 0.0, 0.0, 0.0)
            self._watch(t, picture, fit_mesh(self._models.face_landmark, picture, middle)[0], speed)
            return Driver(face=False, activity=self._activity.probabilities)
        return self._watch(t, picture, face, speed)

    def _watch(self, t: float, picture: np.ndarray, face: Face | None, speed: Speed | None) -> Driver:
        eyelids, gaze = self._eyelids, self._gaze
        # The palm detector is the dearest network, so it shares a frame only with the landmarks if it can.
        head = face or self._tracker.last_seen(t)  # a hand at the ear can hide the face
        hands_turn = head is not None and self._hands.is_due(t, busy=self._tracker.searched_at(t))
        if head and hands_turn:
            self._hands.step(t, picture, head)
        else:
            self._activity.step_if_due(t, picture)
        self._watch_eyes(t, picture, face, may_read_iris=not hands_turn)
        gaze.update(t, face, speed, eyelids.eyes == "closed")

        if not (face and face.features and face.features.mouth.aspect > YAWN_ASPECT):
            self._mouth_shut_t = t
        activity = self._activity.probabilities
        phone = self._hands.at_ear(t) or is_doing(activity, PHONE)
        away = gaze.looking_away
        if away is None and activity:
            away = is_doing(activity, EYES_OFF_ROAD)
        return Driver(
            face=face is not None,
            box=face.box if face else None,
            yaw_deg=face.yaw_deg if face else None,
            pitch_deg=face.pitch_deg if face else None,
            gaze_yaw_deg=gaze.yaw_deg,
            gaze_pitch_deg=gaze.pitch_deg,
            looking_away=away,
            eyes=eyelids.eyes,
            eye_openness=eyelids.openness,
            blink_s=eyelids.blink_s,
            perclos=eyelids.perclos,
            yawning=t - self._mouth_shut_t >= YAWN_S,
            phone=phone,
            activity=activity,
            attentive=None if away is None else not (away or phone or eyelids.shut_beyond_a_blink(t)),
        )

    def _watch_eyes(self, t: float, picture: np.ndarray, face: Face | None, may_read_iris: bool) -> None:
        visible = self._visible.update(t, picture, face)
        if self._imagined:
            visible = [0, 1]
        if not (face and face.features and visible):
            self._eyelids.unseen(t)
            return
        eyes, reading = face.features.eyes, None
        index = visible[self._iris_turn % len(visible)]
        if may_read_iris and t - self._iris_t >= (IRIS_URGENT_S if self._eyelids.wants_iris(t) else IRIS_EVERY_S):
            reading = read_iris(self._models.iris_landmark, picture, eyes[index], index)
            self._iris_t, self._iris_turn = t, self._iris_turn + 1
        aspect = (eyes[visible[0]].aspect + eyes[visible[-1]].aspect) / 2
        allowance = narrowing(face, math.hypot(*self._gaze.head_turn(face)))
        self._eyelids.update(t, aspect, reading.aspect if reading else None, allowance)
        if reading and self._eyelids.eyes == "open":
            self._gaze.see_iris(t, face, index, reading)
