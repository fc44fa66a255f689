"""How fast a vehicle grows in the picture, from its pixels. Box edges are ten times too noisy to show braking."""

import math

import cv2
import numpy as np

from edge.results import Box

SIDE = 24
# Its outline shows growth best, so a little background is taken in; much more would hold the fit still.
PATCH_SHARE = 1.12
ROUNDS = 4
MIN_CORRELATION = 0.8
MIN_CONTRAST = 2.0
RENEW_AFTER_S = 0.4
RENEW_AFTER_GROWTH = 0.1

_AXIS = (np.arange(SIDE, dtype=np.float32) + 0.5) / SIDE - 0.5
_WINDOW = np.outer(*[np.cos(np.pi * _AXIS) ** 0.5] * 2).ravel()
_WINDOW /= _WINDOW.sum()


class GrowthMeter:
    """Aligns each frame with a recent picture of the same thing, by shift and scale (inverse compositional)."""

    _t: float
    _log_scale: float
    _size_wh: tuple[float, float]
    _solver: np.ndarray | None
    _at_rest: np.ndarray

    def __init__(self, t: float, picture: np.ndarray, box: Box) -> None:
        self._renew(t, picture, box)

    def update(self, t: float, picture: np.ndarray, box: Box, expected: float) -> float | None:
        """The logarithm of its growth since the last call, or None when the pictures do not match."""
        x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
        log_scale, correlation = self._log_scale + expected, 0.0
        for _ in range(ROUNDS):
            if self._solver is None:
                break
            width, height = (side * math.exp(log_scale) for side in self._size_wh)
            patch, _ = _normalised(_patch(picture, x, y, width, height))
            shift_x, shift_y, growth, correlation = (self._solver @ patch - self._at_rest).tolist()
            x, y, log_scale = x - shift_x * width, y - shift_y * height, log_scale - growth
            if max(abs(shift_x), abs(shift_y), abs(growth)) < 0.004 or abs(growth) > 0.3:
                break
        step, self._log_scale = log_scale - self._log_scale, log_scale
        matched = correlation >= MIN_CORRELATION and abs(step - expected) < 0.15
        if not matched or t - self._t > RENEW_AFTER_S or abs(log_scale) > RENEW_AFTER_GROWTH:
            self._renew(t, picture, box)
        return step if matched else None

    def _renew(self, t: float, picture: np.ndarray, box: Box) -> None:
        self._t, self._log_scale = t, 0.0
        self._size_wh = PATCH_SHARE * (box[2] - box[0]), PATCH_SHARE * (box[3] - box[1])
        template, contrast = _normalised(_patch(picture, (box[0] + box[2]) / 2, (box[1] + box[3]) / 2, *self._size_wh))
        down, across = np.gradient(template.reshape(SIDE, SIDE), 1 / SIDE)
        radial = across * _AXIS + down * _AXIS[:, None]
        # The last two absorb a change of brightness and contrast.
        basis = np.stack([across.ravel(), down.ravel(), radial.ravel(), template, np.ones_like(template)])
        self._solver = None
        if contrast >= MIN_CONTRAST:
            weighted = basis * _WINDOW
            solver = np.linalg.solve(weighted @ basis.T + 1e-4 * np.eye(5), weighted)[:3]
            self._solver = np.vstack([solver, weighted[3]]).astype(np.float32)
            self._at_rest = np.append(solver @ template, 0.0)


def _patch(picture: np.ndarray, x: float, y: float, width: float, height: float) -> np.ndarray:
    # Sampled finely and then averaged, so that a large vehicle's detail does not alias.
    side = SIDE * 2
    step_x, step_y = width / side, height / side
    matrix = np.array([[step_x, 0, x - (width - step_x + 1) / 2], [0, step_y, y - (height - step_y + 1) / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpAffine(picture, matrix, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return cv2.pyrDown(cv2.cvtColor(fine, cv2.COLOR_BGR2GRAY).astype(np.float32)).ravel()


def _normalised(patch: np.ndarray) -> tuple[np.ndarray, float]:
    centred = patch - _WINDOW @ patch
    contrast = math.sqrt(_WINDOW @ (centred * centred))
    return centred / (contrast + 1e-3), contrast
