"""The road camera's geometry: between its pixels and the flat road."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edge.results import Calibration, Point

ASSUMED_FOV_DEG = 70.0
ASSUMED_HEIGHT_M = 1.3


def focal_px(width: int, fov_deg: float) -> float:
    return width / 2 / math.tan(math.radians(fov_deg) / 2)


@dataclass(frozen=True)
class Camera:
    """A pinhole over a flat road. Ground points are (right_m, ahead_m) from the spot under the camera."""

    size_wh: tuple[int, int]
    fov_deg: float = ASSUMED_FOV_DEG
    height_m: float = ASSUMED_HEIGHT_M
    pitch_rad: float = 0.0
    """Positive when it looks down, which lifts the horizon."""
    yaw_rad: float = 0.0
    """Positive when it looks to the right of where the car goes."""
    bonnet_share: float = 0.0

    @classmethod
    def calibrated(cls, size_wh: tuple[int, int], known: Calibration) -> "Camera":
        angles = math.radians(known.pitch_deg), math.radians(known.yaw_deg)
        return cls(size_wh, known.fov_deg, known.height_m, *angles, known.bonnet_share)

    @cached_property
    def focal_px(self) -> float:
        return focal_px(self.size_wh[0], self.fov_deg)

    @cached_property
    def vanishing_xy(self) -> Point:
        """Where the car is heading."""
        width, height = self.size_wh
        return (
            width / 2 - self.focal_px * math.tan(self.yaw_rad) / math.cos(self.pitch_rad),
            height / 2 - self.focal_px * math.tan(self.pitch_rad),
        )

    @property
    def bonnet_row(self) -> float:
        return self.size_wh[1] * (1 - self.bonnet_share)

    def angles_towards(self, vanishing_xy: Point) -> tuple[float, float]:
        """The pitch and yaw that put the vanishing point there."""
        pitch = math.atan((self.size_wh[1] / 2 - vanishing_xy[1]) / self.focal_px)
        return pitch, math.atan((self.size_wh[0] / 2 - vanishing_xy[0]) * math.cos(pitch) / self.focal_px)

    @cached_property
    def projection(self) -> np.ndarray:
        """3x3: (right_m, metres below the camera, ahead_m) to homogeneous pixels."""
        (sin_p, cos_p), (sin_y, cos_y) = ((math.sin(a), math.cos(a)) for a in (self.pitch_rad, self.yaw_rad))
        turn = np.array([[cos_y, 0, -sin_y], [0, 1, 0], [sin_y, 0, cos_y]])
        tilt = np.array([[1, 0, 0], [0, cos_p, -sin_p], [0, sin_p, cos_p]])
        width, height = self.size_wh
        return np.array([[self.focal_px, 0, width / 2], [0, self.focal_px, height / 2], [0, 0, 1]]) @ tilt @ turn

    @cached_property
    def ground_to_image(self) -> np.ndarray:
        """The homography from (right_m, ahead_m, 1)."""
        return self.projection[:, [0, 2, 1]] * (1, 1, self.height_m)

    @cached_property
    def image_to_ground(self) -> np.ndarray:
        return np.linalg.inv(self.ground_to_image)

    def to_image(self, ground: np.ndarray) -> np.ndarray:
        return _transformed(self.ground_to_image, ground)

    def to_ground(self, pixels_xy: np.ndarray) -> np.ndarray:
        """Meaningful only below the horizon."""
        return _transformed(self.image_to_ground, pixels_xy)


def _transformed(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    projected = points @ homography[:, :2].T + homography[:, 2]
    return projected[..., :2] / projected[..., 2:]
