"""The drives that the demo and the benchmark play."""

import math

import numpy as np

from edge.perception.camera import Camera
from edge.sim.script import Actor, Drive, Kind, Motion, Road

LANE_M = 3.6
HEAVY_TRAFFIC: tuple[Kind, ...] = ("car", "car", "car", "car", "car", "van", "truck")


def demo_drive(size_wh: tuple[int, int] = (640, 360), seed: int = 3) -> Drive:
    """Traffic and a bend; we wander over the right-hand line at 8 s, and the car ahead brakes hard at 14 s."""
    bend = ((40.0, 0.0), (90.0, -1 / 450), (170.0, -1 / 450), (220.0, 0.0))
    actors = (
        Actor("car", Motion(40, ((14.0, 22.0), (14.2, 21.5), (17.8, 3.5), (19.0, 3.5), (23.0, 9.0)))),
        Actor("car", Motion.steady(-8, 27), Motion.steady(-LANE_M)),
        Actor("van", Motion.steady(30, 25), Motion.steady(-LANE_M - 0.1)),
        Actor("car", Motion.steady(-70, 27), Motion.steady(-LANE_M + 0.2)),
        Actor("truck", Motion.steady(14, 17), Motion.steady(LANE_M)),
        Actor("car", Motion.steady(75, 19.5), Motion.steady(LANE_M + 0.1)),
    )
    along = Motion(0, ((16.6, 22.0), (19.0, 4.0), (20.0, 4.0)))
    across = Motion.shifting(0, (6.5, 9.5, 1.15), (9.6, 12.0, -1.15))
    return Drive(_camera(size_wh), 20.0, along, across, Road(curvatures=bend), actors, seed=seed)


def heavy_traffic_drive(size_wh: tuple[int, int] = (640, 360), seed: int = 5) -> Drive:
    """Five full lanes that slide past each other, with some twenty vehicles in sight."""
    random, actors = np.random.default_rng(seed), []
    for lane, speed_mps in zip(range(-2, 3), (18.0, 16.5, 15.0, 14.0, 12.5), strict=True):
        ahead_m = 22.0 if lane == 0 else min(0.0, (15 - speed_mps) * 15) + random.uniform(4, 12)
        while ahead_m < 120:
            kind = HEAVY_TRAFFIC[random.integers(len(HEAVY_TRAFFIC) - 2 * (abs(lane) < 2))]
            across = Motion.steady(lane * LANE_M + random.normal(0, 0.2))
            actors.append(Actor(kind, Motion.steady(ahead_m, speed_mps), across))
            ahead_m += random.uniform(14, 22) + 8 * (kind == "truck")
    road = Road(lanes_left=2, lanes_right=2, curvatures=((0.0, 0.0), (150.0, 1 / 700)))
    return Drive(_camera(size_wh), 15.0, Motion.steady(0, 15), Motion(), road, tuple(actors), seed=seed)


def _camera(size_wh: tuple[int, int]) -> Camera:
    return Camera(size_wh, 62.0, 1.3, math.radians(1.5), math.radians(0.5), bonnet_share=0.08)
