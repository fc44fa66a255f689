"""What the car and the camera add: the bonnet, blur and noise."""

import math
from functools import lru_cache

import cv2
import numpy as np

from edge.sim.lighting import Lighting
from edge.sim.script import Drive
from edge.sim.vehicles import PAINTS

NOISE_MARGIN_PX = 256
NOISE_LEVELS = 24.0


class Sensor:
    def __init__(self, drive: Drive, lighting: Lighting, random: np.random.Generator) -> None:
        self._drive = drive
        width, height = drive.camera.size_wh
        self._bonnet_top = math.floor(drive.camera.bonnet_row)
        depth = height - self._bonnet_top
        below_edge = np.arange(depth)[:, None] - np.linspace(-1, 1, width) ** 2 * depth * random.uniform(0.2, 0.6)
        self._bonnet_mask = (below_edge >= 0).astype(np.uint8)
        paint = np.array(PAINTS[random.integers(2, len(PAINTS))]) * lighting.on_ground * 0.55
        sheen = 0.08 + 0.3 * np.exp(-below_edge.clip(0) / (1 + depth * 0.25))[..., None]
        self._bonnet = (paint + sheen * (lighting.horizon - paint)).clip(0, 255).astype(np.uint8)

    def cover(self, picture: np.ndarray, value: int) -> None:
        """Sets what the bonnet hides."""
        picture[self._bonnet_top :][self._bonnet_mask > 0] = value

    def capture(self, picture: np.ndarray, frame: int) -> np.ndarray:
        conditions = self._drive.conditions
        if self._bonnet.size:
            cv2.copyTo(self._bonnet, self._bonnet_mask, picture[self._bonnet_top :])
        if conditions.blur_px:
            side = 2 * math.ceil(1.4 * conditions.blur_px) + 1
            picture = cv2.GaussianBlur(picture, (side, side), conditions.blur_px)
        height, width = picture.shape[:2]
        top, left = self._drive.random(3, frame).integers(NOISE_MARGIN_PX, size=2)
        noise = _noise(width, height)[top : top + height, left : left + width]
        gain = conditions.noise / NOISE_LEVELS
        return cv2.addWeighted(picture, 1, noise, gain, -128 * gain, dst=picture)


@lru_cache(maxsize=2)
def _noise(width: int, height: int) -> np.ndarray:
    """Each frame takes another window of it, which is far cheaper than new random numbers."""
    random, shape = np.random.default_rng(0), (height + NOISE_MARGIN_PX, width + NOISE_MARGIN_PX)
    noise = 0.9 * random.standard_normal((*shape, 1), np.float32) + 0.44 * random.standard_normal(
        (*shape, 3), np.float32
    )
    return (128.5 + NOISE_LEVELS * noise).clip(0, 255).astype(np.uint8)
