"""A square of the picture, cut out upright for a network."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from edge.results import Point


@dataclass(frozen=True)
class Region:
    centre_xy: Point
    side: float
    roll_rad: float = 0.0
    """Positive clockwise."""
    flipped: bool = False

    @classmethod
    def around(cls, picture: np.ndarray) -> "Region":
        height, width = picture.shape[:2]
        return cls((width / 2, height / 2), max(width, height))

    def _to_picture(self, size: int) -> np.ndarray:
        """2x3, from the pixels of a cut of that size."""
        scale = self.side / size
        cos, sin = scale * math.cos(self.roll_rad), scale * math.sin(self.roll_rad)
        across_x, across_y = (-cos, -sin) if self.flipped else (cos, sin)
        x, y = self.centre_xy
        half = size / 2
        return np.array(
            [[across_x, -sin, x - half * (across_x - sin)], [across_y, cos, y - half * (across_y + cos)]], np.float32
        )

    def cut(self, picture: np.ndarray, size: int) -> np.ndarray:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(picture, self._to_picture(size), (size, size), flags=flags)

    def placed(self, points_xy: np.ndarray, size: int) -> np.ndarray:
        """Points of a cut, in the picture's pixels."""
        matrix = self._to_picture(size)
        return points_xy @ matrix[:, :2].T + matrix[:, 2]


def roll_of(left_xy: Sequence[float], right_xy: Sequence[float]) -> float:
    return math.atan2(right_xy[1] - left_xy[1], right_xy[0] - left_xy[0])
