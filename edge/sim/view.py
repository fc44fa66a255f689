"""Where the camera is at one moment, and how the world falls on its picture."""

import dataclasses
import math

import numpy as np

from edge.sim.script import Drive, Motion, Road

NEAREST_M = 0.4
BOUNCE_HZ = np.array([0.35, 1.1, 1.6, 4.3])
BOUNCE_SHARES = np.array([0.6, 0.95, 0.8, 0.3])
FULL_BOUNCE_MPS = 10.0
DIVE_RAD_PER_MPS2 = math.radians(0.15)
DIVE_SETTLES_S = 0.4


def pose(road: Road, along: Motion, across: Motion, t: float) -> tuple[complex, complex]:
    """A place on the map, and the direction of travel as a unit number; reversing does not turn it round."""
    along_m, forward_mps = along.position(t), along.rate(t)
    slip = math.atan2(across.rate(t) * math.copysign(1, forward_mps), abs(forward_mps))
    return complex(road.place(along_m, across.position(t))), np.exp(1j * (road.heading_rad(along_m) + slip))


class View:
    def __init__(self, drive: Drive, t: float) -> None:
        self.t = t
        self.along_m = drive.along.position(t)
        self.place, self.direction = pose(drive.road, drive.along, drive.across, t)
        self.camera = dataclasses.replace(drive.camera, pitch_rad=drive.camera.pitch_rad + _pitching_rad(drive, t))

    def relative(self, places: np.ndarray | complex) -> np.ndarray:
        """From the map to ahead_m + 1j * right_m."""
        return np.asarray(places - self.place) / self.direction

    def project(self, relative: np.ndarray, up_m: np.ndarray | float = 0.0) -> np.ndarray:
        """Pixels. What is beside or behind us slides forward, which clips edges that run along the road."""
        points = np.empty((*relative.shape, 3))
        points[..., 0], points[..., 1] = relative.imag, self.camera.height_m - up_m
        points[..., 2] = np.maximum(relative.real, NEAREST_M + np.abs(relative.imag) * 0.2)
        projected = points @ self.camera.projection.T
        return projected[..., :2] / projected[..., 2:]


def _pitching_rad(drive: Drive, t: float) -> float:
    """The body bounces on its springs, and dives under braking."""
    phases = drive.random(0).uniform(0, math.tau, len(BOUNCE_HZ))
    speed_mps = drive.along.rate(t)
    size = math.radians(drive.conditions.bounce_deg) * min(1.0, abs(speed_mps) / FULL_BOUNCE_MPS)
    braking_mps2 = (drive.along.rate(t - DIVE_SETTLES_S) - speed_mps) / DIVE_SETTLES_S
    return size * float(BOUNCE_SHARES @ np.sin(math.tau * BOUNCE_HZ * t + phases)) + braking_mps2 * DIVE_RAD_PER_MPS2
