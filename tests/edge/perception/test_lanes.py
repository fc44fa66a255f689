from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.perception.camera import Camera
from edge.perception.lanes.tracking import LaneTracker
from edge.perception.still import understand_still
from edge.results import Lanes
from tests.edge.perception.road_scenes import CAMERA, CRUISING, scene_of

LEVEL = replace(CAMERA, pitch_rad=0.0)


def follow(scenes):
    tracker = LaneTracker()
    return [tracker.update(index / 20, scene, CAMERA, CRUISING) for index, scene in enumerate(scenes)]


def road(offset_m=0.0, **more):
    return scene_of(lines_m=np.array([-5.4, -1.8, 1.8, 5.4]) - offset_m, **more)


@pytest.mark.parametrize("scene", [scene_of(), scene_of(across_m=(8, 11, 20))], ids=["bare", "crosswalk"])
def test_no_line_is_invented(scene):
    assert understand_still(scene, LEVEL)[1] == Lanes()


@given(st.floats(-1.2, 1.2), st.floats(-1 / 300, 1 / 300), st.floats(-0.06, 0.08), st.floats(-0.06, 0.06))
def test_a_still_gives_the_lane_on_any_mount(offset_m, curvature, pitch, yaw):
    mount = replace(CAMERA, pitch_rad=pitch, yaw_rad=yaw)
    _, lanes = understand_still(road(offset_m, curvature=curvature, camera=mount), LEVEL)
    assert lanes.width_m == pytest.approx(3.6, abs=0.15)
    assert lanes.offset_m == pytest.approx(offset_m, abs=0.1)
    assert lanes.curvature == pytest.approx(curvature, abs=6e-4)


def test_a_crosswalk_does_not_move_the_lines():
    _, lanes = understand_still(road(across_m=(7, 9)), LEVEL)
    assert (lanes.left_ground.c0, lanes.right_ground.c0) == pytest.approx((-1.8, 1.8), abs=0.1)


def test_the_next_lanes_line_does_not_stand_in_for_a_missing_one():
    _, lanes = understand_still(scene_of(lines_m=(-1.8, 5.4)), LEVEL)
    assert lanes.left and lanes.right is None and lanes.offset_m is None


def test_a_line_seen_once_is_never_reported():
    assert set(follow([road(), *[scene_of()] * 10])) == {Lanes()}


def test_lines_outlast_a_short_gap_but_not_a_long_one():
    lanes = follow([road()] * 20 + [scene_of()] * 40)
    assert lanes[26].width_m == pytest.approx(3.6, abs=0.1)
    assert lanes[-1] == Lanes()


def test_lines_are_dropped_when_the_network_stops_running():
    assert follow([road()] * 20 + [None] * 80)[-1] == Lanes()


@pytest.mark.parametrize("every", [1, 3])
def test_a_lane_change_keeps_its_drift_and_lands_in_the_next_lane(every):
    offsets = [0.0] * 20 + [0.04 * step for step in range(80)]
    lanes = follow([road(offset) if index % every == 0 else None for index, offset in enumerate(offsets)])
    assert [lane.drift_mps for lane in lanes[45:]] == pytest.approx([0.8] * 55, abs=0.2)
    assert lanes[55].offset_m == pytest.approx(offsets[55], abs=0.1)
    assert lanes[-1].offset_m == pytest.approx(offsets[-1] - 3.6, abs=0.1)


@given(st.integers(0, 2**32 - 1))
def test_noise_never_breaks_the_tracker(seed):
    random, scenes = np.random.default_rng(seed), []
    for _ in range(5):
        scene = road()
        scene.surface.lines[random.random(scene.surface.lines.shape) < random.random() ** 3] = 200
        scenes.append(scene)
    for lanes in follow(scenes):
        assert np.isfinite([*(lanes.left or ()), *(lanes.right or ())]).all()
        assert lanes.width_m is None or lanes.width_m > 0


def test_a_cameras_angles_and_vanishing_point_agree():
    camera = Camera((640, 360), pitch_rad=0.1, yaw_rad=-0.07)
    assert camera.to_image(np.array([0.0, 1e7])) == pytest.approx(camera.vanishing_xy, abs=0.01)
    assert camera.angles_towards(camera.vanishing_xy) == pytest.approx((0.1, -0.07))


def test_a_line_that_was_misplaced_does_not_become_the_other_side_of_the_lane():
    lanes = follow([scene_of(lines_m=(0.4, 3.0))] * 20 + [scene_of(lines_m=(-0.4, 3.0))] * 6)
    assert lanes[-1].width_m == pytest.approx(3.4, abs=0.1)


def painted(lines_m, ahead_m=(3, 60)):
    picture = np.full((360, 640, 3), 70, np.uint8)
    for right in lines_m:
        corners = [
            (right + side, ahead) for side, ahead in zip((-0.06, 0.06, 0.06, -0.06), np.repeat(ahead_m, 2), strict=True)
        ]
        cv2.fillPoly(
            picture, [((CAMERA.to_image(np.array(corners)) - 0.5) * 16).astype(np.int32)], (220,) * 3, cv2.LINE_AA, 4
        )
    return picture


@pytest.mark.parametrize(
    ("picture", "left_m"),
    [(painted((-2.1, -1.8, 1.8)), -1.8), (np.maximum(painted((-1.95, 1.8)), painted((-1.5,), (14, 30))), -1.95)],
    ids=["the nearer stripe of a double line", "not a bright spot beside it"],
)
def test_a_line_moves_onto_its_paint(picture, left_m):
    scene = scene_of(lines_m=(-1.95, 1.8))
    _, lanes = understand_still(replace(scene, surface=replace(scene.surface, picture=picture)), LEVEL)
    assert lanes.left_ground.c0 == pytest.approx(left_m, abs=0.06)


def test_one_line_that_jumps_is_no_drift():
    lanes = follow([scene_of(lines_m=(-1.6, 2.0))] * 20 + [scene_of(lines_m=(-1.2, 2.0))] * 5)
    assert max(abs(lane.drift_mps) for lane in lanes[15:]) < 0.08
