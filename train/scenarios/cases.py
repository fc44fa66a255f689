"""The situations in which a warning must come, or must not. Each builds a different trial for every seed."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from edge.config.alerts import AlertSettings
from edge.results import AlertKind
from edge.sim.script import Actor, Drive, Kind, Motion
from train.scenarios.variety import random_camera, random_conditions, random_road

TEST_MPS = 72 / 3.6
TOWN_MPS = 40 / 3.6
BUMPER_M, HALF_WIDTH_M = AlertSettings().bumper_ahead_m, AlertSettings().vehicle_width_m / 2
LINE_HALF_WIDTH_M = 0.075
# The pipeline starts cold, and has this long before anything happens.
LEAD_IN_S = 2.0
FIRST_IMPACT_S, EARLIEST_IMPACT_S = 5.5, 4.0
# A trial runs on a little past its deadline, to show how late a late warning is.
RUN_ON_S = 0.3
DEPARTURE_WINDOW_M = (0.75, -0.3)
LEADS: tuple[Kind, ...] = ("car",) * 8 + ("van", "truck")
TIMES_S = np.arange(0, 20, 0.01)
MAX_TRIALS = 100_000


@dataclass(frozen=True)
class Trial:
    """The drive's first alert must be `expected`, within `window_s`. With None there must be no alert."""

    drive: Drive
    expected: AlertKind | None = None
    window_s: tuple[float, float] = (0.0, 0.0)
    margin: Callable[[float], float] | None = None
    """At a given time: seconds to impact, or metres from tyre to line."""


def stopped_lead(base: Drive, random: np.random.Generator) -> Trial:
    return _collision(base, _lead(Motion.steady(BUMPER_M + FIRST_IMPACT_S * TEST_MPS), random), by_s=2.1)


def braking_lead(base: Drive, random: np.random.Generator) -> Trial:
    """30 m ahead at our speed, it builds up to 0.3 g within 1.5 s."""
    ramp_s, braking_mps2 = random.uniform(0.5, 1.5), 0.3 * 9.81
    ramp = [(LEAD_IN_S + ramp_s * x, TEST_MPS - braking_mps2 * ramp_s * x * x / 2) for x in np.linspace(0, 1, 6)]
    stop = ramp[-1][0] + ramp[-1][1] / braking_mps2, 0.0
    return _collision(base, _lead(Motion(BUMPER_M + 30, (*ramp, stop)), random), by_s=2.4)


def slower_lead(base: Drive, random: np.random.Generator) -> Trial:
    lead_mps = 32 / 3.6
    along = Motion.steady(BUMPER_M + FIRST_IMPACT_S * (TEST_MPS - lead_mps), lead_mps)
    return _collision(base, _lead(along, random), by_s=2.0)


def crossing_person(base: Drive, random: np.random.Generator) -> Trial:
    """At 40 km/h; they walk in from either side, to be struck by the middle half of the bumper."""
    impact_s, walking_mps = 4.2, random.choice([-1, 1]) * 5 / 3.6
    across = Motion.steady(random.uniform(-0.45, 0.45) - walking_mps * impact_s, walking_mps)
    person = Actor("person", Motion.steady(BUMPER_M + impact_s * TOWN_MPS), across)
    return _collision(dataclasses.replace(base, along=Motion.steady(0, TOWN_MPS)), person, by_s=1.5)


def cyclist_ahead(base: Drive, random: np.random.Generator) -> Trial:
    """At 40 km/h, behind one who rides at 15."""
    riding_mps = 15 / 3.6
    along = Motion.steady(BUMPER_M + 4.2 * (TOWN_MPS - riding_mps), riding_mps)
    cyclist = Actor("cyclist", along, Motion.steady(random.uniform(-0.2, 0.6)))
    return _collision(dataclasses.replace(base, along=Motion.steady(0, TOWN_MPS)), cyclist, by_s=1.7)


def drift(base: Drive, random: np.random.Generator) -> Trial:
    side, drift_mps = random.choice([-1, 1]), random.uniform(0.2, 1.0)
    across = Motion(0.0, ((LEAD_IN_S - 0.3, 0.0), (LEAD_IN_S + 0.3, side * drift_mps)))
    room_m = base.road.lane_width_m / 2 - LINE_HALF_WIDTH_M - HALF_WIDTH_M

    def gap_m(t: float) -> float:
        return room_m - side * across.position(t)

    earliest_s, latest_s = (next(t for t in TIMES_S if gap_m(t) < limit_m) for limit_m in DEPARTURE_WINDOW_M)
    drive = dataclasses.replace(base, across=across, duration_s=latest_s + RUN_ON_S)
    return Trial(drive, "lane_departure", (max(earliest_s, LEAD_IN_S - 0.3), latest_s), gap_m)


def next_lane(base: Drive, random: np.random.Generator) -> Trial:
    """We pass one that stands or crawls."""
    side, other_mps = random.choice([-1, 1]), random.choice([0.0, 9.0])
    road = dataclasses.replace(base.road, lanes_left=1, lanes_right=1)
    along = Motion.steady(4.2 * (TEST_MPS - other_mps), other_mps)
    other = _lead(along, random, side * road.lane_width_m)
    return Trial(dataclasses.replace(base, road=road, actors=(other,), duration_s=4.2))


def parked_on_bend(base: Drive, random: np.random.Generator) -> Trial:
    """It stands just outside the lane on the outside of the bend, so that for a while it is dead ahead."""
    side, parked_m = random.choice([-1, 1]), 4.2 * TEST_MPS
    bend_m = parked_m - random.uniform(30, 60)
    curvatures = ((bend_m - 20, 0.0), (bend_m, -side / random.uniform(180, 400)))
    one_lane = {"lanes_left": 0, "lanes_right": 0, "oncoming_lanes": 1, "shoulder_m": 2.6}
    road = dataclasses.replace(base.road, curvatures=curvatures, **one_lane)  # type: ignore[arg-type]
    parked = Actor("car", Motion.steady(parked_m), Motion.steady(side * (road.lane_width_m / 2 + 1.2)))
    return Trial(dataclasses.replace(base, road=road, actors=(parked,), duration_s=4.2))


def gentle_stop(base: Drive, random: np.random.Generator) -> Trial:
    """We brake at about 0.2 g, and come to rest 2.5 to 5 m behind a standing vehicle."""
    stop_s = TEST_MPS / random.uniform(1.7, 2.4)
    along = Motion(0.0, ((0.0, TEST_MPS), (stop_s, 0.0)))
    lead = _lead(Motion.steady(along.position(stop_s) + BUMPER_M + random.uniform(2.5, 5)), random)
    across = Motion.steady(base.across.start)
    return Trial(dataclasses.replace(base, along=along, across=across, actors=(lead,), duration_s=stop_s))


CASES = {
    case.__name__: case
    for case in (
        stopped_lead, braking_lead, slower_lead, crossing_person, cyclist_ahead, drift,
        next_lane, parked_on_bend, gentle_stop,
    )
}  # fmt: skip


def build_trial(case: str, fov_deg: float, number: int, size_wh: tuple[int, int]) -> Trial:
    """Trials of one number share nothing between cases or lenses."""
    seed = (list(CASES).index(case) * 1000 + round(fov_deg)) * MAX_TRIALS + number
    random = np.random.default_rng(seed)
    road = dataclasses.replace(random_road(random), lane_width_m=random.uniform(3.5, 3.75))
    weave_mps = random.uniform(-0.08, 0.08)
    across = Motion(random.uniform(-0.2, 0.2), ((0.0, weave_mps), (3.0, -weave_mps), (5.0, 0.0)))
    camera, conditions = random_camera(random, size_wh, fov_deg), random_conditions(random)
    return CASES[case](Drive(camera, 0.0, Motion.steady(0, TEST_MPS), across, road, (), conditions, seed), random)


def _lead(along: Motion, random: np.random.Generator, lane_m: float = 0.0) -> Actor:
    return Actor(LEADS[random.integers(len(LEADS))], along, Motion.steady(lane_m + random.uniform(-0.3, 0.3)))


def _collision(base: Drive, struck: Actor, by_s: float) -> Trial:
    impact_s = next(t for t in TIMES_S if struck.along.position(t) - base.along.position(t) <= BUMPER_M)
    drive = dataclasses.replace(base, actors=(struck,), duration_s=impact_s - by_s + RUN_ON_S)
    return Trial(drive, "collision", (impact_s - EARLIEST_IMPACT_S, impact_s - by_s), lambda t: impact_s - t)
