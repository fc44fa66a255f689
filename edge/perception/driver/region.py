"""A square of the picture, cut out upright for a network."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from msgspec import Struct

from edge.results import Point

Affine = tuple[tuple[float, float, float], tuple[float, float, float]]


class Region(Struct, frozen=True):
    centre_xy: Point
    side: float
    roll_rad: float = 0.0
    """Positive clockwise."""
    flipped: bool = False

    @classmethod
    def around(cls, picture: np.ndarray) -> "Region":
        height, width = picture.shape[:2]
        return cls((width / 2, height / 2), max(width, height))

    def to_picture(self, size: int) -> Affine:
        """From the pixels of a cut of that size."""
        scale = self.side / size
        cos, sin = scale * math.cos(self.roll_rad), scale * math.sin(self.roll_rad)
        across_x, across_y = (-cos, -sin) if self.flipped else (cos, sin)
        (x, y), half = self.centre_xy, size / 2
        return (across_x, -sin, x - half * (across_x - sin)), (across_y, cos, y - half * (across_y + cos))

    def cut(self, picture: np.ndarray, size: int) -> np.ndarray:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(picture, np.array(self.to_picture(size)), (size, size), flags=flags)


def roll_of(left_xy: Sequence[float], right_xy: Sequence[float]) -> float:
    return math.atan2(right_xy[1] - left_xy[1], right_xy[0] - left_xy[0])
