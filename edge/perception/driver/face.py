"""One face in one picture: where it is, where it points, and how far its eyes and mouth are open."""

import math
from collections.abc import Sequence
from operator import itemgetter

import numpy as np
from msgspec import Struct

from edge.perception.driver.networks import Network, Sighting
from edge.perception.driver.region import Region, roll_of
from edge.results import Box, Point

MESH_MARGIN = 1.5
"""The landmark network expects a cut of this many face sizes."""
# The network flattens the face, so its angles fall short. Fitted on Pointing'04; see docs/driver.md.
YAW_GAIN, PITCH_GAIN = 1.2, 1.7
EAR_TO_EAR_CM, EARS_TO_NOSE_CM = 15.0, 10.5

# Indices into MediaPipe's mesh. Left and right are the picture's.
LEFT_POINTS = [33, 133, 234, 127, 93, 132, 58, 172, 61, 70, 105, 50]
RIGHT_POINTS = [263, 362, 454, 356, 323, 361, 288, 397, 291, 300, 334, 280]
FOREHEAD, CHIN = [10, 151, 9], [152, 175, 199]
NOSE = 4
RIM = itemgetter(10, 109, 338, 152, 148, 377, 162, 127, 234, 93, 389, 356, 454, 323, 70, 300, 116, 345, NOSE)
"""The points that can be outermost."""
# Each opening: its two corners, three points of its upper edge, and the three below them.
OPENINGS = [
    [33, 133, 160, 159, 158, 144, 145, 153],
    [362, 263, 387, 386, 385, 373, 374, 380],
    [78, 308, 82, 13, 312, 87, 14, 317],
]


class Opening(Struct, frozen=True):
    """An eye or the mouth."""

    centre_xy: Point
    width: float
    """As it would be if seen from the front."""
    roll_rad: float
    aspect: float
    """Height over width."""

    @classmethod
    def outlined_by(cls, points: Sequence[Sequence[float]]) -> "Opening":
        left, right = points[:2]
        width = max(math.dist(left, right), 1e-3)
        height = sum(map(math.dist, points[2:5], points[5:])) / 3
        return cls(((left[0] + right[0]) / 2, (left[1] + right[1]) / 2), width, roll_of(left, right), height / width)


class Features(Struct, frozen=True):
    eyes: tuple[Opening, Opening]
    mouth: Opening
    nose_xy: Point


class Face(Struct, frozen=True):
    centre_xy: Point
    side: float
    roll_rad: float
    yaw_deg: float
    pitch_deg: float
    features: Features | None = None
    """None when only the detector saw it, as with a profile."""

    @property
    def box(self) -> Box:
        (x, y), half = self.centre_xy, self.side / 2
        return x - half, y - half, x + half, y + half

    @classmethod
    def sighted(cls, sighting: Sighting) -> "Face":
        """With rough angles, from where the nose lies between the ears."""
        left_eye, right_eye, nose, _, left_ear, right_ear = sighting.keypoints_xy
        aside, down = (np.subtract(nose, np.mean([left_ear, right_ear], 0)) / EARS_TO_NOSE_CM).tolist()
        ahead = (right_ear[0] - left_ear[0]) / EAR_TO_EAR_CM
        yaw, pitch = math.atan2(-aside, ahead), math.atan2(-down, math.hypot(aside, ahead))
        roll = roll_of(left_eye, right_eye)
        return cls(sighting.centre_xy, sighting.side, roll, _degrees(yaw), _degrees(pitch))


def fit_mesh(network: Network, picture: np.ndarray, near: Face) -> tuple[Face, bool]:
    """The landmarks of the face that is about where `near` was, and whether the network saw one there."""
    region = Region(near.centre_xy, near.side * MESH_MARGIN, near.roll_rad)
    network.look(picture, region)
    # Plain Python: the network has just emptied the caches, and each first call into numpy then costs more than this.
    mesh = network.model.raw("conv2d_21").ravel().data
    xs, ys, depths = mesh[0::3], mesh[1::3], mesh[2::3]
    (xx, xy, x0), (yx, yy, y0) = region.to_picture(network.size)
    scale = region.side / network.size

    def placed(x: float, y: float, depth: float = 0.0) -> tuple[float, float, float]:
        return xx * x + xy * y + x0, yx * x + yy * y + y0, scale * depth

    def direction(starts: list[int], ends: list[int]) -> tuple[float, float, float]:
        x, y, depth = (sum(itemgetter(*ends)(axis)) - sum(itemgetter(*starts)(axis)) for axis in (xs, ys, depths))
        return xx * x + xy * y, yx * x + yy * y, scale * depth

    left_eye, right_eye, mouth = (
        Opening.outlined_by([placed(xs[i], ys[i], depths[i]) for i in outline]) for outline in OPENINGS
    )
    rim_xs, rim_ys = RIM(xs), RIM(ys)
    left, right, top, bottom = min(rim_xs), max(rim_xs), min(rim_ys), max(rim_ys)
    face = Face(
        placed((left + right) / 2, (top + bottom) / 2)[:2],
        max(right - left, bottom - top) * scale,
        roll_of(left_eye.centre_xy, right_eye.centre_xy),
        *_angles(direction(LEFT_POINTS, RIGHT_POINTS), direction(FOREHEAD, CHIN)),
        Features((left_eye, right_eye), mouth, placed(xs[NOSE], ys[NOSE])[:2]),
    )
    return face, network.model.raw("conv2d_31").item() > 0


def _angles(across: Sequence[float], down: Sequence[float]) -> tuple[float, float]:
    """Yaw and pitch of the normal to the face's own across and down."""
    (across_x, across_y, across_z), (down_x, down_y, down_z) = across, down
    left = across_y * down_z - across_z * down_y
    up = across_z * down_x - across_x * down_z
    ahead = across_x * down_y - across_y * down_x
    return _degrees(YAW_GAIN * math.atan2(left, ahead)), _degrees(PITCH_GAIN * math.atan2(up, math.hypot(left, ahead)))


def _degrees(angle_rad: float) -> float:
    return min(max(math.degrees(angle_rad), -90.0), 90.0)
