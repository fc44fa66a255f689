"""Optical flow of the road surface, in a bird's-eye view, where it is one shift. Lengths are in camera heights."""

import math
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from edge.perception.camera import Camera
from edge.perception.odometry.window import Window
from edge.perception.road.scene import SurfaceMaps

ROWS, COLUMNS = 64, 48
HALF_WIDTH = 2.4
NEAREST = 3.5
DEPTH_RATIO = 3.0
# Further off than this many pixels under the horizon, an error in pitch outweighs what is seen.
LEAST_DROP_PX = 13
# Headlight pools, reflections and a codec's residue stand still for longer than this.
STILL_LAYER_S = 0.06
# The road is compared in turn with a view this long ago, and with an older one from a fixed distance back.
SHORT_LAG_S = 0.08
LONG_LAG_S = (0.19, 0.35)
LONG_LAG_ROWS = 11
BANDS = 4
MARGIN_PX = 8
# The camera rides ahead of the rear axle, so it swings sideways in a turn.
AHEAD_OF_AXLE = 1.5
NOISE_GREY = 0.7
OFF_ROAD_WEIGHT = 0.2
# Neighbouring cells are not independent; about this many count as one.
CELLS_ALIKE = 9


def _filter_matrix(size: int, kernel: np.ndarray) -> np.ndarray:
    """At this size a matrix product is quicker than setting up a filter."""
    return cv2.filter2D(np.eye(size, dtype=np.float32), -1, kernel[:, None], borderType=cv2.BORDER_REPLICATE)


# Only edges across the road tell of speed. Slow shading is taken out of them too, as it matches at any shift.
_EDGE, _SHADING = np.array([-1, -2, 0, 2, 1]) / 4, np.full(13, -1 / 13) + (np.arange(13) == 6)
EDGES_ALONG = _filter_matrix(ROWS, np.convolve(_EDGE, _SHADING))
SMOOTH_ACROSS = _filter_matrix(COLUMNS, np.array([1, 2, 1]) / 4).T.copy()
MEAN_ALONG = _filter_matrix(ROWS, np.full(11, 1 / 11))
MEAN_ACROSS = _filter_matrix(COLUMNS, np.full(7, 1 / 7)).T.copy()
# Widens a box, and lowers its bottom, by a tenth of its width.
WITH_SHADOW = np.eye(4) + np.outer([-1, 0, 1, 0], [-0.1, 0, 0.1, 0.1])
SHIFTS = np.arange(1 - ROWS, ROWS)
BAND_OF_ROW = np.eye(BANDS, dtype=np.float32).repeat(ROWS // BANDS, axis=1)
EVERY_COLUMN = np.ones(COLUMNS, np.float32)
WARP = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


@dataclass(frozen=True)
class Match:
    """How well the road agrees with an earlier view of it, for each speed."""

    heights_per_s: np.ndarray
    scores: np.ndarray
    band_sums: np.ndarray
    """Raw correlation by band of distance, nearest first."""
    seconds: float
    long: bool


@dataclass(frozen=True)
class _View:
    t: float
    texture: np.ndarray
    row_energy: np.ndarray
    from_direction: np.ndarray
    attitude: np.ndarray


class GroundFlow:
    def __init__(self, window: Window, camera: Camera) -> None:
        self._window = window
        self._whole = np.ones(window.size_wh[::-1], np.float32)
        self._still_layer, self._moving = np.zeros_like(self._whole), np.zeros_like(self._whole)
        self._long = False
        self._views: deque[_View] = deque()
        self._weights = np.ones((ROWS, COLUMNS), np.float32)
        self._pairs = np.zeros((ROWS, 3 * ROWS), np.float32)
        runs = np.lib.stride_tricks.sliding_window_view(self._pairs.ravel(), len(SHIFTS))
        self._diagonals = runs[:: 3 * ROWS + 1]
        self.doubt = 0.0
        """As a share of the speed. With no road in view the flow is that of walls or cars, which stand higher."""
        self.aim(camera)

    def aim(self, camera: Camera) -> None:
        """Lays the view over the nearest visible stretch of road."""
        window = self._window
        bottom = min(camera.bonnet_row, (window.size_wh[1] - 1 - window.from_source[1, 2]) / window.from_source[1, 1])
        drop = max(bottom - camera.vanishing_xy[1], 0.04 * camera.focal_px) / camera.focal_px
        near = max(NEAREST, 1 / drop)
        far = max(1.8 * near, min(DEPTH_RATIO * near, window.focal_px / LEAST_DROP_PX))
        self.band_distances = near + (far - near) * (np.arange(BANDS) + 0.5) / BANDS
        self.typical_distance = 0.8 * math.sqrt(near * far)
        self._cell = (far - near) / ROWS
        self._column = 2 * HALF_WIDTH / (COLUMNS - 1)
        to_ground = np.array([[self._column, 0, -HALF_WIDTH], [0, self._cell, near], [0, 0, 1 / camera.height_m]])
        self._to_source = camera.ground_to_image @ to_ground
        self._to_window = window.from_source @ self._to_source
        self._in_picture = cv2.warpPerspective(self._whole, self._to_window, (COLUMNS, ROWS), flags=WARP)
        ends = self._to_window @ ((COLUMNS / 2, COLUMNS / 2), (ROWS, 0), (1, 1))
        top, low = (ends[1] / ends[2]).tolist()
        self._rows = np.s_[min(max(int(top - MARGIN_PX), 0), window.size_wh[1] - 1) : max(1, int(low + MARGIN_PX))]
        self._to_direction = np.linalg.inv(window.from_direction) @ self._to_window
        self._from_direction = np.linalg.inv(self._to_direction)

    def mask(self, surface: SurfaceMaps, boxes_xyxy: np.ndarray) -> None:
        """Vehicles and their shadows count for nothing, and what is not road for little."""
        road = cv2.dilate(surface.drivable, None)
        road = cv2.addWeighted(road, 1 - OFF_ROAD_WEIGHT, road, 0, 255 * OFF_ROAD_WEIGHT)
        origin_x, origin_y = surface.origin_xy
        cells = (boxes_xyxy - (origin_x, origin_y, origin_x, origin_y)) / surface.cell_px + 0.5
        for left, top, right, bottom in (cells @ WITH_SHADOW).clip(0).astype(int).tolist():
            road[top : bottom + 1, left : right + 1] = 0
        to_cells = np.array([[1, 0, -origin_x], [0, 1, -origin_y], [0, 0, surface.cell_px]]) @ self._to_source
        weights = cv2.warpPerspective(road, to_cells, (COLUMNS, ROWS), flags=WARP, borderMode=cv2.BORDER_REPLICATE)
        self._weights = weights * np.float32(1 / 255)
        road_share = (cv2.mean(weights[: ROWS // 2])[0] / 255 - OFF_ROAD_WEIGHT) / (1 - OFF_ROAD_WEIGHT)
        self.doubt = min(0.7, max(0.0, 0.7 - 3 * road_share))

    def match(self, t: float, grey: np.ndarray, attitude: np.ndarray, heights_per_s: float) -> Match | None:
        """`attitude` is the sum of all rotations so far, and `heights_per_s` the speed expected."""
        views, texture = self._views, self._texture(t, grey)
        view = _View(t, texture, np.square(texture) @ EVERY_COLUMN, self._from_direction, attitude)
        while len(views) > 1 and t - views[1].t > LONG_LAG_S[1] - 0.01:
            views.popleft()
        self._long = not self._long
        lag = max(LONG_LAG_S[0], LONG_LAG_ROWS * self._cell / (abs(heights_per_s) + 0.1)) if self._long else SHORT_LAG_S
        earlier = min(views, key=lambda earlier: abs(t - earlier.t - lag), default=None)
        views.append(view)
        return self._compare(view, earlier, heights_per_s) if earlier else None

    def _texture(self, t: float, grey: np.ndarray) -> np.ndarray:
        """What moves on the road, at even contrast."""
        if not self._views:
            self._still_layer[:] = grey
            return np.zeros((ROWS, COLUMNS), np.float32)
        picture, still_layer = grey[self._rows].astype(np.float32), self._still_layer[self._rows]
        np.subtract(picture, still_layer, out=self._moving[self._rows])
        cv2.accumulateWeighted(picture, still_layer, 1 - math.exp((self._views[-1].t - t) / STILL_LAYER_S))
        above = cv2.warpPerspective(
            self._moving, self._to_window, (COLUMNS, ROWS), flags=WARP, borderMode=cv2.BORDER_REPLICATE
        )
        edges = EDGES_ALONG @ above @ SMOOTH_ACROSS
        contrast = MEAN_ALONG @ np.abs(edges) @ MEAN_ACROSS
        return edges * self._weights * self._in_picture / (contrast + NOISE_GREY)

    def _compare(self, view: _View, earlier: _View, heights_per_s: float) -> Match:
        seconds = view.t - earlier.t
        yaw, pitch, roll = (view.attitude - earlier.attitude).tolist()
        unturn = np.array([[1, roll, yaw], [-roll, 1, pitch], [-yaw, -pitch, 1]])
        aligned = earlier.from_direction @ unturn @ self._to_direction
        aligned[:, 2] += aligned[:, 0] * (yaw * (AHEAD_OF_AXLE - heights_per_s * seconds / 2) / self._column)
        before = cv2.warpPerspective(earlier.texture, aligned, (COLUMNS, ROWS), flags=WARP)
        # Every row against every row; a shift is then one diagonal.
        np.matmul(view.texture, before.T, out=self._pairs[:, ROWS - 1 : 2 * ROWS - 1])
        spread = np.correlate(np.square(before) @ EVERY_COLUMN, view.row_energy, "full")
        band_sums = BAND_OF_ROW @ self._diagonals
        scores = band_sums.sum(0) / np.sqrt(spread * (CELLS_ALIKE / COLUMNS) + 1)
        return Match(SHIFTS * (self._cell / seconds), scores, band_sums, seconds, self._long)
