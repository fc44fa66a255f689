"""All that is known of the road camera: what the user gave, what was saved, and what driving shows."""

import math
from dataclasses import dataclass
from statistics import median
from typing import Literal

import numpy as np

from edge.perception.camera import ASSUMED_FOV_DEG, Camera, focal_px
from edge.perception.odometry.bonnet import Bonnet
from edge.perception.odometry.egomotion import Heading
from edge.perception.odometry.height import Height
from edge.perception.odometry.lenses import OFTEN_COPIED_FOV_DEG
from edge.perception.odometry.mount import UNKNOWN_STD, Axis, Nod
from edge.perception.road.scene import LaneSighting, RoadScene
from edge.results import Calibration

LensSource = Literal["assumed", "given", "camera_model", "calibrated"]
# Standard deviations of the scale, as shares.
LENS_SPREAD = {"assumed": 0.35, "given": 0.01, "camera_model": 0.02, "calibrated": 0.01}
KNOWN_HEIGHT_SPREAD = 0.025
SETTLED_YAW_STD, SETTLED_PITCH_STD = 0.003, 0.0015
# Standard deviations of one stretch's sighting of the heading, in tangents, beyond those of its own fit.
FLOW_DOUBT, SLANT_DOUBT, LANE_DOUBT = 0.007, 0.008, 0.006
NOD_SLANT_DOUBT, NOD_LANE_DOUBT = 0.003, 0.01
# In a bend the camera travels sideways, and the lanes lead elsewhere; per radian and camera height.
BEND_DOUBT = 2.0
# How far under the horizon the visible road ends, give or take as much again.
ROAD_END = 0.035
LEAST_ROAD = 0.1
# A wrong heading also bends the measured pitching, which hides part of the slant.
SLANT_GAIN = 1.3


@dataclass(frozen=True)
class CameraFacts:
    """What is known before the first frame. The user's values win over the others."""

    fov_deg: float | None = None
    height_m: float | None = None
    model_fov_deg: float | None = None
    """Of this model of camera."""
    saved: Calibration | None = None

    def lens(self) -> tuple[float, LensSource]:
        if self.fov_deg:
            return self.fov_deg, "given"
        if self.saved and self.saved.lens_source == "calibrated":
            return self.saved.fov_deg, "calibrated"
        return (self.model_fov_deg, "camera_model") if self.model_fov_deg else (ASSUMED_FOV_DEG, "assumed")


class SelfCalibration:
    def __init__(self, facts: CameraFacts) -> None:
        self.fov_deg, self._lens_source = facts.lens()
        saved = facts.saved
        remembered: tuple[float | None, float | None] = None, None
        if saved and saved.progress > 0.5:
            # The same place in the picture, even if the lens has since been given anew.
            then = Camera((2, 2), saved.fov_deg, 1, math.radians(saved.pitch_deg), math.radians(saved.yaw_deg))
            focal = focal_px(2, self.fov_deg)
            remembered = (then.vanishing_xy[0] - 1) / focal, (then.vanishing_xy[1] - 1) / focal
        self._x, self._y, self._nod = (
            Axis(remembered[0], SETTLED_YAW_STD),
            Axis(remembered[1], SETTLED_PITCH_STD),
            Nod(),
        )
        self._bonnet = Bonnet(saved.bonnet_share if saved else 0.0)
        self._height = Height(saved.height_m if saved and saved.height_source == "estimated" else None)
        self._given_height_m = facts.height_m
        # A height fitted to reference speeds holds only with the lens it was fitted with.
        fitted = saved and saved.height_source == "calibrated" and math.isclose(saved.fov_deg, self.fov_deg)
        self._fitted_height_m = saved.height_m if saved and fitted else None
        self._sightings: list[complex] = []

    @property
    def heading(self) -> complex:
        return complex(self._x.value, self._y.value)

    @property
    def height_m(self) -> float:
        return self._given_height_m or self._fitted_height_m or self._height.metres

    def camera(self, size_wh: tuple[int, int], nodding: bool = False) -> Camera:
        pitch = -math.atan(self._y.value + self._nod.value * nodding)
        yaw = -math.atan(self._x.value * math.cos(pitch))
        return Camera(size_wh, self.fov_deg, self.height_m, pitch, yaw, self._bonnet.share)

    @property
    def horizon_std(self) -> float:
        return math.sqrt(self._y.variance + self._nod.variance / 4)

    @property
    def scale_spread(self) -> float:
        """The standard deviation that lens and height give a speed, as a share of it."""
        if self._fitted_height_m and not self._given_height_m:
            return KNOWN_HEIGHT_SPREAD
        height = KNOWN_HEIGHT_SPREAD if self._given_height_m else self._height.spread
        doubtful = self._lens_source == "camera_model" and self.fov_deg in OFTEN_COPIED_FOV_DEG
        return math.hypot(height, LENS_SPREAD["assumed" if doubtful else self._lens_source])

    def result(self) -> Calibration:
        camera = self.camera((2, 2))
        learnt: Literal["estimated", "assumed"] = "estimated" if self._height.estimated else "assumed"
        return Calibration(
            fov_deg=self.fov_deg,
            height_m=self.height_m,
            pitch_deg=math.degrees(camera.pitch_rad),
            yaw_deg=math.degrees(camera.yaw_rad),
            bonnet_share=self._bonnet.share,
            progress=min(self._x.progress, self._y.progress),
            lens_source=self._lens_source,
            height_source="given" if self._given_height_m else "calibrated" if self._fitted_height_m else learnt,
            mount_moved=self._x.jumped or self._y.jumped,
        )

    def note_lanes(self, sighting: LaneSighting, camera: Camera) -> None:
        if sighting.vanishing_measured and min(sighting.left_confidence, sighting.right_confidence) > 0.5:
            middle = complex(*camera.size_wh) / 2
            self._sightings.append((complex(*sighting.vanishing_xy) - middle) / camera.focal_px)

    def guess_horizon(self, scene: RoadScene, camera: Camera) -> bool:
        """A start, while nothing is known: the road ends a little under the horizon."""
        if self._y.variance < UNKNOWN_STD**2 / 2:
            return False
        surface = scene.surface
        road_rows = np.flatnonzero(np.count_nonzero(surface.drivable > 128, axis=1) > 2)
        if len(road_rows) * surface.cell_px < LEAST_ROAD * camera.focal_px:
            return False
        top = surface.origin_xy[1] + int(road_rows[0]) * surface.cell_px
        self._y.value, self._y.variance = float(top - camera.size_wh[1] / 2) / camera.focal_px - ROAD_END, ROAD_END**2
        self._bonnet.observe(scene, top)
        return True

    def learn_sizes(self, scene: RoadScene, sighting: LaneSighting | None, camera: Camera) -> None:
        self._bonnet.observe(scene, camera.vanishing_xy[1])
        if not (self._given_height_m or self._fitted_height_m) and self._y.variance < 0.015**2:
            self._height.observe(scene, sighting, camera)

    def nod(self, pitched_rad: float, seconds: float) -> None:
        self._nod.advance(pitched_rad, seconds)

    def learn_heading(
        self, flow: Heading | None, slant: tuple[float, float] | None, bend: float, resting: bool
    ) -> None:
        """Ends a stretch. `bend` is in radians per camera height driven."""
        bend_variance = (BEND_DOUBT * bend) ** 2
        horizons = []
        if slant:
            horizon = self._y.value + self._nod.value + SLANT_GAIN * slant[0]
            self._y.observe(horizon, slant[1] + SLANT_DOUBT**2)
            horizons.append((horizon, slant[1] + NOD_SLANT_DOUBT**2))
        if flow:
            self._x.observe(flow.direction.real, flow.variance_xy[0] + FLOW_DOUBT**2 + bend_variance)
            self._y.observe(flow.direction.imag, flow.variance_xy[1] + FLOW_DOUBT**2 + bend_variance)
        # At rest the same lines are seen over and over, which is worth one look.
        if self._sightings and not (resting and self._y.variance < 0.02**2):
            horizon = median(point.imag for point in self._sightings)
            self._x.observe(median(point.real for point in self._sightings), 4 * LANE_DOUBT**2 + 25 * bend_variance)
            self._y.observe(horizon, LANE_DOUBT**2 + bend_variance)
            horizons.append((horizon, NOD_LANE_DOUBT**2 + bend_variance))
        self._sightings.clear()
        for horizon, variance in horizons:
            self._nod.observe(horizon - self._y.value, variance + self._y.variance)
