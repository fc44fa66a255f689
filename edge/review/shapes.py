"""The overlay's shapes: the lane's carpet and the brackets around objects."""

from collections.abc import Sequence

import cv2
import numpy as np

from edge.results import Box
from edge.review.cards import WHITE, Colour

# OpenCV takes fractions of a pixel as this many extra bits; whole pixels would make slow lines crawl.
_SHIFT = 3
_FADE_STEPS = 48


def _subpixels(points: np.ndarray) -> np.ndarray:
    return (np.nan_to_num(points).clip(-1e4, 1e4) * 2**_SHIFT).astype(np.int32)


def fill(picture: np.ndarray, points: np.ndarray, colour: Colour) -> None:
    cv2.fillPoly(picture, [_subpixels(points)], colour, cv2.LINE_AA, _SHIFT)


def stroke(picture: np.ndarray, paths: np.ndarray, colour: Colour, width: float, closed: bool = False) -> None:
    cv2.polylines(picture, list(_subpixels(paths)), closed, colour, max(1, round(width)), cv2.LINE_AA, _SHIFT)


def outline(picture: np.ndarray, box: Box, colour: Colour, width: float) -> None:
    x0, y0, x1, y1 = box
    stroke(picture, np.array([[(x0, y0), (x1, y0), (x1, y1), (x0, y1)]]), colour, width, closed=True)


def brackets(picture: np.ndarray, boxes: Sequence[Box], colour: Colour, width: float) -> None:
    paths = []
    for x0, y0, x1, y1 in boxes:
        arm = min(x1 - x0, y1 - y0) * 0.24
        for x, across in ((x0, arm), (x1, -arm)):
            paths += [((x + across, y), (x, y), (x, y + down)) for y, down in ((y0, arm), (y1, -arm))]
    stroke(picture, np.array(paths), colour, width)


def lane_carpet(
    picture: np.ndarray, lines: Sequence[np.ndarray], colour: Colour, line_px: float, under: Sequence[Box]
) -> None:
    """Fills the space between two lines, or draws one. It fades at both ends and passes under the given boxes."""
    lines = [line[line[:, 1].argsort()] for line in lines]
    points = np.concatenate(lines)
    size_wh = picture.shape[1::-1]
    x0, y0 = np.clip(points.min(0) - (line_px, 0), 0, size_wh).astype(int)
    x1, y1 = np.clip(points.max(0) + (line_px, 0), 0, size_wh).astype(int)
    if x1 <= x0 or y1 <= y0:
        return
    road = picture[y0:y1, x0:x1]
    painted = road.copy()
    lines = [line - (x0, y0) for line in lines]
    if len(lines) == 2:
        fill(painted, np.concatenate([lines[0], lines[1][::-1]]), colour)
    for line in lines:
        half_width = np.outer(0.12 + 0.88 * (line[:, 1] / len(road)).clip(0, 1), (line_px, 0))
        fill(painted, np.concatenate([line - half_width, (line + half_width)[::-1]]), WHITE)
    for box in under:
        left, top, right, bottom = (max(0, round(edge)) for edge in np.subtract(box, (x0, y0, x0, y0)))
        painted[top:bottom, left:right] = road[top:bottom, left:right]
    step = -(-len(road) // _FADE_STEPS)
    for top in range(0, len(road), step):
        nearness = top / len(road)
        opacity = min(0.24 + 0.3 * nearness, 2.6 * (1 - nearness))
        band = road[top : top + step]
        cv2.addWeighted(painted[top : top + step], opacity, band, 1 - opacity, 0, dst=band)
