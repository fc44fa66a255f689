"""Sparse optical flow of the scenery. Points are complex numbers, x + iy, as directions (see window.py)."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge.perception.odometry.window import Window

MOST_CORNERS = 32
FEWEST_CORNERS = 5
STRETCH_S = 0.29
PATCH_WH = (8, 8)
PYRAMID_LEVELS = 2
STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.03)
LEAST_ROWS = 32
# Further under the horizon lie the road, which foreshortening makes hard to track, and the bonnet.
LOWEST_DIRECTION = 0.07


@dataclass(frozen=True)
class Flow:
    before: np.ndarray
    after: np.ndarray
    seconds: float


class CornerTracks:
    """Follows corners for a stretch of about 0.3 s, then picks new ones."""

    def __init__(self, window: Window) -> None:
        self._window = window
        self._middle = complex(*window.middle_xy)
        self._grey = np.empty((0, 0), np.uint8)
        self._points = self._anchors = self._velocities = np.empty(0, np.complex64)
        self._t, self._anchored_t = 0.0, -STRETCH_S

    def follow(self, t: float, grey: np.ndarray) -> Flow | None:
        """The flow since the previous picture."""
        previous, seconds = self._grey, t - self._t
        self._grey, self._t = grey, t
        if len(self._points) < FEWEST_CORNERS:
            return None
        guesses = self._points + self._velocities * np.float32(seconds)
        found, tracked, _ = cv2.calcOpticalFlowPyrLK(
            previous, grey, _as_xy(self._points), _as_xy(guesses), winSize=PATCH_WH, maxLevel=PYRAMID_LEVELS,
            criteria=STOP, flags=cv2.OPTFLOW_USE_INITIAL_FLOW | cv2.OPTFLOW_LK_GET_MIN_EIGENVALS, minEigThreshold=2e-5,
        )  # fmt: skip
        kept = tracked.ravel().view(bool)
        before, self._anchors = self._points[kept], self._anchors[kept]
        self._points = found.view(np.complex64).ravel()[kept]
        self._velocities = (self._points - before) / np.float32(seconds)
        return self._flow(before, seconds)

    @property
    def stretch_s(self) -> float:
        return self._t - self._anchored_t

    @property
    def stretch_is_over(self) -> bool:
        return self.stretch_s >= STRETCH_S

    def whole_stretch(self) -> Flow | None:
        return self._flow(self._anchors, self.stretch_s)

    def begin_stretch(self, horizon: float, boxes_xyxy: np.ndarray, yaw_rate_rps: float) -> None:
        """Picks corners outside the boxes, spread over the picture."""
        window = self._window
        bottom = max(LEAST_ROWS, int(window.middle_xy[1] + (horizon + LOWEST_DIRECTION) * window.focal_px))
        half = cv2.pyrDown(self._grey[:bottom])
        allowed = np.zeros_like(half)
        allowed[3:-1, 3:-3] = 1
        for left, top, right, low in (boxes_xyxy / 2).clip(0).astype(int).tolist():
            allowed[top : low + 2, max(0, left - 1) : right + 2] = 0
        # The square root evens out contrast, so that dim scenery competes with lamps. Harris shuns edges,
        # along which a track would slide.
        corners = cv2.goodFeaturesToTrack(
            cv2.sqrt(half.astype(np.float32)),
            MOST_CORNERS,
            1e-5,
            half.shape[1] / 20,
            mask=allowed,
            useHarrisDetector=True,
            k=0.1,
        )
        points = np.empty(0, np.complex64) if corners is None else 2 * corners.view(np.complex64).ravel()
        self._points = self._anchors = points
        self._velocities = np.full_like(points, -yaw_rate_rps * window.focal_px)
        self._anchored_t = self._t

    def _flow(self, before: np.ndarray, seconds: float) -> Flow | None:
        if len(before) < FEWEST_CORNERS:
            return None
        both = (np.array([before, self._points], complex) - self._middle) / self._window.focal_px
        return Flow(both[0], both[1], seconds)


def _as_xy(points: np.ndarray) -> np.ndarray:
    return points.view(np.float32).reshape(-1, 2)
