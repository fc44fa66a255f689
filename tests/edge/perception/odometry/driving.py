"""Rendered drives put through the odometry."""

import math
from functools import cache

import numpy as np

from edge.perception.camera import Camera
from edge.perception.odometry import CameraFacts, Odometry
from edge.sim.renderer import Renderer
from edge.sim.script import Drive, Motion, Road

CAMERA = Camera((400, 240), 60.0, 1.4, math.radians(2.5), math.radians(-1.5))
FACTS = CameraFacts(CAMERA.fov_deg, CAMERA.height_m)
CRUISE = Drive(CAMERA, 5.0, Motion.steady(0, 15), road=Road("country"), seed=1)


@cache
def frames_of(drive):
    return [(index / drive.fps, picture) for index, picture in enumerate(Renderer(drive).pictures())]


def drive_through(frames, facts=FACTS):
    odometry = Odometry(facts)
    return odometry, [(t, odometry.update(t, picture, None, None)) for t, picture in frames]


def column(readings, name, start_s=2.5, end_s=math.inf):
    return np.array([getattr(speed, name) for t, speed in readings if start_s <= t < end_s])
