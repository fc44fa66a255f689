import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from edge.alerts.approach import Approach, Mover
from edge.alerts.own_motion import OwnMotion
from edge.alerts.suspects import Suspects
from edge.config.alerts import WarningSettings
from edge.results import Speed
from edge.sim.script import Motion
from tests.edge.alerts.road_stories import STILL, play, thing_ahead

OWN = Motion.steady(0, 20)
# The lead, when we would hit it, and NHTSA's least time to collision.
NHTSA = {
    "stopped": (Motion.steady(100), 5.0, 2.1),
    "braking": (Motion(30, ((1, 20), (1 + 20 / 2.94, 0))), 1 + math.sqrt(60 / 2.94), 2.4),
    "slower": (Motion.steady(55.5, 8.9), 5.0, 2.0),
}


def collisions(duration_s, own, along, across=STILL, label="car", **options):
    raised = play(duration_s, own, lambda t: thing_ahead(t, own, along, across, label), **options)
    return [(t, alert) for t, alert in raised if alert.kind == "collision"]


@pytest.mark.parametrize(("fps", "latency_s"), [(20, 0), (5, 0.35)])
@pytest.mark.parametrize("case", NHTSA)
def test_warns_in_time_once_and_escalates_once(case, fps, latency_s):
    along, impact_s, least_s = NHTSA[case]
    raised = collisions(impact_s, OWN, along, fps=fps, latency_s=latency_s)
    assert [alert.level for _, alert in raised] == [2, 3]
    assert least_s <= impact_s - raised[0][0] - latency_s <= 3.0


def test_the_reason_says_what_and_how_soon():
    ((_, alert),) = collisions(3, OWN, Motion.steady(100))
    assert alert.reason == "car 56 m ahead, closing at 20.0 m/s: 2.8 s to impact"


def test_an_unknown_speed_does_not_silence_it():
    assert collisions(3, OWN, Motion.steady(100), known=False)


def test_sensitivity_moves_it_and_the_switch_removes_it():
    def times(**settings):
        return [t for t, _ in collisions(3.5, OWN, Motion.steady(100), collision=WarningSettings(**settings))]

    assert times(sensitivity="high") < times() < times(sensitivity="low")
    assert times(enabled=False) == []


@pytest.mark.parametrize("braking_mps2", [1.5, 2.5, 3.2])
def test_quiet_while_we_are_already_stopping_short(braking_mps2):
    own = Motion(0, ((0, 20), (20 / braking_mps2, 0)))
    assert collisions(15, own, Motion.steady(own.position(15) + 2)) == []


@pytest.mark.parametrize(
    ("own", "along", "across", "label"),
    [
        pytest.param(OWN, Motion.steady(80), Motion.steady(3.5), "car", id="next lane"),
        pytest.param(OWN, Motion.steady(45, 9), Motion.steady(-0.5, 1.3), "car", id="turning off"),
        pytest.param(OWN, Motion.steady(8, 23), Motion.shifting(3.5, (0, 2, -3.5)), "car", id="faster car cuts in"),
        pytest.param(
            OWN, Motion.steady(160, -20), Motion.shifting(0, (1.5, 2.7, -3.5)), "car", id="oncoming on a bend"
        ),
        pytest.param(STILL, Motion.steady(20, -5), STILL, "car", id="we stand"),
        pytest.param(OWN, Motion.steady(80), Motion.steady(2.2), "person", id="at the kerb"),
        pytest.param(OWN, Motion.steady(80), Motion.steady(-1, 1.4), "person", id="across before we arrive"),
    ],
)
def test_quiet(own, along, across, label):
    assert collisions(4, own, along, across, label) == []


@pytest.mark.parametrize("label", ["person", "rider"])
def test_warns_of_someone_crossing_before_they_are_in_the_path(label):
    across = Motion.steady(5.6, -1.4)
    (t, alert), *_ = collisions(4, Motion.steady(0, 11), Motion.steady(44), across, label)
    assert 4 - t > 1.9 and across.position(t) > 2 and label in alert.reason


def test_one_wild_frame_is_not_a_warning():
    assert play(2, OWN, lambda t: thing_ahead(0, OWN, Motion.steady(40, 0 if t == 1 else 20))) == []


def test_a_head_on_that_stays_in_our_path_is_warned_of():
    (t, _), *_ = collisions(4, OWN, Motion.steady(160, -20))
    assert 1.5 < 4 - t < 2


def test_a_blip_in_the_measured_braking_is_not_a_warning():
    def lead(t):
        return replace(thing_ahead(t, OWN, Motion.steady(32, 15.5)), closing_mps2=5.0 * (1 < t < 1.25))

    assert play(2, OWN, lead) == []


@pytest.mark.parametrize(
    ("seen", "yaw_rate_rps", "suspected"),
    [
        pytest.param(lambda car: [car], 0, True, id="plain"),
        pytest.param(lambda car: [replace(car, score=0.4)], 0, False, id="unsure"),
        pytest.param(lambda car: [replace(car, box=(0, 0, 20, 20))], 0, False, id="not growing"),
        pytest.param(lambda car: [replace(car, lateral_m=1.5)], 0, False, id="skimmed"),
        pytest.param(lambda car: [car, replace(car, id=2, score=1, distance_m=9, ttc_s=None)], 0, False, id="hidden"),
        pytest.param(lambda car: [car], 0.4, False, id="in a tight turn"),
    ],
)
def test_a_track_must_be_borne_out(seen, yaw_rate_rps, suspected):
    suspects, own = Suspects(1.8), OwnMotion()
    for t in np.arange(0, 0.8, 0.05):
        own.update(t, Speed(20, 0.3, True, yaw_rate_rps))
        found = suspects.update(t, tuple(seen(thing_ahead(t, OWN, Motion.steady(50)))), own)
    assert bool(found) == suspected


@given(st.floats(2, 80), st.floats(3, 35), st.floats(0, 1), st.floats(-6, 0))
def test_the_braking_needed_just_avoids_the_impact(gap_m, own_mps, other_share, other_mps2):
    other = Mover(own_mps * other_share, other_mps2)
    needed = Approach(gap_m, Mover(own_mps, 0), other).braking_needed_mps2(0)
    if needed > 0.5:
        braked = Approach(gap_m, Mover(own_mps, -needed), other)
        assert min(map(braked.gap_after_m, np.linspace(0, own_mps / needed, 500))) == pytest.approx(0, abs=0.05)
