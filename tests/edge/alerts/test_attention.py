import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from edge.alerts.attention import DriverAlerts
from edge.config.alerts import AlertSettings, WarningSettings
from edge.results import Driver, Speed

WATCHING = Driver(face=True, looking_away=False, eyes="open")
AWAY = replace(WATCHING, looking_away=True)
SHUT = replace(WATCHING, eyes="closed")
SUNGLASSES = replace(WATCHING, eyes="unknown")
PHONING = replace(WATCHING, phone=True)
YAWNING = replace(WATCHING, yawning=True)
TURNED_OUT_OF_VIEW = Driver(face=False, looking_away=True)
CRUISING = Speed(25, 1, True)


def play(*parts, speed=CRUISING, fps=20, settings=None):
    """Each part is (seconds, driver). Gives (time, kind, level) of each alert."""
    machine = DriverAlerts(settings or AlertSettings())
    drivers = [driver for seconds, driver in parts for _ in range(round(seconds * fps))]
    raised = [(n / fps, alert) for n, driver in enumerate(drivers) for alert in machine.update(n / fps, driver, speed)]
    assert all(alert.reason for _, alert in raised)
    return [(round(t, 2), alert.kind, alert.level) for t, alert in raised]


@pytest.mark.parametrize(
    "parts",
    [
        [],
        [(60, SUNGLASSES)],
        [(60, Driver(face=False))],
        [(2.5, AWAY), (10, WATCHING)] * 10,
        [(0.9, SHUT), (0.3, WATCHING)] * 10,
        [(2.5, PHONING), (5, WATCHING)] * 5,
        [(0.2, SHUT), (30, SUNGLASSES)],
        [(0.2, SHUT), (2.5, TURNED_OUT_OF_VIEW)],
        [(3, YAWNING), (200, WATCHING)] * 4,
    ],
)
def test_ordinary_driving_is_quiet(parts):
    assert play(*parts) == []


@pytest.mark.parametrize("fps", [4, 20])
def test_shut_eyes_escalate(fps):
    assert play((8, SHUT), fps=fps) == [(1.25, "drowsiness", 2), (3, "drowsiness", 3), (6, "unresponsive", 3)]


def test_a_long_glance_escalates_even_out_of_view():
    alerts = play((1, AWAY), (11, TURNED_OUT_OF_VIEW))
    assert alerts == [(3, "distraction", 2), (6, "distraction", 3), (10, "unresponsive", 3)]


def test_many_short_glances_add_up_once():
    assert [alert[1:] for alert in play(*[(1.5, AWAY), (2.5, WATCHING)] * 10)] == [("distraction", 1)]


def test_eye_closure_has_its_own_timer():
    assert play((2.5, AWAY), (1.5, SHUT)) == [(3.75, "drowsiness", 2)]


def test_one_wrong_frame_does_not_restart_a_timer():
    assert play((0.7, SHUT), (0.05, WATCHING), (0.7, SHUT)) == [(1.25, "drowsiness", 2)]


def test_each_microsleep_is_warned():
    assert len(play(*[(1.5, SHUT), (0.5, WATCHING)] * 3)) == 3


def test_a_sleeper_who_slumps_out_of_view_is_still_asleep():
    assert (6, "unresponsive", 3) in play((2, SHUT), (5, TURNED_OUT_OF_VIEW))


def test_a_phone_call_is_warned_twice_despite_gaps():
    assert play((20, PHONING), (3, WATCHING), (20, PHONING)) == [(3, "phone", 1), (15, "phone", 2)]


def test_tiredness_is_advised_once_and_hides_no_microsleep():
    tired = replace(WATCHING, perclos=0.2)
    assert play((100, tired), (2, SHUT)) == [(0, "drowsiness", 1), (101.25, "drowsiness", 2)]
    assert play(*[(3, YAWNING), (30, WATCHING)] * 5) == [(66, "drowsiness", 1)]


@pytest.mark.parametrize("driver", [AWAY, SHUT, PHONING])
def test_only_a_known_standstill_silences(driver):
    assert play((12, driver), speed=Speed(0.2, 0.1, True)) == []
    assert play((12, driver), speed=None) == play((12, driver), speed=Speed(0, 9, False)) == play((12, driver)) != []


def test_looking_back_while_reversing_is_right():
    assert play((12, AWAY), speed=Speed(-2, 0.3, True)) == []


def test_sensitivity_moves_only_its_own_kind():
    settings = AlertSettings(distraction=WarningSettings(sensitivity="high"))
    assert play((2.9, replace(AWAY, eyes="closed")), settings=settings) == [
        (1.25, "drowsiness", 2),
        (2.4, "distraction", 2),
    ]


def test_a_gap_in_the_frames_is_not_counted():
    machine = DriverAlerts(AlertSettings())
    assert machine.update(0, SHUT, None) + machine.update(20, SHUT, None) == []


@given(
    st.lists(st.tuples(st.floats(0.05, 8), st.sampled_from([WATCHING, AWAY, SHUT, SUNGLASSES, PHONING])), max_size=8)
)
def test_whatever_came_before_a_microsleep_is_warned_and_attention_brings_quiet(parts):
    start = sum(round(seconds * 20) for seconds, _ in parts) / 20 + 2
    later = [alert[1:] for alert in play(*parts, (2, WATCHING), (2, SHUT), (40, WATCHING)) if alert[0] >= start]
    assert later == [("drowsiness", 2)]
