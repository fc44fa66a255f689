"""The sky and the skyline: so far away that they move only when the camera turns."""

import cv2
import numpy as np

from edge.perception.camera import Camera
from edge.sim.lighting import Lighting, fractal_noise
from edge.sim.view import View

WIDTH_PX, HEIGHT_PX, HORIZON_ROW = 1024, 256, 250
FOCAL_PX = 420.0
# Height and roughness in pixels, colour, and how much haze lies before each.
RIDGES = ((26, 10, 1.9, (84, 92, 74), 0.6), (9, 3.5, 1.25, (50, 74, 58), 0.22))


class Backdrop:
    def __init__(self, camera: Camera, lighting: Lighting, random: np.random.Generator) -> None:
        self._zoom = camera.focal_px / FOCAL_PX
        rise = np.linspace(1, 0, HEIGHT_PX // 4, dtype=np.float32)[:, None, None] ** 0.7
        sky = lighting.horizon + rise * (lighting.zenith - lighting.horizon)
        clouds = fractal_noise(random, (WIDTH_PX // 8, HEIGHT_PX // 4), octaves=5, growth=1.7)
        cover = (cv2.resize(clouds, None, fx=2, fy=1) * 0.45 + random.uniform(-0.5, 0.3)).clip(0, 0.9)[..., None]
        sky = sky + cover * (lighting.horizon.mean() * 1.08 - sky)
        self._panorama = cv2.resize(sky.clip(0, 255).astype(np.uint8), (WIDTH_PX, HEIGHT_PX))
        land = self._panorama[-80:]
        above = HORIZON_ROW - np.arange(HEIGHT_PX - len(land), HEIGHT_PX, dtype=np.float32)[:, None]
        mottle = 1 + 0.14 * fractal_noise(random, land.shape[1::-1], octaves=4, growth=1.0)[..., None]
        for height, roughness, growth, colour, haze in RIDGES:
            outline = random.uniform(0.3, 1.2) * height + roughness * fractal_noise(random, (WIDTH_PX, 2), 8, growth)[0]
            shade = mottle * (lighting.on_ground * colour * (1 - haze)) + lighting.horizon * haze
            land[:] = land + (outline.clip(1) - above).clip(0, 1)[..., None] * (shade - land)

    def picture(self, view: View) -> np.ndarray:
        """A new picture, of which only the part above the horizon is filled in."""
        camera = view.camera
        width, height = camera.size_wh
        picture = np.empty((height, width, 3), np.uint8)
        horizon = camera.vanishing_xy[1]
        sky = picture[: max(1, int(horizon) + 2)]
        turned = (np.angle(view.direction) + camera.yaw_rad) * FOCAL_PX + (WIDTH_PX - width / self._zoom) / 2
        to_panorama = np.array([[1 / self._zoom, 0, turned], [0, 1 / self._zoom, HORIZON_ROW - horizon / self._zoom]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cv2.warpAffine(self._panorama, to_panorama, sky.shape[1::-1], sky, flags, cv2.BORDER_REFLECT)
        return picture
