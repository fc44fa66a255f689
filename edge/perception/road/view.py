"""Which part of a picture the road network looks at. It is cropped around the horizon, never squashed."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge.perception.camera import Camera, focal_px

# The rest is sky and bonnet.
MIN_HEIGHT_SHARE = 0.71
# Through a wider lens, a car at braking distance would be too few pixels across.
MAX_FOV_DEG = 82.0
# From the top: where the horizon goes in the view, and where it is taken to be in an uncalibrated picture.
HORIZON_SHARE, USUAL_HORIZON_SHARE = 0.36, 0.47
# Enlarging a picture this little would cost time and show nothing more.
MAX_SKIPPED_SCALE = 1.15
# The view follows the calibration in steps, so that boxes do not shiver with it.
STEP_PX = 8


@dataclass(frozen=True)
class View:
    """input pixel = (picture pixel - corner_xy) * scale. What the picture does not fill is black."""

    corner_xy: tuple[int, int]
    scale: float
    input_wh: tuple[int, int]

    @classmethod
    def of(cls, size_wh: tuple[int, int], input_wh: tuple[int, int], camera: Camera | None = None) -> "View":
        (width, height), (input_width, input_height) = size_wh, input_wh
        scale = min(input_width / width, input_height / (MIN_HEIGHT_SHARE * height))
        scale = 1.0 if 1 < scale < MAX_SKIPPED_SCALE else scale
        towards_x, towards_y = width / 2, height * USUAL_HORIZON_SHARE
        if camera is not None:
            scale = max(scale, focal_px(input_width, MAX_FOV_DEG) / camera.focal_px)
            step = STEP_PX / scale
            towards_x, towards_y = (round(value / step) * step for value in camera.vanishing_xy)

        def start(wanted: float, span: float, side: int) -> int:
            return round(min(max(wanted, 0), side - span) if span < side else (side - span) / 2)

        span_x, span_y = input_width / scale, input_height / scale
        corner = start(towards_x - span_x / 2, span_x, width), start(towards_y - span_y * HORIZON_SHARE, span_y, height)
        return cls(corner, scale, input_wh)

    def seen_xyxy(self, size_wh: tuple[int, int]) -> tuple[int, int, int, int]:
        (x, y), (width, height) = self.corner_xy, self.input_wh
        right, bottom = x + round(width / self.scale), y + round(height / self.scale)
        return max(x, 0), max(y, 0), min(right, size_wh[0]), min(bottom, size_wh[1])

    def cut(self, picture: np.ndarray) -> np.ndarray:
        x0, y0, x1, y1 = self.seen_xyxy((picture.shape[1], picture.shape[0]))
        left, top = round((x0 - self.corner_xy[0]) * self.scale), round((y0 - self.corner_xy[1]) * self.scale)
        width = max(1, min(round((x1 - x0) * self.scale), self.input_wh[0] - left))
        height = max(1, min(round((y1 - y0) * self.scale), self.input_wh[1] - top))
        seen = picture[y0:y1, x0:x1]
        if seen.shape[:2] != (height, width):
            # Bilinear is several times quicker, and skips no pixel down to half size.
            quality = cv2.INTER_LINEAR if self.scale > 0.45 else cv2.INTER_AREA
            seen = cv2.resize(seen, (width, height), interpolation=quality)
        if (width, height) == self.input_wh:
            return seen
        right, bottom = self.input_wh[0] - left - width, self.input_wh[1] - top - height
        return cv2.copyMakeBorder(seen, top, bottom, left, right, cv2.BORDER_CONSTANT)
