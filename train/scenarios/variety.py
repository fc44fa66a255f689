"""Random cameras, roads and weather, shared by the training stills and the trials."""

import math

import numpy as np

from edge.perception.camera import Camera
from edge.sim.script import Conditions, Light, Road, Setting

LIGHTS: tuple[Light, ...] = ("sun", "sun", "sun", "overcast", "overcast", "dusk", "night")
SETTINGS: tuple[Setting, ...] = ("motorway", "motorway", "country", "town")


def random_camera(random: np.random.Generator, size_wh: tuple[int, int], fov_deg: float) -> Camera:
    """Mounted by eye: a little off level and off straight, and usually seeing some bonnet."""
    pitch_rad, yaw_rad = math.radians(random.uniform(-2, 4)), math.radians(random.uniform(-2, 2))
    bonnet_share = random.uniform(0.05, 0.16) if random.random() < 0.7 else 0.0
    return Camera(size_wh, fov_deg, random.uniform(1.15, 1.55), pitch_rad, yaw_rad, bonnet_share)


def random_conditions(random: np.random.Generator) -> Conditions:
    light = LIGHTS[random.integers(len(LIGHTS))]
    dark = light == "night"
    return Conditions(
        light,
        noise=random.uniform(1.5, 3.5) + dark,
        blur_px=random.uniform(0.5, 0.9),
        bounce_deg=random.uniform(0.08, 0.22),
        shutter_s=0.008 if dark else 0.002,
    )


def random_road(random: np.random.Generator, curvature: float = 0.0) -> Road:
    setting = SETTINGS[random.integers(len(SETTINGS))]
    motorway = setting == "motorway"
    lanes = random.integers(2, 5) if motorway else random.integers(1, 3)
    lanes_left = int(random.integers(lanes))
    return Road(
        setting,
        lane_width_m=random.uniform(3.45, 3.75) if motorway else random.uniform(3.25, 3.65),
        lanes_left=lanes_left,
        lanes_right=int(lanes - 1 - lanes_left),
        oncoming_lanes=0 if motorway else int(lanes),
        shoulder_m=random.uniform(0.4, 3.0),
        curvatures=((0.0, curvature),),
    )
