"""Whether a camera can see at all."""

import math
from typing import Literal

import cv2
import numpy as np

View = Literal["clear", "dark", "blocked"]

EVERY_S = 0.5
SAMPLE_WH = (64, 36)
DARK_LEVEL = 24
"""Of the brightest fiftieth. Headlights alone lift a night road well above it."""
MIN_DETAIL = 4
"""The step between neighbouring cells that a twentieth of them must reach. A cover shows only slow shading."""


def view_of(picture: np.ndarray) -> View:
    # Sixteen samples to a cell average the sensor's noise away, at a cost that is the same for any picture.
    sample = cv2.resize(picture, (4 * SAMPLE_WH[0], 4 * SAMPLE_WH[1]), interpolation=cv2.INTER_NEAREST)
    grey = cv2.resize(cv2.cvtColor(sample, cv2.COLOR_BGR2GRAY), SAMPLE_WH, interpolation=cv2.INTER_AREA)
    if np.count_nonzero(grey >= DARK_LEVEL) < grey.size / 50:
        return "dark"
    detail = cv2.absdiff(grey, cv2.blur(grey, (5, 5)))
    return "clear" if np.count_nonzero(detail >= MIN_DETAIL) >= grey.size / 40 else "blocked"


class ViewCheck:
    def __init__(self) -> None:
        self._view: View = "clear"
        self._checked_t = -math.inf

    def update(self, t: float, picture: np.ndarray) -> View:
        if t - self._checked_t >= EVERY_S:
            self._view, self._checked_t = view_of(picture), t
        return self._view
