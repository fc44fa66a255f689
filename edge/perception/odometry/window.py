"""The small grey picture that motion is measured in, and its geometry.

Directions are tangents from the lens's axis: (x, y) = (pixel - middle) / focal length, with y downwards.
"""

import cv2
import numpy as np

from edge.perception.camera import focal_px

LEAST_FOCAL_PX = 190
# Further out, wide lenses distort and add nothing.
HALF_SPAN_XY = (0.7, 0.5)


class Window:
    """The middle of the picture, halved until its focal length is between one and two times the least."""

    def __init__(self, source_wh: tuple[int, int], fov_deg: float) -> None:
        self.source_wh = source_wh
        self.source_focal_px = focal_px(source_wh[0], fov_deg)
        self._halvings = max(0, int(np.log2(self.source_focal_px / LEAST_FOCAL_PX)))
        step = 2**self._halvings
        self.focal_px = self.source_focal_px / step
        width, height = (
            max(1, int(min(side, 2 * span * self.source_focal_px)) // step)
            for side, span in zip(source_wh, HALF_SPAN_XY, strict=True)
        )
        self.size_wh = (width, height)
        left, top = (source_wh[0] - width * step) // 2, (source_wh[1] - height * step) // 2
        self._crop = np.s_[top : top + height * step, left : left + width * step]
        # OpenCV puts a pixel's middle at its index; boxes and the Camera put its corner there.
        self.middle_xy = np.array([source_wh[0] / 2 - left, source_wh[1] / 2 - top]) / step - 0.5
        self.from_direction = _scaling(self.focal_px, self.middle_xy)
        self.source_from_direction = _scaling(self.source_focal_px, np.array(source_wh) / 2)
        self.from_source = self.from_direction @ np.linalg.inv(self.source_from_direction)

    def cut(self, picture_bgr: np.ndarray) -> np.ndarray:
        grey = cv2.cvtColor(picture_bgr[self._crop], cv2.COLOR_BGR2GRAY)
        for _ in range(self._halvings):
            grey = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return grey

    def boxes_from_source(self, boxes_xyxy: np.ndarray) -> np.ndarray:
        return (boxes_xyxy.reshape(-1, 2) * self.from_source[0, 0] + self.from_source[:2, 2]).reshape(-1, 4)


def _scaling(scale: float, origin_xy: np.ndarray) -> np.ndarray:
    return np.array([[scale, 0, origin_xy[0]], [0, scale, origin_xy[1]], [0, 0, 1]])
