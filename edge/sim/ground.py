"""Projects the road's surface into the picture, filtered so that it neither flickers nor aliases at any speed."""

import math

import cv2
import numpy as np

from edge.sim import surface
from edge.sim.lighting import Lighting
from edge.sim.script import Drive
from edge.sim.view import View

LEVELS = 9
# Along a row the map is nearly linear, so it is worked out once for this many pixels.
CELL_PX = 32
# Near the horizon a line moves sideways by more than its width from row to row.
FAR_ROWS, FAR_SAMPLES = 36, 3
LOOK_AHEAD_M = np.r_[-20:100:2.0, 100:600:10.0]
STRAIGHT = 1e-6


class Ground:
    def __init__(self, drive: Drive, lighting: Lighting, random: np.random.Generator) -> None:
        self._drive = drive
        camera = drive.camera
        self._start_m = random.uniform(0, surface.LENGTH_M)
        self._levels = [surface.paint_surface(drive.road, lighting, random)]
        for level in range(1, LEVELS):
            # A pixel's footprint grows with distance across the road, and with its square along it.
            across_m = math.sqrt(2**level / surface.ROWS_PER_M * camera.height_m / camera.focal_px)
            columns = self._levels[-1].shape[1]
            columns //= 2 if surface.WIDTH_M / columns < across_m * 0.7 else 1
            size_wh = columns, surface.ROWS >> level
            self._levels.append(cv2.resize(self._levels[-1], size_wh, interpolation=cv2.INTER_LINEAR))
        self._columns = (np.arange(math.ceil(camera.size_wh[0] / CELL_PX) + 2) - 0.5) * CELL_PX
        self._night_gain = _night_gain(drive, lighting) if lighting.dark else None

    def draw(self, picture: np.ndarray, view: View) -> None:
        height, width = picture.shape[:2]
        horizon = view.camera.vanishing_xy[1]
        top = max(0, math.ceil(horizon))
        if top >= height:
            return
        near = min(top + FAR_ROWS, height)
        far_count = (near - top) * FAR_SAMPLES
        rows = np.r_[top + (np.arange(far_count) + 0.5) / FAR_SAMPLES, np.arange(near, height) + 0.5]
        sampled = self._sample(view, rows)
        picture[top:near] = cv2.resize(sampled[:far_count], (width, near - top), interpolation=cv2.INTER_AREA)
        picture[near:] = sampled[far_count:]
        if self._night_gain is not None:
            cv2.multiply(picture[top:], self._night_gain[top:], dst=picture[top:], scale=1 / 255)

    def _sample(self, view: View, rows: np.ndarray) -> np.ndarray:
        camera, width = view.camera, view.camera.size_wh[0]
        along_m, across_m, depth_m = self._road_places(view, rows)
        smear_m = abs(self._drive.along.rate(view.t)) * self._drive.conditions.shutter_s
        footprint_m = np.maximum(depth_m**2 / (camera.focal_px * camera.height_m), smear_m)
        levels = np.ceil(np.log2(footprint_m * surface.ROWS_PER_M)).clip(0, LEVELS - 1).astype(int)
        tile_rows, tile_columns = np.array([tile.shape[:2] for tile in self._levels])[levels].T[..., None]
        lengths = (along_m + self._start_m) / surface.LENGTH_M
        lengths -= np.floor(lengths[:, lengths.shape[1] // 2, None])
        widths = (across_m - surface.left_edge_m(self._drive.road)) / surface.WIDTH_M
        map_x, map_y = (
            cv2.resize(coarse.astype(np.float32), None, fx=CELL_PX, fy=1)[:, CELL_PX : CELL_PX + width]
            for coarse in (widths * tile_columns - 0.5, lengths * tile_rows - 0.5)
        )
        sampled = np.empty((len(rows), width, 3), np.uint8)
        bounds = [0, *(np.flatnonzero(np.diff(levels)) + 1), len(rows)]
        for band in map(slice, bounds, bounds[1:]):
            tile = self._levels[levels[band.start]]
            inside_x = map_x[band].clip(0, tile.shape[1] - 2)
            cv2.remap(tile, inside_x, map_y[band], cv2.INTER_LINEAR, sampled[band], cv2.BORDER_WRAP)
        return sampled

    def _road_places(self, view: View, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Along and across the road for each row and coarse column, and each row's depth."""
        road = self._drive.road
        ground = view.camera.to_ground(np.stack(np.meshgrid(self._columns, rows), axis=-1))
        relative = ground[..., 1] + 1j * ground[..., 0]
        to_optical_axis = np.exp(-1j * view.camera.yaw_rad)
        depth_m = (relative[:, 0] * to_optical_axis).real
        # Each row is placed on the circle that fits the road where the road crosses it.
        ahead_m = view.along_m + LOOK_AHEAD_M
        road_depth_m = (view.relative(road.place(ahead_m, 0.0)) * to_optical_axis).real
        crossing_m = np.interp(depth_m, np.maximum.accumulate(road_depth_m), ahead_m)[:, None]
        local = relative * view.direction + view.place - road.place(crossing_m, 0.0)
        local *= np.exp(-1j * road.heading_rad(crossing_m))
        curvature = road.curvature(crossing_m)
        curvature[np.abs(curvature) < STRAIGHT] = STRAIGHT
        from_centre = 1 + 1j * curvature * local
        return crossing_m + np.angle(from_centre) / curvature, (1 - np.abs(from_centre)) / curvature, depth_m


def _night_gain(drive: Drive, lighting: Lighting) -> np.ndarray:
    width, height = drive.camera.size_wh
    rows = np.maximum(np.arange(2, height, 4.0), drive.camera.vanishing_xy[1] + 0.5)
    ground = drive.camera.to_ground(np.stack(np.meshgrid(np.arange(2, width, 4.0), rows), axis=-1))
    gain = lighting.ambient + lighting.beam(ground[..., 1] + 1j * ground[..., 0])[..., None] * (0.85, 0.95, 1.0)
    return cv2.resize((gain * 255).clip(0, 255).astype(np.uint8), (width, height))
