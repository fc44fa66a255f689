"""Speed, yaw rate and distance from the road picture alone, calibrating the camera on the way."""

import math
from dataclasses import dataclass

import numpy as np

from edge.perception.camera import ASSUMED_FOV_DEG, ASSUMED_HEIGHT_M, Camera
from edge.perception.model import Model
from edge.perception.odometry import egomotion
from edge.perception.odometry.corners import CornerTracks
from edge.perception.odometry.ground import GroundFlow
from edge.perception.odometry.mount import Mount
from edge.perception.odometry.speed_filter import SpeedFilter
from edge.perception.odometry.window import Window
from edge.perception.road_scene import LaneSighting, RoadScene
from edge.results import Calibration, Speed


@dataclass(frozen=True)
class CameraFacts:
    fov_deg: float | None = None
    height_m: float | None = None
    model_fov_deg: float | None = None
    saved: Calibration | None = None


class Odometry:
    def __init__(self, facts: CameraFacts, model: Model | None = None) -> None:
        self._facts = facts
        self._fov_deg = facts.fov_deg or facts.model_fov_deg or ASSUMED_FOV_DEG
        self._height_m = facts.height_m or ASSUMED_HEIGHT_M
        self._mount = Mount(None)
        self._filter = SpeedFilter()
        self._window: Window | None = None
        self._t = self._yaw_rate = self._distance_m = 0.0
        self._attitude = self._stretch_attitude = np.zeros(3)
        self._boxes = np.empty((0, 4))

    def camera_for(self, size_wh: tuple[int, int]) -> Camera:
        pitch = -math.atan(self._mount.y.value)
        return Camera(size_wh, self._fov_deg, self._height_m, pitch, -math.atan(self._mount.x.value * math.cos(pitch)))

    @property
    def calibration(self) -> Calibration:
        camera = self.camera_for((2, 2))
        return Calibration(
            self._fov_deg, self._height_m, math.degrees(camera.pitch_rad), math.degrees(camera.yaw_rad), 0.0,
            self._mount.progress, "given" if self._facts.fov_deg else "assumed",
            "given" if self._facts.height_m else "assumed", self._mount.moved,
        )  # fmt: skip

    def update(self, t: float, picture: np.ndarray, scene: RoadScene | None, sighting: LaneSighting | None) -> Speed:
        size_wh = picture.shape[1::-1]
        if self._window is None or self._window.source_wh != size_wh:
            self._window = Window(size_wh, self._fov_deg)
            self.camera = self.camera_for(size_wh)
            self._corners, self._ground = CornerTracks(self._window), GroundFlow(self._window, self.camera)
            self._t = t - 0.05
        window, speed, seconds, self._t = self._window, self._filter, max(t - self._t, 1e-3), t
        grey = window.cut(picture)
        if scene:
            self._ground.mask(scene)
            self._boxes = window.boxes_from_source(scene.detections.boxes_xyxy[scene.detections.scores > 0.3])
        if flow := self._corners.follow(t, grey):
            angles = egomotion.rotation(flow, self._mount.heading, speed.heights_per_s, self._yaw_rate, window.focal_px)
            self._attitude = self._attitude + angles
            self._yaw_rate = float(angles[0]) / seconds
        speed.advance(seconds)
        speed.weigh_matches(self._ground.matches(t, grey, self._attitude, speed.heights_per_s), seconds)
        if self._corners.stretch_is_over:
            if stretch := self._corners.whole_stretch():
                speed.weigh_stillness(egomotion.still_share(stretch, window.focal_px))
                turned = self._attitude - self._stretch_attitude
                if heading := egomotion.heading_of(stretch, self._mount.heading, turned, window.focal_px):
                    doubt = 0.004**2 + (0.3 * self._yaw_rate) ** 2
                    self._mount.x.observe(heading.direction.real, heading.variance_xy[0] + doubt, stretch.seconds)
                    self._mount.y.observe(heading.direction.imag, heading.variance_xy[1] + doubt, stretch.seconds)
                    self.camera = self.camera_for(size_wh)
                    self._ground.aim(self.camera)
            self._corners.begin_stretch(self._mount.y.value, self._boxes, self._yaw_rate)
            self._stretch_attitude = self._attitude
        speed.conclude()
        mps, valid = speed.heights_per_s * self._height_m, speed.certainty > 0.7
        self._distance_m += abs(mps) * seconds * valid
        return Speed(mps, math.hypot(speed.std * self._height_m, 0.05 * mps), valid, self._yaw_rate, self._distance_m)
