"""Where the driver looks, from the pose in which this driver watches the road."""

import math
from collections import deque
from statistics import median

import numpy as np

from edge.perception.driver.eyes import IrisReading
from edge.perception.driver.face import Face
from edge.results import Speed

ROAD_YAW_DEG, ROAD_DOWN_DEG, ROAD_UP_DEG = 32.0, 22.0, 35.0
HYSTERESIS = 0.15
BEND_LOOK_S = 2.0
"""A driver looks to where the car will point this much later."""
FRONT_VIEW_DEG = 45.0
"""The furthest that a camera may be from straight ahead of the driver."""
SIDE_VIEW_AFTER_S = 30.0
LOST_AWAY_S = 20.0
LEAVING_SHARE = 0.7
"""A face lost this far towards the edge of the road's cone was turning away."""
LEARNING_MPS = 3.0
MEMORY_S = 300.0
IRIS_STANDS_S = 0.9

_ANGLES = np.arange(-90.0, 91.0, 3.0)


class NeutralPose:
    """The pose that the head holds most of the time."""

    def __init__(self) -> None:
        self._dwell = np.zeros((len(_ANGLES), len(_ANGLES)))
        self._last_t = -math.inf
        self.yaw_deg = self.pitch_deg = self.learned_s = 0.0

    def learn(self, t: float, face: Face) -> None:
        if t - self._last_t < 0.25:
            return
        step_s, self._last_t = min(t - self._last_t, 0.5), t
        # Cameras are mounted about ahead of the driver, so an early long glance aside must not win.
        weight = step_s * max(math.exp(-((math.hypot(face.yaw_deg, face.pitch_deg) / 35) ** 2)), 0.15)
        yaws, pitches = np.exp(-(((_ANGLES - [[face.yaw_deg], [face.pitch_deg]]) / 10) ** 2))
        self._dwell *= 1 - step_s / MEMORY_S
        self._dwell += np.outer(weight * yaws, pitches)
        row, column = divmod(int(self._dwell.argmax()), len(_ANGLES))
        self.yaw_deg, self.pitch_deg = _ANGLES.item(row), _ANGLES.item(column)
        self.learned_s += step_s


class Gaze:
    def __init__(self, mirrored: bool = False, expects_side_view: bool = False) -> None:
        self._right_sign = -1 if mirrored else 1  # of yaw, towards the car's right
        self._side_view_after_s = 0.0 if expects_side_view else SIDE_VIEW_AFTER_S
        self._neutral = NeutralPose()
        self._usual_irises: tuple[deque[IrisReading], ...] = (deque(maxlen=60), deque(maxlen=60))
        self._iris_turns: deque[tuple[float, float, float]] = deque(maxlen=2)
        self._seen_t, self._reach = -math.inf, 0.0
        self.yaw_deg: float | None = None
        self.pitch_deg: float | None = None
        self.looking_away: bool | None = None

    def head_turn(self, face: Face) -> tuple[float, float]:
        """Yaw and pitch from the neutral pose."""
        yaw, pitch = (
            min(max(angle, -FRONT_VIEW_DEG), FRONT_VIEW_DEG)
            for angle in (self._neutral.yaw_deg, self._neutral.pitch_deg)
        )
        return face.yaw_deg - yaw, face.pitch_deg - pitch

    def see_iris(self, t: float, face: Face, index: int, reading: IrisReading) -> None:
        """For an open eye only."""
        usual = self._usual_irises[index]
        if len(usual) >= 3:
            yaw, pitch = median(r.yaw_deg for r in usual), median(r.pitch_deg for r in usual)
            self._iris_turns.append((t, reading.yaw_deg - yaw, reading.pitch_deg - pitch))
        if not self.looking_away and math.hypot(*self.head_turn(face)) < 15:
            usual.append(reading)

    def update(self, t: float, face: Face | None, speed: Speed | None, eyes_closed: bool = False) -> None:
        speed = speed if speed and speed.valid else None
        driving = not speed or speed.mps >= LEARNING_MPS
        if face is None:
            self.yaw_deg = self.pitch_deg = None
            turned_away = self._reach > LEAVING_SHARE and t - self._seen_t < LOST_AWAY_S
            self.looking_away = True if turned_away and not self._is_side_view else None
            return
        if driving and not eyes_closed:
            self._neutral.learn(t, face)
        yaw, pitch = self.head_turn(face)
        turns = [turn for turn in self._iris_turns if t - turn[0] < IRIS_STANDS_S]
        for _, iris_yaw, iris_pitch in turns:
            yaw, pitch = yaw + iris_yaw / len(turns), pitch + iris_pitch / len(turns)
        self.yaw_deg, self.pitch_deg, self._seen_t = yaw, pitch, t

        bend_deg = self._right_sign * math.degrees(speed.yaw_rate_rps) * BEND_LOOK_S if speed else 0.0
        aside = abs(yaw) / (ROAD_YAW_DEG + (abs(bend_deg) if bend_deg * yaw > 0 else 0))
        # The detector's keypoints say too little about pitch to accuse anyone.
        self._reach = max(aside, -pitch / ROAD_DOWN_DEG, pitch / ROAD_UP_DEG) if face.features else aside
        away = self._reach > (1 - HYSTERESIS if self.looking_away else 1)
        self.looking_away = None if self._is_side_view else away

    @property
    def _is_side_view(self) -> bool:
        return abs(self._neutral.yaw_deg) > FRONT_VIEW_DEG and self._neutral.learned_s > self._side_view_after_s
