import zipfile

import cv2
import numpy as np
import pytest

from edge.perception.camera import Camera
from edge.results import Lanes
from edge.sim.renderer import Renderer
from edge.sim.script import Drive, Motion
from train.baselines.lane_finder import camera_from_edges, find_lines

CAMERA = Camera((640, 360), 70, 1.3, pitch_rad=0.04, yaw_rad=0.03)


def test_the_classical_finder_measures_a_rendered_lane():
    picture = Renderer(Drive(CAMERA, 1, Motion.steady(0, 10), Motion.steady(0.3))).picture(0)
    assert camera_from_edges(picture).vanishing_xy == pytest.approx(CAMERA.vanishing_xy, abs=8)
    lanes = find_lines(picture, CAMERA)
    middles = [np.median(CAMERA.to_ground(np.array(line))[:, 0]) for line in (lanes.left, lanes.right)]
    assert middles == pytest.approx([-2.1, 1.5], abs=0.15)


def test_the_classical_finder_sees_no_lane_on_a_bare_road():
    picture = np.full((360, 640, 3), 90, np.uint8)
    assert find_lines(picture, camera_from_edges(picture)) == Lanes()


def test_the_hog_detector_finds_what_it_was_taught_and_forgets_a_flicker(tmp_path):
    hog = pytest.importorskip("train.baselines.hog_detector", reason="needs the train extra")
    random = np.random.default_rng(0)

    def background(height, width):
        return cv2.blur(random.integers(60, 160, (height, width, 3), np.uint8), (3, 3))

    def with_target(picture, x, y):
        cv2.rectangle(picture, (x + 8, y + 12), (x + 56, y + 52), (20, 20, 200), -1)
        return picture

    with zipfile.ZipFile(tmp_path / "crops.zip", "w") as crops:
        for number in range(30):
            for name, crop in (
                ("vehicle", with_target(background(64, 64), *random.integers(-3, 4, 2))),
                ("non-vehicle", background(64, 64)),
            ):
                crops.writestr(f"{name}_{number:02}.png", cv2.imencode(".png", crop)[1].tobytes())
    svm = hog.train_svm(tmp_path / "crops.zip")
    assert svm.held_out_accuracy == 1
    street = with_target(background(340, 300), 160, 160)
    (found,) = hog.HogDetector(svm).detect(street).objects
    assert np.reshape(found.box, (2, 2)).mean(0) == pytest.approx((192, 192), abs=14)
    over_time = hog.HogDetector(svm, frames=5)
    results = [over_time.detect(picture).objects for picture in [background(340, 300)] * 4 + [street]]
    assert not any(results[:4]) and all(thing.score < found.score for thing in results[4])
