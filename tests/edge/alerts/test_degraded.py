import pytest

from edge.alerts.degraded import DegradedAlerts
from edge.config.alerts import AlertSettings, WarningSettings
from edge.results import Driver, Speed

SEEN = Driver(face=True, looking_away=False)
UNSEEN = Driver(face=False)
STANDING = Speed(0, 0.1, True)


def play(frame_at, seconds=40, camera="cabin", speed=None, sensitivity="normal"):
    """`frame_at(tick)` gives (view, driver) or None, twenty ticks a second."""
    machine = DegradedAlerts(AlertSettings(degraded=WarningSettings(sensitivity=sensitivity)), [camera])
    raised = []
    for tick in range(seconds * 20):
        if frame := frame_at(tick):
            machine.saw_frame(tick / 20, camera, *frame)
        if frame or tick % 20 == 0:
            raised += [(tick / 20, alert.reason) for alert in machine.update(tick / 20, speed)]
    return raised, machine


@pytest.mark.parametrize("sensitivity", ["low", "normal", "high"])
@pytest.mark.parametrize(
    ("trouble", "word"),
    [
        (lambda tick: ("dark", UNSEEN), "dark"),
        (lambda tick: ("dark", SEEN), "dark"),  # a face, but no eyes
        (lambda tick: ("blocked", UNSEEN), "blocked"),
        (lambda tick: None, "no pictures"),
        (lambda tick: ("clear", UNSEEN), "no face"),
        (lambda tick: ("clear", SEEN if tick % 20 == 0 else UNSEEN), "no face"),
        (lambda tick: ("clear", Driver(face=True)), "from the side"),
        (lambda tick: None if tick % 10 else ("clear", SEEN), "2.0 times a second"),
    ],
)
def test_trouble_is_told_once_within_ten_seconds(trouble, word, sensitivity):
    ((t, reason),), machine = play(
        lambda tick: trouble(tick) if tick > 100 else ("clear", SEEN), sensitivity=sensitivity
    )
    assert 8 < t <= 15 and word in reason
    assert machine.active == {"degraded": 1}


def test_a_camera_that_never_starts_is_told():
    assert play(lambda tick: None, camera="road")[0] == [(6, "the road camera gives no pictures")]


def test_a_short_tunnel_is_no_fault():
    assert play(lambda tick: ("dark" if tick % 200 < 80 else "clear", None), camera="road")[0] == []


def test_recovery_clears_it_and_new_trouble_is_told_again():
    raised, machine = play(lambda tick: ("blocked" if tick % 400 < 160 else "clear", None), camera="road")
    assert len(raised) == 2 and machine.active == {}


def test_an_empty_seat_is_fine_at_a_standstill_but_a_covered_lens_is_not():
    assert play(lambda tick: ("clear", UNSEEN), speed=STANDING)[0] == []
    assert len(play(lambda tick: ("blocked", UNSEEN), speed=STANDING)[0]) == 1


def test_a_side_camera_with_an_activity_model_needs_no_face():
    assert play(lambda tick: ("clear", Driver(face=False, activity={"c0": 1.0})))[0] == []


def test_a_fault_gives_its_reason_and_an_ended_file_none():
    machine = DegradedAlerts(AlertSettings(), ["road", "cabin"])
    machine.saw_fault(0, "cabin", "the face models are missing")
    machine.ended("road")
    reasons = [alert.reason for t in range(20) for alert in machine.update(t, None)]
    assert reasons == ["cabin camera: the face models are missing"]
