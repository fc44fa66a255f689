"""What one picture says about the eyes: whether they can be seen, how open they are, and where they point."""

import math

import cv2
import numpy as np
from msgspec import Struct

from edge.perception.driver.face import YAW_GAIN, Face, Opening
from edge.perception.driver.networks import Network
from edge.perception.driver.region import Region

CLOSED_ASPECT = 0.257
"""Of both networks' mean, for a person whose own open eyes are not known. Fitted on ZJU; see docs/driver.md."""
BOTH_EYES_DEG, ONE_EYE_DEG = 35.0, 55.0
MIN_WIDTH_PX = 8.0
MIN_SKIN_LEVEL = 25.0
MIN_SHARE_OF_SKIN = 0.5
"""Sunglasses are darker than this, on the eye and just below it; a deep-set eye only on the eye."""
MIN_CONTRAST = 0.05
GLARE_LEVEL, MAX_GLARE_SHARE = 240, 0.3
LOOK_AGAIN_S = 0.25

USUAL_POSE_DEG, NARROWING_PER_DEG = 10.0, 0.005
LAUGH_WIDTH, LAUGH_ASPECT, LAUGH_NARROWING = 0.78, 0.1, 0.75
"""A laughing mouth is at least this wide, in distances between the eyes, and this far open."""

IRIS_CUT_WIDTHS = 2.3
IRIS_CUT_LIFT = 0.25
"""In eye widths. With the brow in view, the network tells a shut lid better."""
EYEBALL_RADIUS = 0.42
"""In eye widths."""


class IrisReading(Struct, frozen=True):
    aspect: float
    yaw_deg: float
    """Of the eye in the head, signed as the head's angles are."""
    pitch_deg: float


def narrowing(face: Face, off_neutral_deg: float) -> float:
    """The share of their usual aspect that open eyes may shrink to when the head turns or the person laughs."""
    share = 1 - NARROWING_PER_DEG * max(off_neutral_deg - USUAL_POSE_DEG, 0)
    if face.features and face.features.mouth.aspect > LAUGH_ASPECT:
        left, right = face.features.eyes
        eyes_apart = math.dist(left.centre_xy, right.centre_xy) / math.cos(math.radians(face.yaw_deg / YAW_GAIN))
        if face.features.mouth.width > LAUGH_WIDTH * eyes_apart:
            share *= LAUGH_NARROWING
    return share


def visible_eyes(picture: np.ndarray, face: Face) -> list[int]:
    """Indices of the eyes that the nose, sunglasses, glare and darkness all leave to be judged."""
    if not face.features or abs(face.yaw_deg) > ONE_EYE_DEG:
        return []
    eyes = face.features.eyes
    nose = _grey(picture, Region(face.features.nose_xy, eyes[0].width + eyes[1].width, face.roll_rad), 5)
    skin = sorted(nose.ravel().tolist())[nose.size // 2]
    facing = [0, 1] if abs(face.yaw_deg) <= BOTH_EYES_DEG else [int(face.yaw_deg > 0)]
    return [index for index in facing if skin >= MIN_SKIN_LEVEL and _is_clear(picture, eyes[index], skin)]


class VisibleEyes:
    """`visible_eyes` for video. It looks again when the lids or the head move, and otherwise now and then."""

    def __init__(self) -> None:
        self._visible: list[int] = []
        self._t, self._yaw_deg, self._aspect = -math.inf, 0.0, 0.0

    def update(self, t: float, picture: np.ndarray, face: Face | None) -> list[int]:
        if not (face and face.features):
            self._t = -math.inf
            return []
        aspect = face.features.eyes[0].aspect + face.features.eyes[1].aspect
        if t - self._t >= LOOK_AGAIN_S or abs(face.yaw_deg - self._yaw_deg) > 5 or aspect < 0.93 * self._aspect:
            self._visible, self._t, self._yaw_deg, self._aspect = visible_eyes(picture, face), t, face.yaw_deg, aspect
        return self._visible


def _grey(picture: np.ndarray, region: Region, size: int) -> np.ndarray:
    return cv2.cvtColor(region.cut(picture, size), cv2.COLOR_BGR2GRAY)


def _is_clear(picture: np.ndarray, eye: Opening, skin: float) -> bool:
    patch = _grey(picture, Region(eye.centre_xy, eye.width, eye.roll_rad), 12)
    on_eye, below_eye = patch[3:9], patch[9:]
    level, spread = cv2.meanStdDev(on_eye)
    return (
        eye.width >= MIN_WIDTH_PX
        and max(level.item(), cv2.mean(below_eye)[0]) >= MIN_SHARE_OF_SKIN * skin
        and spread.item() >= MIN_CONTRAST * skin
        and int(np.count_nonzero(on_eye > GLARE_LEVEL)) <= MAX_GLARE_SHARE * on_eye.size
    )


def read_iris(network: Network, picture: np.ndarray, eye: Opening, index: int) -> IrisReading:
    (x, y), lift = eye.centre_xy, IRIS_CUT_LIFT * eye.width
    centre = x + lift * math.sin(eye.roll_rad), y - lift * math.cos(eye.roll_rad)
    flipped = index == 1  # the network knows one eye only
    network.look(picture, Region(centre, IRIS_CUT_WIDTHS * eye.width, eye.roll_rad, flipped))
    outline = network.points("output_eyes_contours_and_brows")[:16, :2].tolist()
    iris_x, iris_y, _ = network.points("output_iris")[0].tolist()
    outer, inner = outline[0], outline[8]
    width = max(math.dist(outer, inner), 1e-3)
    height = sum(lower[1] - upper[1] for lower, upper in zip(outline[3:6], outline[11:14], strict=True)) / 3
    left, up = (outer[0] + inner[0]) / 2 - iris_x, (outer[1] + inner[1]) / 2 - iris_y
    return IrisReading(height / width, _turn_deg(-left if flipped else left, width), _turn_deg(up, width))


def _turn_deg(offset: float, eye_width: float) -> float:
    return math.degrees(math.asin(min(max(offset / (EYEBALL_RADIUS * eye_width), -1.0), 1.0)))
