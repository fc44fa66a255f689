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
LEAST_ROWS, MARGIN_PX = 32, 12
MOST_MISMATCH_GREY = 16
# Further under the horizon lie the road, which foreshortening makes hard to track, and the bonnet.
LOWEST_DIRECTION = 0.07


@dataclass(frozen=True)
class Flow:
    points: np.ndarray
    """Half way along their moves."""
    moves: np.ndarray
    seconds: float


class CornerTracks:
    """Follows corners for a stretch of about 0.3 s, then picks new ones."""

    def __init__(self, window: Window) -> None:
        self._window = window
        self._middle = complex(*window.middle_xy)
        self._grey = np.empty((0, 0), np.uint8)
        self._tracks = np.empty((3, 0), complex)
        """In pixels: where each corner is, where it was picked, and its velocity."""
        self._picked = self._bottom = 0
        self._t, self._anchored_t = 0.0, -STRETCH_S

    def follow(self, t: float, grey: np.ndarray) -> Flow | None:
        """The flow since the previous picture."""
        previous, seconds = self._grey, t - self._t
        self._grey, self._t, rows = grey, t, self._bottom + MARGIN_PX
        tracks = self._tracks
        if tracks.shape[1] < FEWEST_CORNERS:
            return None
        both = np.array([tracks[0], tracks[0] + tracks[2] * seconds], np.complex64).view(np.float32).reshape(2, -1, 2)
        found, tracked, mismatch = cv2.calcOpticalFlowPyrLK(
            previous[:rows], grey[:rows], both[0], both[1], winSize=PATCH_WH, maxLevel=PYRAMID_LEVELS, criteria=STOP,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW, minEigThreshold=2e-5,
        )  # fmt: skip
        before = tracks[0].copy()
        tracks[0] = found.view(np.complex64).ravel()
        moves = tracks[0] - before
        tracks[2] = moves * (1 / seconds)
        # A corner that a wiper or a passing car has covered would be dragged along with it.
        checks = enumerate(zip(tracked.tobytes(), mismatch.ravel().tolist(), strict=True))
        kept = [index for index, (ok, grey_levels) in checks if ok and grey_levels < MOST_MISMATCH_GREY]
        if len(kept) < len(moves):
            self._tracks, moves = tracks.take(kept, axis=1), moves.take(kept)
        return self._flow(moves, seconds)

    @property
    def stretch_s(self) -> float:
        return self._t - self._anchored_t

    @property
    def stretch_is_over(self) -> bool:
        return self.stretch_s >= STRETCH_S or (
            self._tracks.shape[1] < self._picked / 2 and self.stretch_s > STRETCH_S / 3
        )

    def whole_stretch(self) -> Flow | None:
        return self._flow(self._tracks[0] - self._tracks[1], self.stretch_s)

    def begin_stretch(self, horizon: float, boxes_xyxy: np.ndarray, yaw_rate_rps: float) -> None:
        """Picks corners outside the boxes, spread over the picture."""
        window = self._window
        self._bottom = max(LEAST_ROWS, int(window.middle_xy[1] + (horizon + LOWEST_DIRECTION) * window.focal_px))
        half = cv2.pyrDown(self._grey[: self._bottom])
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
        points = np.empty(0) if corners is None else 2 * corners.view(np.complex64).ravel()
        self._tracks = np.empty((3, len(points)), complex)
        self._tracks[:2], self._tracks[2] = points, -yaw_rate_rps * window.focal_px
        self._picked, self._anchored_t = len(points), self._t

    def _flow(self, moves: np.ndarray, seconds: float) -> Flow | None:
        if len(moves) < FEWEST_CORNERS:
            return None
        per_px = 1 / self._window.focal_px
        return Flow((self._tracks[0] - moves * 0.5 - self._middle) * per_px, moves * per_px, seconds)
