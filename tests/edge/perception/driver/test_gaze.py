import pytest

from edge.perception.driver.eyes import IrisReading
from edge.perception.driver.face import Face, Features, Opening
from edge.perception.driver.gaze import Gaze
from edge.results import Speed

OPENING = Opening((0, 0), 20, 0, 0.3)
CRUISING = Speed(20, 1, True)


class Story:
    def __init__(self, **options):
        self.gaze, self.t = Gaze(**options), 0.0

    def hold(self, seconds, yaw=0.0, pitch=0.0, speed=CRUISING, iris_yaw=0.0, seen=True):
        face = Face((0, 0), 100, 0, yaw, pitch, Features((OPENING, OPENING), OPENING, (0, 0))) if seen else None
        for _ in range(round(seconds * 10)):
            self.t += 0.1
            if face:
                self.gaze.see_iris(self.t, face, 0, IrisReading(0.3, 5 + iris_yaw, 8))
            self.gaze.update(self.t, face, speed)
        return self.gaze.looking_away


def test_the_neutral_pose_is_learned_for_a_camera_off_to_one_side():
    story = Story()
    assert story.hold(20, yaw=27, pitch=-12) is False
    assert (story.gaze.yaw_deg, story.gaze.pitch_deg) == pytest.approx((0, 0), abs=2)
    assert story.hold(4, yaw=-12, pitch=-12) is True  # nearly at the camera
    assert story.hold(1, yaw=27, pitch=-12) is False
    assert story.hold(1, yaw=27, pitch=-40) is True


def test_a_long_glance_early_in_the_drive_does_not_become_neutral():
    story = Story()
    story.hold(2)
    assert story.hold(5, yaw=45) is True


def test_nothing_is_learned_at_a_standstill():
    story = Story()
    story.hold(5)
    story.hold(120, yaw=40, speed=Speed(0, 0.1, True))
    assert story.hold(0.2) is False


def test_the_irises_add_to_the_head():
    story = Story()
    story.hold(5)
    assert story.hold(1, yaw=20) is False
    assert story.hold(1, yaw=20, iris_yaw=20) is True
    assert story.hold(1, yaw=40, iris_yaw=-25) is False


@pytest.mark.parametrize(("last_yaw", "away"), [(55, True), (28, True), (0, None)])
def test_a_face_lost_while_turning_is_looking_away(last_yaw, away):
    story = Story()
    story.hold(5)
    story.hold(0.2, yaw=last_yaw)
    assert story.hold(8, seen=False) is away


@pytest.mark.parametrize(("mirrored", "yaw", "away"), [(False, 50, False), (False, -50, True), (True, -50, False)])
def test_looking_into_a_right_turn_is_looking_at_the_road(mirrored, yaw, away):
    story = Story(mirrored=mirrored)
    story.hold(10)
    assert story.hold(3, yaw=yaw, speed=Speed(5, 1, True, yaw_rate_rps=0.3)) is away


def test_a_side_camera_does_not_judge_gaze():
    assert Story(expects_side_view=True).hold(1, yaw=-80) is None
    assert Story().hold(40, yaw=-80) is None
