"""The small road picture that is stored with an alert."""

import cv2
import numpy as np

from edge.results import Snapshot

WIDTH = 640
QUALITY = 60


def no_wider_than(picture: np.ndarray, width: int) -> np.ndarray:
    """Both sides come out even, as H.264 needs them."""
    height, full_width = picture.shape[:2]
    scale = min(1.0, width / full_width)
    size_wh = max(2, round(full_width * scale) & ~1), max(2, round(height * scale) & ~1)
    if size_wh == (full_width, height):
        return picture
    # Averaging areas is quick only for halves, and bilinear sampling is clean only down to a half.
    while picture.shape[1] > 2 * size_wh[0] and picture.shape[0] > 2 * size_wh[1]:
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(picture, size_wh)


def to_jpeg(picture: np.ndarray, quality: int = QUALITY) -> bytes:
    return cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()


def take_snapshot(picture: np.ndarray) -> Snapshot:
    return Snapshot(to_jpeg(no_wider_than(picture, WIDTH)))


def snapshot_picture(snapshot: Snapshot) -> np.ndarray | None:
    return cv2.imdecode(np.frombuffer(snapshot.jpeg, np.uint8), cv2.IMREAD_COLOR) if snapshot.jpeg else None
