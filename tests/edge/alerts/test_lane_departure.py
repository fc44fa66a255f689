import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.results import Driver, Lanes
from edge.sim.script import Motion
from tests.edge.alerts.road_stories import lanes_at, play

CHANGE = Motion.shifting(0, (1, 7, 3.6))
ROOM_M = 1.8 - 0.07 - 0.9


def departures(across, duration_s=9, kmh=72, lanes=None, **options):
    raised = play(duration_s, Motion.steady(0, kmh / 3.6), lanes=lanes or (lambda t: lanes_at(t, across)), **options)
    return [(t, alert) for t, alert in raised if alert.kind == "lane_departure"]


def heard(across=CHANGE, **options):
    return [(alert.level, alert.audible) for _, alert in departures(across, **options)]


@given(st.floats(0.2, 1.0), st.sampled_from([-1, 1]), st.sampled_from([(20, 0), (5, 0.3)]))
def test_a_drift_is_warned_once_inside_the_window(mps, side, timing):
    across = Motion(0, ((0.5, 0), (1, side * mps)))
    ((t, alert),) = departures(across, 1 + 2.5 / mps, fps=timing[0], latency_s=timing[1])
    assert -0.3 < ROOM_M - side * across.position(t + timing[1]) < 0.75
    assert ("left" if side < 0 else "right") in alert.reason


def test_each_lane_change_is_one_alert():
    assert heard(Motion.shifting(0, (1, 7, -3.6), (10, 14, 3.6)), duration_s=16) == [(2, True)] * 2


def test_weaving_inside_the_lane_is_quiet_and_weaving_on_the_line_is_one_alert():
    def weave(middle_m, size_m):
        shifts = ((3 + 2 * n, 5 + 2 * n, size_m * (-1) ** n) for n in range(5))
        return Motion.shifting(0, (0.5, 3, middle_m - size_m / 2), *shifts)

    assert heard(weave(0, 1.0), duration_s=14) == []
    assert heard(weave(0.85, 0.4), duration_s=14) == [(2, True)]


@pytest.mark.parametrize(("kmh", "count"), [(58, 0), (61, 1)])
def test_it_starts_at_60_kmh(kmh, count):
    assert len(heard(kmh=kmh)) == count


def test_a_flashing_or_one_touch_indicator_silences_the_whole_change():
    assert heard(indicator=lambda t: t % 0.7 < 0.35) == []
    assert heard(indicator=lambda t: 0.5 < t < 1) == []


@pytest.mark.parametrize(
    ("indicator", "driver", "expected"),
    [
        pytest.param(None, lambda t: Driver(True, attentive=True), [(1, False)], id="attentive, no wire"),
        pytest.param(lambda t: False, lambda t: Driver(True, attentive=True), [(2, True)], id="wired, not signalled"),
        pytest.param(None, lambda t: Driver(True, attentive=False), [(3, True)], id="inattentive"),
        pytest.param(None, lambda t: Driver(False), [(2, True)], id="unseen"),
        pytest.param(None, lambda t: t < 0.5 and Driver(True, attentive=True), [(2, True)], id="cabin camera gone"),
        pytest.param(None, lambda t: Driver(True, attentive=t < 3), [(1, False), (3, True)], id="looks away midway"),
    ],
)
def test_the_driver_decides_how_it_sounds(indicator, driver, expected):
    assert heard(indicator=indicator, driver=driver) == expected


def test_faint_lines_and_lines_that_turn_up_under_the_car_are_ignored():
    assert heard(lanes=lambda t: lanes_at(t, CHANGE, confidence=0.36)) == []
    assert heard(lanes=lambda t: lanes_at(t, CHANGE) if t > 3 else Lanes()) == []


def test_a_wider_vehicle_or_one_that_sits_to_the_camera_s_right_reaches_the_line_sooner():
    plain, wide, offset = (
        departures(CHANGE, **it)[0][0] for it in ({}, {"vehicle_width_m": 2.2}, {"camera_right_m": -0.2})
    )
    assert wide == offset < plain


def test_a_lane_that_looks_too_narrow_is_taken_for_a_misjudged_height():
    assert heard(lanes=lambda t: lanes_at(t, Motion.shifting(0, (1, 4, 0.45)), width_m=2.8)) == []
    assert heard(lanes=lambda t: lanes_at(t, Motion.shifting(0, (1, 4, 0.7)), width_m=2.8)) == [(2, True)]
