"""Rendered drives over the whole range of speeds, lenses and mounts, as extra training data."""

import math

import numpy as np

from edge.capture.frames import PictureSource
from edge.perception.camera import Camera
from edge.sim.renderer import Renderer
from edge.sim.script import Conditions, Drive, Light, Motion, Road, Setting
from train.speed.flow_cache import FlowCache, Flows

SECONDS = 3.0
SIZE_WH = (480, 270)
LIGHTS: tuple[Light, ...] = ("sun", "overcast", "dusk", "night")
SETTINGS: tuple[Setting, ...] = ("motorway", "country", "town")


def rendered_flows(cache: FlowCache, seed: int) -> Flows:
    name, drive = f"rendered {seed}", _drive(seed)
    if not cache.holds(name, repr(drive)):
        frames = PictureSource(name, Renderer(drive).pictures(), SIZE_WH, drive.fps)
        truth = np.array([drive.speed_mps(frame / drive.fps) for frame in range(drive.frame_count)])
        cache.add(name, repr(drive), frames, truth, drive.camera)
    return cache.read(name)


def _drive(seed: int) -> Drive:
    uniform = np.random.default_rng(seed).uniform
    camera = Camera(SIZE_WH, uniform(40, 95), uniform(1.1, 1.8), math.radians(uniform(-1, 6)), 0, uniform(0, 0.2))
    start = uniform(-3, 36)
    along = Motion(0, ((0.0, start), (SECONDS, start + uniform(-5, 5))))
    road = Road(SETTINGS[seed % 3], curvatures=((0.0, uniform(-1.5, 1.5) / max(start, 10) ** 2),))
    return Drive(camera, SECONDS, along, road=road, conditions=Conditions(LIGHTS[seed % 4]), seed=seed)
