"""The real networks, on a real face."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from edge.config.driver import DriverSettings
from edge.perception.driver import DriverMonitor, driver_in_still
from edge.perception.driver.eyes import read_iris
from edge.perception.driver.face import Face
from edge.perception.driver.hands import is_hand
from edge.perception.driver.networks import Sighting
from edge.perception.driver.still import face_in_still

FPS = 10


def cabin(*faces):
    """640x360, with each (picture, left edge) pasted in."""
    picture = np.full((360, 640, 3), 90, np.uint8)
    for face, left in faces:
        picture[50 : 50 + len(face), left : left + face.shape[1]] = face
    return picture


def watch(monitor, picture, seconds, start=0.0):
    return [monitor.update(start + n / FPS, picture) for n in range(round(seconds * FPS))]


def middle_x(driver):
    return (driver.box[0] + driver.box[2]) / 2


def covered_eyes(models, portrait, level):
    covered = portrait.copy()
    for eye in face_in_still(models, portrait, DriverSettings()).features.eyes:
        axes = round(eye.width * 0.95), round(eye.width * 0.7)
        cv2.ellipse(covered, tuple(map(round, eye.centre_xy)), axes, 0, 0, 360, (level,) * 3, -1)
    return covered


@pytest.mark.parametrize("size", [(1, 1), (3, 2000), (360, 640)])
def test_an_empty_picture_has_no_face(models, size):
    picture = np.zeros((*size, 3), np.uint8)
    for driver in (driver_in_still(models, picture), DriverMonitor(models).update(0, picture)):
        assert (driver.face, driver.eyes, driver.phone, driver.attentive) == (False, "unknown", False, None)


@pytest.mark.parametrize("grey", [False, True])
def test_a_still_in_colour_or_grey(models, portrait, grey):
    picture = cv2.cvtColor(cv2.cvtColor(portrait, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR) if grey else portrait
    driver = driver_in_still(models, picture)
    assert (driver.face, driver.eyes, driver.phone) == (True, "open", False)
    assert abs(driver.yaw_deg) < 15 and abs(driver.pitch_deg) < 20
    assert middle_x(driver) == pytest.approx(128, abs=10)


@pytest.mark.parametrize("level", [15, 255], ids=["sunglasses", "glare"])
def test_hidden_eyes_are_unknown(models, portrait, level):
    picture = covered_eyes(models, portrait, level)
    drivers = [driver_in_still(models, picture), *watch(DriverMonitor(models), picture, 1)]
    assert {(driver.face, driver.eyes) for driver in drivers} == {(True, "unknown")}


def test_eyes_in_the_dark_are_unknown(models, portrait):
    assert driver_in_still(models, portrait // 10).eyes == "unknown"


@pytest.mark.parametrize("index", [0, 1])
def test_an_iris_moved_to_the_pictures_left_turns_the_gaze_left(models, portrait, index):
    large = cv2.resize(portrait, None, fx=3, fy=3)
    eye = face_in_still(models, large, DriverSettings()).features.eyes[index]
    (x, y), width = map(round, eye.centre_xy), round(eye.width)

    def yaw_with_iris_at(shift):
        painted = large.copy()
        white = cv2.ellipse(np.zeros(large.shape[:2], np.uint8), (x, y), (width // 2, width // 6), 0, 0, 360, 1, -1)
        ball = cv2.circle(np.full_like(large, 215), (x + shift, y), width // 5, (40, 35, 30), -1)
        painted[white > 0] = ball[white > 0]
        return read_iris(models.iris_landmark, painted, eye, index).yaw_deg

    assert yaw_with_iris_at(-width // 5) - yaw_with_iris_at(width // 5) > 25


def test_a_moving_face_is_found_once_and_followed(models, portrait):
    monitor, before = DriverMonitor(models), models.runs
    drivers = [monitor.update(n / FPS, cabin((portrait, 200 + 5 * n))) for n in range(25)]
    runs = {name: count - before.get(name, 0) for name, count in monitor.model_runs.items()}
    assert all(driver.attentive and driver.eyes == "open" for driver in drivers[2:])
    assert middle_x(drivers[-1]) == pytest.approx(200 + 120 + 128, abs=10)
    assert runs["face_detection"] <= 2
    assert runs["face_landmark"] >= 24 and 0 < runs["iris_landmark"] < 15 and 0 < runs["palm_detection"] < 3


@pytest.mark.parametrize(
    ("settings", "on_right"),
    [(DriverSettings(), True), (DriverSettings(seat="right"), False), (DriverSettings(mirrored=True), False)],
)
def test_the_driver_is_told_from_the_passenger(models, portrait, settings, on_right):
    both = cabin((portrait, 50), (portrait, 334))
    for driver in (driver_in_still(models, both, settings), watch(DriverMonitor(models, settings), both, 0.5)[-1]):
        assert (middle_x(driver) > 320) == on_right


def test_a_small_face_in_a_wide_picture_is_found(models, portrait):
    wide = cv2.copyMakeBorder(portrait, 250, 304, 900, 284, cv2.BORDER_CONSTANT, value=(90, 90, 90))
    assert driver_in_still(models, wide).face and watch(DriverMonitor(models), wide, 0.4)[-1].face


def test_the_passenger_does_not_stand_in_for_a_hidden_driver(models, portrait):
    monitor = DriverMonitor(models)
    watch(monitor, cabin((portrait, 70), (portrait, 334)), 0.5)
    assert not any(monitor.update(t, cabin((portrait, 70))).face for t in range(1, 20))


def test_a_passenger_is_left_when_the_driver_shows(models, portrait):
    monitor = DriverMonitor(models)
    assert watch(monitor, cabin((portrait, 70)), 0.5)[-1].face
    assert middle_x(watch(monitor, cabin((portrait, 70), (portrait, 334)), 4, start=0.5)[-1]) > 320


def test_a_rehearsal_runs_the_networks_but_reports_no_face(models):
    before = models.runs
    drivers = watch(DriverMonitor(models, rehearse=True), cabin(), 2)
    runs = {name: count - before.get(name, 0) for name, count in models.runs.items()}
    assert not any(driver.face or driver.eyes != "unknown" for driver in drivers)
    assert runs["face_landmark"] == 20 and runs["iris_landmark"] and runs["palm_detection"] and runs["face_detection"]


def test_the_hand_network_finds_no_hand_in_a_plain_picture(models):
    palm = Sighting(0.9, (400, 200), 50, [(400, 220), (0, 0), (400, 180)])
    assert not is_hand(models, cabin(), palm, Face((320, 160), 100, 0, 0, 0))
    assert models.runs["hand_landmark"]


def test_activities_are_smoothed_and_tell_of_a_phone(models):
    class Scripted:
        label = "c0"

        def probabilities(self, picture):
            return {f"c{n}": float(f"c{n}" == self.label) for n in range(10)}

    classifier = Scripted()
    monitor = DriverMonitor(replace(models, activity=classifier))
    assert watch(monitor, cabin(), 1)[-1].attentive
    classifier.label = "c1"
    texting = watch(monitor, cabin(), 2, start=1)
    assert not texting[3].phone and 0 < texting[3].activity["c1"] < 0.7
    assert texting[-1].phone and texting[-1].looking_away and texting[-1].attentive is False
    assert sum(texting[-1].activity.values()) == pytest.approx(1)


def test_turned_heads_have_the_documented_signs(models, data):
    for name, yaw, pitch in (("person01119-30-15", -15, -30), ("person09123-30+45", 45, -30)):
        driver = driver_in_still(models, cv2.imread(str(data / f"driver/headpose-pointing04/images/{name}.jpg")))
        assert (driver.yaw_deg, driver.pitch_deg) == pytest.approx((yaw, pitch), abs=20)
