"""The classical vehicle detector: HOG, spatial and colour features, a linear SVM, sliding windows and a heat map."""

import zipfile
from collections import defaultdict, deque
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from skimage.feature import hog
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from edge.errors import UserError
from edge.results import Objects, RoadObject
from train.baselines.lane_finder import camera_from_edges

WINDOW, CELL, SPATIAL_STEP, COLOUR_BINS = 64, 8, 4, 32
HELD_OUT_SHARE = 0.2
# As shares of the picture's height. A window is searched for only where a vehicle of its size can stand.
WINDOW_SHARES = (0.09, 0.13, 0.19, 0.28, 0.4)
MIN_MARGIN, MIN_HEAT = 0.3, 1.0


@dataclass(frozen=True)
class Svm:
    weights: np.ndarray
    bias: float
    held_out_accuracy: float


def window_features(picture: np.ndarray) -> np.ndarray:
    """A feature vector for every 64-pixel window, two cells apart: (rows, columns, features)."""
    height, width = (side // CELL * CELL for side in picture.shape[:2])
    ycrcb = cv2.cvtColor(picture[:height, :width], cv2.COLOR_BGR2YCrCb)
    blocks = np.stack([hog(layer, 9, (CELL, CELL), (2, 2), feature_vector=False) for layer in cv2.split(ycrcb)], 2)
    small = cv2.resize(ycrcb, (width // SPATIAL_STEP, height // SPATIAL_STEP), interpolation=cv2.INTER_AREA)
    colours = small[..., None] // (256 // COLOUR_BINS) == np.arange(COLOUR_BINS)

    def windows(grid: np.ndarray, side: int, step: int) -> np.ndarray:
        return sliding_window_view(grid, (side, side), (0, 1))[::step, ::step]

    side, step = WINDOW // SPATIAL_STEP, 2 * CELL // SPATIAL_STEP
    parts = [
        windows(blocks, WINDOW // CELL - 1, 2),
        windows(small, side, step),
        windows(colours, side, step).sum((-2, -1)),
    ]
    return np.concatenate([part.reshape(*part.shape[:2], -1) for part in parts], 2, dtype=np.float32)


def train_svm(archive: Path) -> Svm:
    """From a zip of 64x64 crops, with "non-vehicle" in the others' paths.

    The crops are frames of videos, so the end of each series is held out, not a random share.
    """
    series = defaultdict(list)
    try:
        with zipfile.ZipFile(archive) as crops:
            for name in sorted(name for name in crops.namelist() if name.lower().endswith((".png", ".jpg"))):
                crop = cv2.imdecode(np.frombuffer(crops.read(name), np.uint8), cv2.IMREAD_COLOR)
                series[name[:-4].rstrip("0123456789")].append(window_features(cv2.resize(crop, (WINDOW, WINDOW)))[0, 0])
    except zipfile.BadZipFile as error:
        raise UserError(f"{archive} is not a zip of vehicle crops") from error
    is_vehicle = np.array(["non-vehicle" not in name for name, rows in series.items() for _ in rows])
    if is_vehicle.all() or not is_vehicle.any():
        raise UserError(f'{archive} needs crops both with and without "non-vehicle" in their paths')
    features = np.concatenate(list(series.values()))
    held_out = np.concatenate([np.arange(len(rows)) >= (1 - HELD_OUT_SHARE) * len(rows) for rows in series.values()])
    scaler = StandardScaler().fit(features[~held_out])
    svm = LinearSVC(C=1e-3, random_state=0).fit(scaler.transform(features[~held_out]), is_vehicle[~held_out])
    weights = svm.coef_[0] / scaler.scale_
    accuracy = svm.score(scaler.transform(features[held_out]), is_vehicle[held_out])
    return Svm(weights, float(svm.intercept_[0] - weights @ scaler.mean_), float(accuracy))


class HogDetector:
    """The heat of the last `frames` pictures is averaged: 1 for stills, more for video."""

    def __init__(self, svm: Svm, frames: int = 1) -> None:
        self._svm = svm
        self._heat: deque[np.ndarray] = deque(maxlen=frames)

    def detect(self, picture: np.ndarray) -> Objects:
        height, width = picture.shape[:2]
        heat = np.zeros((height, width), np.float32)
        horizon_row = camera_from_edges(picture).vanishing_xy[1]
        for side in (share * height for share in WINDOW_SHARES if share * height < width):
            top = max(0, round(horizon_row - 0.3 * side))
            band = picture[top : round(top + 1.55 * side)]
            if len(band) < side + 1:
                continue
            scaled = cv2.resize(band, None, fx=WINDOW / side, fy=WINDOW / side, interpolation=cv2.INTER_AREA)
            margins = window_features(scaled) @ self._svm.weights + self._svm.bias
            for row, column in np.argwhere(margins > MIN_MARGIN):
                x, y = round(column * side / 4), top + round(row * side / 4)
                heat[y : y + round(side), x : x + round(side)] += margins[row, column]
        self._heat.append(heat)
        heat = np.mean(self._heat, 0)
        count, blobs = cv2.connectedComponents((heat > MIN_HEAT).view(np.uint8))
        found = []
        for blob in range(1, count):
            own = heat * (blobs == blob)
            peak = float(own.max())
            x, y, w, h = cv2.boundingRect((own > peak / 3).view(np.uint8))
            found.append(RoadObject(blob, "car", peak / (peak + MIN_HEAT), (x, y, x + w, y + h)))
        return Objects(tuple(found))
