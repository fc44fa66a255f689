"""The classical lane finder: bird's-eye view, colour and gradient thresholds, and a parabola for each line."""

from dataclasses import replace

import cv2
import numpy as np

from edge.perception.camera import Camera
from edge.results import Lanes, Point

HALF_WIDTH_M, METRES_A_COLUMN, ROWS = 4.0, 0.04, 160
FAR_CAMERA_HEIGHTS = 28.0
PAINT_COLUMNS = 11
MIN_BRIGHTER, MIN_YELLOWER, MIN_GRADIENT = 22, 10, 40
WINDOWS, WINDOW_HALF_M = 8, 0.45
MIN_ROWS_SEEN, MAX_SCATTER_M = 18, 0.12


def find_lines(picture: np.ndarray, camera: Camera) -> Lanes:
    """`picture` is free of lens distortion."""
    near_m = float(camera.to_ground(np.array([camera.vanishing_xy[0], camera.bonnet_row]))[1])
    far_m = FAR_CAMERA_HEIGHTS * camera.height_m
    if not 0 < near_m < 0.7 * far_m:
        return Lanes()
    to_ground = np.array([[METRES_A_COLUMN, 0, -HALF_WIDTH_M], [0, (far_m - near_m) / ROWS, near_m], [0, 0, 1]])
    above = cv2.warpPerspective(
        picture,
        camera.ground_to_image @ to_ground,
        (round(2 * HALF_WIDTH_M / METRES_A_COLUMN), ROWS),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    rows, columns = np.nonzero(_paint(above))
    right_m, ahead_m = to_ground[:2] @ np.array([columns, rows, np.ones_like(rows)])

    def line(side: int) -> tuple[Point, ...] | None:
        parabola = _follow(right_m, ahead_m, rows, side)
        if parabola is None:
            return None
        along = np.geomspace(far_m, near_m, 12)
        return tuple(map(tuple, camera.to_image(np.c_[np.polyval(parabola, along), along]).tolist()))

    return Lanes(line(-1), line(1))


def camera_from_edges(picture: np.ndarray) -> Camera:
    """For a still: the vanishing point is where the long slanted edges of its lower part cross."""
    height, width = picture.shape[:2]
    camera = Camera((width, height), bonnet_share=0.1)
    edges = cv2.Canny(cv2.GaussianBlur(picture, (5, 5), 0), 40, 120)
    edges[: int(0.4 * height)] = 0
    segments = cv2.HoughLinesP(edges, 1, np.pi / 180, height // 12, minLineLength=height // 12, maxLineGap=height // 50)
    x0, y0, x1, y1 = np.zeros((4, 0)) if segments is None else segments.reshape(-1, 4).T.astype(float)
    lean = (x1 - x0) / (y1 - y0 + 1e-6)
    at_top = x0 - lean * y0
    left, right = np.nonzero((np.abs(lean + 2.2) < 1.9)[:, None] & (np.abs(lean - 2.2) < 1.9))
    y = (at_top[right] - at_top[left]) / (lean[left] - lean[right])
    area = ((0.3 * width, 0.7 * width), (0.25 * height, 0.7 * height))
    votes, xs, ys = np.histogram2d(at_top[left] + lean[left] * y, y, 48, area)
    if not votes.any():
        return camera
    column, row = np.unravel_index(cv2.GaussianBlur(votes, (5, 5), 0).argmax(), votes.shape)
    pitch, yaw = camera.angles_towards((xs[column : column + 2].mean(), ys[row : row + 2].mean()))
    return replace(camera, pitch_rad=pitch, yaw_rad=yaw)


def _paint(above: np.ndarray) -> np.ndarray:
    """Narrow stripes that are brighter or yellower than the road on both sides, with sharp edges."""
    lab = cv2.cvtColor(above, cv2.COLOR_BGR2LAB)
    stripes = cv2.morphologyEx(lab, cv2.MORPH_TOPHAT, np.ones((1, PAINT_COLUMNS), np.uint8))
    gradient = cv2.dilate(np.abs(cv2.Sobel(lab[..., 0], cv2.CV_32F, 1, 0)), np.ones((1, 5), np.uint8))
    return (stripes[..., 0] > MIN_BRIGHTER) & (gradient > MIN_GRADIENT) | (stripes[..., 2] > MIN_YELLOWER)


def _follow(right_m: np.ndarray, ahead_m: np.ndarray, rows: np.ndarray, side: int) -> np.ndarray | None:
    """Sliding windows, from the fullest column of the near half."""
    counts, edges = np.histogram(side * right_m[rows < ROWS / 2], 14, (0.1, 2.9))
    middle = side * edges[counts.argmax() : counts.argmax() + 2].mean()
    taken = np.zeros(len(rows), bool)
    for window in range(WINDOWS):
        inside = (rows * WINDOWS // ROWS == window) & (np.abs(right_m - middle) < WINDOW_HALF_M)
        if inside.sum() > 10:
            middle = right_m[inside].mean()
            taken |= inside
    if len(np.unique(rows[taken])) < MIN_ROWS_SEEN:
        return None
    # One dash cannot show a bend.
    parabola = np.polyfit(ahead_m[taken], right_m[taken], 2 if np.ptp(rows[taken]) > ROWS / 2 else 1)
    return parabola if np.std(np.polyval(parabola, ahead_m[taken]) - right_m[taken]) < MAX_SCATTER_M else None
