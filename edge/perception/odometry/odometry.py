"""Speed, yaw rate and distance from the road picture alone, calibrating the camera on the way."""

import math

import numpy as np

from edge.perception.camera import Camera
from edge.perception.model import Model
from edge.perception.odometry import egomotion
from edge.perception.odometry.corners import CornerTracks
from edge.perception.odometry.dense import DenseFlow, learnt_speed
from edge.perception.odometry.ground import GroundFlow
from edge.perception.odometry.repeats import Repeats
from edge.perception.odometry.self_calibration import CameraFacts, SelfCalibration
from edge.perception.odometry.slant import Slant
from edge.perception.odometry.speed_filter import SpeedFilter
from edge.perception.odometry.window import Window
from edge.perception.road.scene import LaneSighting, RoadScene
from edge.results import Calibration, Speed

# Frames closer than this add cost and no travel; further apart, they share no road.
SHORTEST_STEP_S, LONGEST_STEP_S = 0.03, 0.5
LEAST_STD_MPS = 0.15
# Until the horizon is found only a crawl can be told, as an error in pitch is an error in scale.
MOST_HORIZON_SPREAD, CRAWL_MPS = 0.3, 3.0
MASK_SCORE, MASK_EVERY_S = 0.3, 0.13
# A step in pitch, or in the bonnet's share, after which the road is seen anew.
NEW_PITCH_RAD, NEW_BONNET = 0.01, 0.05


class Odometry:
    def __init__(self, facts: CameraFacts, model: Model | None = None) -> None:
        """`model` is a speed network, whose reading joins that of the geometry."""
        self._known, self._model = SelfCalibration(facts), model
        self._filter = SpeedFilter()
        self._t = self._yaw_rate = self._distance_m = 0.0
        self._attitude = self._stretch_attitude = np.zeros(3)
        self._scene: RoadScene | None = None
        self._sighting: LaneSighting | None = None
        self._speed = Speed(0.0, self._filter.std, False)
        self.camera = self._known.camera((0, 0))
        """In the pixels of the last picture."""

    def camera_for(self, size_wh: tuple[int, int]) -> Camera:
        return self.camera if size_wh == self.camera.size_wh else self._known.camera(size_wh)

    @property
    def calibration(self) -> Calibration:
        return self._known.result()

    def update(self, t: float, picture: np.ndarray, scene: RoadScene | None, sighting: LaneSighting | None) -> Speed:
        """The scene and the sighting may be those of the frame before."""
        size_wh = picture.shape[1], picture.shape[0]
        if size_wh != self.camera.size_wh:
            self._restart(t, size_wh)
        if scene and scene.size_wh == size_wh:
            self._scene, self._sighting = scene, sighting
            if not self._manoeuvring and self._known.guess_horizon(scene, self.camera):
                self._aim()
            if sighting:
                self._known.note_lanes(sighting, self.camera)
        if 0 <= t - self._t < SHORTEST_STEP_S:
            return self._speed
        grey = self._window.cut(picture)
        if self._repeats.is_repeat(grey, t - self._t, moving=self._speed.valid and abs(self._speed.mps) > 2):
            frozen = abs(t - self._t) > LONGEST_STEP_S
            return Speed(self._speed.mps, self._speed.std, False, 0.0, self._distance_m) if frozen else self._speed
        if not 0 < t - self._t < LONGEST_STEP_S:
            self._restart(t, size_wh)
        seconds, self._t = t - self._t, t
        self._follow_rotation(t, grey)
        self._follow_road(t, grey, seconds)
        if self._corners.stretch_is_over:
            self._end_stretch()
        self._filter.conclude(seconds)
        self._speed = self._reading(seconds)
        return self._speed

    @property
    def _manoeuvring(self) -> bool:
        """Then walls and parked cars fill the view, and teach nothing of the camera."""
        return self._speed.valid and abs(self._speed.mps) < CRAWL_MPS

    def _restart(self, t: float, size_wh: tuple[int, int]) -> None:
        """Forgets the pictures and the speed, and keeps the calibration."""
        self.camera = self._known.camera(size_wh)
        self._window = Window(size_wh, self._known.fov_deg)
        self._corners, self._ground = CornerTracks(self._window), GroundFlow(self._window, self.camera)
        self._still_share = 0.0
        self._dense = DenseFlow(self._window)
        self._filter, self._slant, self._repeats = SpeedFilter(), Slant(), Repeats()
        self._scene = self._sighting = None
        self._masked_t, self._t, self._yaw_rate = -math.inf, t - 2 * SHORTEST_STEP_S, 0.0

    def _follow_rotation(self, t: float, grey: np.ndarray) -> None:
        if flow := self._corners.follow(t, grey):
            heading, speed = self._known.heading, self._filter.heights_per_s
            angles = egomotion.rotation(flow, heading, speed, self._yaw_rate, self._window.focal_px)
            self._attitude = self._attitude + angles
            self._yaw_rate = float(angles[0]) / flow.seconds
        else:
            self._yaw_rate *= 0.8

    def _follow_road(self, t: float, grey: np.ndarray, seconds: float) -> None:
        if self._scene and t - self._masked_t > MASK_EVERY_S:
            self._ground.mask(self._scene.surface, self._boxes())
            self._masked_t = t
        expected = self._filter.heights_per_s
        match = self._ground.match(t, grey, self._attitude, expected)
        self._filter.advance(seconds)
        if match:
            if match.long and self._filter.valid:
                self._slant.add(match, expected)
            self._filter.weigh_match(match, seconds)
        self._filter.weigh_stillness(self._still_share, seconds)
        if self._model and (flow := self._dense.follow(t, grey, self.camera)) is not None:
            self._filter.weigh_measurement(*learnt_speed(self._model, flow), seconds)

    def _end_stretch(self) -> None:
        focal_px, speed, heading = self._window.focal_px, self._filter.heights_per_s, None
        resting = self._filter.valid and abs(speed) < 0.5
        turned, self._still_share = self._attitude - self._stretch_attitude, 0.0
        if stretch := self._corners.whole_stretch():
            self._still_share = egomotion.still_share(stretch, focal_px)
            if not resting:
                heading = egomotion.heading_of(stretch, self._known.heading, turned, focal_px)
        if heading:
            self._filter.weigh_expansion(heading.expansion_per_s)
        slant = self._slant.horizon_error(self._ground.band_distances)
        bend = abs(self._yaw_rate) / max(abs(speed) if self._filter.valid else 5, 1)
        self._known.nod(float(turned[1]), self._corners.stretch_s)
        self._known.learn_heading(heading, slant, bend, resting)
        if self._scene and not self._manoeuvring:
            self._known.learn_sizes(self._scene, self._sighting, self._known.camera(self.camera.size_wh, nodding=True))
        self._aim()
        boxes = self._window.boxes_from_source(self._boxes())
        self._corners.begin_stretch(self._known.heading.imag, boxes, self._yaw_rate)
        self._stretch_attitude, self._scene = self._attitude, None

    def _aim(self) -> None:
        before, after = self.camera, self._known.camera(self.camera.size_wh)
        self.camera = after
        if (
            abs(before.pitch_rad - after.pitch_rad) > NEW_PITCH_RAD
            or abs(before.bonnet_share - after.bonnet_share) > NEW_BONNET
        ):
            self._filter.doubt()
        self._ground.aim(self._known.camera(self.camera.size_wh, nodding=True))

    def _boxes(self) -> np.ndarray:
        if self._scene is None:
            return np.empty((0, 4))
        return self._scene.detections.boxes_xyxy[self._scene.detections.scores > MASK_SCORE]

    def _reading(self, seconds: float) -> Speed:
        height_m = self._known.height_m
        mps = self._filter.heights_per_s * height_m
        horizon_spread = 2 * self._ground.typical_distance * self._known.horizon_std
        spread = math.hypot(horizon_spread, self._known.scale_spread, self._ground.doubt)
        std = math.hypot(self._filter.std * height_m, spread * mps, LEAST_STD_MPS)
        valid = self._filter.valid and (horizon_spread < MOST_HORIZON_SPREAD or abs(mps) < CRAWL_MPS)
        self._distance_m += abs(mps) * seconds * valid
        return Speed(mps, std, valid, self._yaw_rate, self._distance_m)
