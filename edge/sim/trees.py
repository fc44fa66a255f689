"""Trees and bushes, as cut-outs that face the camera."""

import math
from functools import cache

import cv2
import numpy as np

from edge.sim.lighting import Lighting, fractal_noise
from edge.sim.painter import region_around
from edge.sim.view import View

SIDE_PX, LEVELS, KINDS = 128, 6, 6
LEAVES = ((48, 98, 72), (40, 76, 52), (56, 112, 104), (52, 88, 66))


class Trees:
    def __init__(self, lighting: Lighting, random: np.random.Generator) -> None:
        self._pyramids = []
        for kind in range(KINDS):
            shade, cover = _cut_out(kind)
            colour = lighting.on_ground * LEAVES[random.integers(len(LEAVES))] * random.uniform(0.8, 1.15)
            levels = [np.dstack([shade[..., None] * colour, 255 * cover]).clip(0, 255).astype(np.uint8)]
            for _ in range(LEVELS - 1):
                levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
            self._pyramids.append(levels)

    def paint(self, picture: np.ndarray, kind: int, foot: complex, size_m: float, opacity: float, view: View) -> None:
        """`foot` is ahead_m + 1j * right_m."""
        (x, bottom), (_, top) = view.project(np.array([foot, foot]), np.array([0.0, size_m]))
        side = bottom - top
        region, (left_px, top_px) = region_around(picture, np.array([(x - side / 2, top), (x + side / 2, bottom)]), 0)
        if not region.size or side < 1:
            return
        cut_out = self._pyramids[kind][min(LEVELS - 1, max(0, math.ceil(math.log2(SIDE_PX / side))))]
        if opacity < 1:
            cut_out = cv2.convertScaleAbs(cut_out, alpha=opacity)
        zoom = side / len(cut_out)
        matrix = np.array([[zoom, 0, x - side / 2 - left_px], [0, zoom, top - top_px]])
        matrix[:, 2] += (zoom - 1) / 2
        warped = cv2.warpAffine(cut_out, matrix, region.shape[1::-1])
        behind = cv2.cvtColor(~cv2.extractChannel(warped, 3), cv2.COLOR_GRAY2BGR)
        cv2.multiply(region, behind, dst=behind, scale=1 / 255)
        cv2.add(behind, cv2.cvtColor(warped, cv2.COLOR_BGRA2BGR), dst=region)


@cache
def _cut_out(kind: int) -> tuple[np.ndarray, np.ndarray]:
    """Brightness, already multiplied by cover, and cover. Odd kinds are leafy down to the ground."""
    random = np.random.default_rng(kind)
    y, x = np.mgrid[-1 : 1 : SIDE_PX * 1j, -1 : 1 : SIDE_PX * 1j]
    clumps, leaves = (fractal_noise(random, (SIDE_PX, SIDE_PX), 5, growth) for growth in (1.6, 0.9))
    middle, tall = (0.3, 1.05) if kind % 2 else (-0.2, 0.66)
    crown = (1 - np.hypot(x / random.uniform(0.6, 0.8), (y - middle) / tall) + 0.11 * clumps + 0.07 * leaves) * 12
    crown = crown.clip(0, 1)
    trunk = (np.abs(x + 0.02 * y) < 0.03 + 0.015 * y) & (y > 0)
    relief = np.roll(clumps, -3, axis=0) - clumps
    shade = (0.9 - 0.25 * y + 0.22 * relief + 0.16 * leaves).clip(0.2) * crown
    return shade + trunk * (1 - crown) * 0.45, np.maximum(crown, trunk)
