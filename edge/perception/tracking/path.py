"""Where we are going, and what stands in the way."""

import math
from dataclasses import dataclass

from edge.perception.tracking.ranging import SIZES, Viewpoint
from edge.results import Box, Lanes, Speed

OWN_HALF_WIDTH_M = 0.9
# Mirrors that pass this close are the driver's business.
BRUSH_M = 0.15
MAX_CURVATURE = 0.1
# Over about this distance a driver returns to the middle of the lane.
CENTRING_M = 40.0


@dataclass(frozen=True)
class Path:
    """Along the lane where there is one, otherwise along the turn that the car is making."""

    heading: float = 0.0
    half_curvature: float = 0.0
    lane_middle_m: float = 0.0

    @classmethod
    def ahead(cls, lanes: Lanes, speed: Speed) -> "Path":
        if line := lanes.left_ground or lanes.right_ground:
            return cls(line.c1, line.c2, -(lanes.offset_m or 0.0))
        if speed.valid and speed.mps > 1:
            return cls(half_curvature=min(max(speed.yaw_rate_rps / speed.mps, -MAX_CURVATURE), MAX_CURVATURE) / 2)
        return cls()

    def right_m(self, ahead_m: float) -> float:
        centring = self.lane_middle_m * min(ahead_m / CENTRING_M, 1.0)
        return centring + ahead_m * (self.heading + ahead_m * self.half_curvature)

    def place(self, label: str, box: Box, distance_m: float, viewpoint: Viewpoint) -> tuple[float, float]:
        """An object's middle from the path's, and the gap between its side and ours (negative in our way)."""
        camera = viewpoint.camera
        metres_a_pixel = distance_m / camera.focal_px
        path_x = camera.vanishing_xy[0] + self.right_m(distance_m) / metres_a_pixel
        left, right = (box[0] - path_x) * metres_a_pixel, (box[2] - path_x) * metres_a_pixel
        # The box of a vehicle beside us includes its flank, so its own width is the better guide.
        half_width = SIZES[label].width / 2
        middle = (left + right) / 2
        if not viewpoint.whole_sides(box)[0] and left * right > 0:
            # Only its inner edge is in the picture, and that is its far corner.
            inner = min(left, right, key=abs) * (1 + SIZES[label].length / distance_m)
            middle = inner + math.copysign(half_width, inner)
        return middle, abs(middle) - half_width - OWN_HALF_WIDTH_M + BRUSH_M
