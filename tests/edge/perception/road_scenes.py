"""What a perfect road network would say about a known road."""

import cv2
import numpy as np

from edge.labels import OBJECT_LABELS
from edge.perception.camera import Camera
from edge.perception.road.scene import Detections, RoadScene, SurfaceMaps
from edge.results import Speed

CAMERA = Camera((640, 360), fov_deg=62, height_m=1.3, pitch_rad=0.03)
CRUISING = Speed(20.0, 0.5, valid=True)


def box_at(right_m, ahead_m, width_m=1.85, height_m=1.58, camera=CAMERA):
    corners = [
        (right_m - width_m / 2, camera.height_m - height_m, ahead_m),
        (right_m + width_m / 2, camera.height_m, ahead_m),
    ]
    pixels = np.array(corners) @ camera.projection.T
    return tuple((pixels[:, :2] / pixels[:, 2:]).ravel())


def scene_of(things=(), lines_m=(), curvature=0.0, across_m=(), camera=CAMERA):
    """`things` are (label, box, score); `lines_m` run along the road and `across_m` across it."""
    width, height = camera.size_wh
    paint = np.zeros((height, width), np.uint8)
    ahead = np.geomspace(3, 60, 40)
    strokes = [np.c_[right + curvature / 2 * ahead**2, ahead] for right in lines_m]
    strokes += [np.array([(-6, metres), (6, metres + 0.5)]) for metres in across_m]
    points = [((camera.to_image(stroke) - 0.5) * 16).round().astype(np.int32) for stroke in strokes]
    cv2.polylines(paint, points, False, 255, 5, shift=4)
    lines = cv2.resize(paint, (width // 4, height // 4), interpolation=cv2.INTER_AREA)
    detections = Detections(
        np.array([box for _, box, _ in things], float).reshape(-1, 4),
        np.array([score for _, _, score in things], float),
        np.array([OBJECT_LABELS.index(label) for label, _, _ in things], int),
    )
    return RoadScene(
        camera.size_wh, detections, SurfaceMaps(lines, 0 * lines, (2.0, 2.0), 4.0), (), (0, 0, width, height)
    )
