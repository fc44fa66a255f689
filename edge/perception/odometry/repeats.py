"""Frames that say nothing new: those a recorder wrote twice, and those of a camera that has frozen."""

import cv2
import numpy as np

# A repeat that was encoded again differs a little.
REPEAT_SHARE = 0.15
LONGEST_REPEAT_S = 0.25


class Repeats:
    def __init__(self) -> None:
        self._grey: np.ndarray | None = None
        self._usual_change = 0.0

    def is_repeat(self, grey: np.ndarray, seconds: float, moving: bool) -> bool:
        """`seconds` since the last frame that was no repeat."""
        grey = grey[::4]
        if self._grey is not None:
            change = cv2.norm(grey, self._grey, cv2.NORM_L1)
            if (moving and not change) or (seconds < LONGEST_REPEAT_S and change < REPEAT_SHARE * self._usual_change):
                return True
            self._usual_change += 0.3 * (min(change, 2 * self._usual_change or change) - self._usual_change)
        self._grey = grey
        return False
