from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.labels import OBJECT_LABELS
from edge.perception.tracking.tracker import Tracker
from edge.results import GroundLine, Lanes
from tests.edge.perception.road_scenes import CAMERA, CRUISING, box_at, scene_of

GREY = np.full((360, 640, 3), 110, np.uint8)
TAIL = cv2.resize(
    np.random.default_rng(0).integers(0, 255, (6, 6, 3), np.uint8), (96, 96), interpolation=cv2.INTER_CUBIC
)
NO_LANES = Lanes()


def track(frames, lanes=NO_LANES, camera=CAMERA, pictures=None):
    tracker = Tracker()
    scenes = (None if things is None else scene_of(things) for things in frames)
    return [
        tracker.update(index / 20, pictures[index] if pictures else GREY, scene, camera, lanes, CRUISING).objects
        for index, scene in enumerate(scenes)
    ]


def car(right_m, ahead_m, score=0.9):
    return "car", box_at(right_m, ahead_m), score


def painted(box):
    matrix = [[(box[2] - box[0]) / 96, 0, box[0] - 0.5], [0, (box[3] - box[1]) / 96, box[1] - 0.5]]
    return cv2.warpAffine(TAIL, np.array(matrix), (640, 360), borderValue=(110, 110, 110))


def test_an_empty_road_has_no_tracks():
    assert track([[], None, []]) == [(), (), ()]


def test_a_false_positive_of_one_or_two_frames_is_never_reported():
    assert not any(track([[car(0, 10)], [], [], [car(0, 10)], [car(0, 10)], [], [], []]))


def test_unsure_boxes_carry_a_track_on_but_start_none():
    assert not any(track([[car(0, 20, 0.25)]] * 10))
    assert [thing.id for thing in track([[car(0, 20)]] * 4 + [[car(0, 20, 0.25)]] * 40)[-1]] == [1]


def test_a_track_moves_on_between_detections_and_keeps_its_id():
    frames = [[car(-6 + 0.15 * index, 20)] if index < 20 or index >= 35 else [] for index in range(40)]
    results = track(frames)
    assert results[23][0].box == pytest.approx(box_at(-6 + 0.15 * 23, 20), abs=2)
    assert results[33] == ()
    assert [thing.id for thing in results[-1]] == [1]


def test_cars_that_cross_keep_their_ids():
    results = track([[car(-4 + 0.2 * index, 20), car(4 - 0.2 * index, 24)] for index in range(40)])
    assert [thing.id for thing in sorted(results[-1], key=lambda thing: thing.box[0])] == [2, 1]


@pytest.mark.parametrize("every", [1, 3])
def test_closing_on_a_stopped_car(every):
    (lead,) = track([[car(0, 60 - index)] if index % every == 0 else None for index in range(30)])[-1]
    assert lead.lead
    assert (lead.distance_m, lead.closing_mps, lead.ttc_s) == pytest.approx((31, 20, 1.55), rel=0.08)


def test_pixels_show_braking_through_noisy_boxes():
    random = np.random.default_rng(1)
    boxes = [box_at(0, 30 - 1.5 * max(index / 20 - 1, 0) ** 2) for index in range(56)]
    noisy = [[("car", np.add(box, random.normal(0, 0.8, 4)), 0.9)] for box in boxes]
    results = track(noisy, pictures=[painted(box) for box in boxes])
    assert all(objects[0].ttc_s is None for objects in results[5:20])
    assert results[-1][0].closing_mps == pytest.approx(3 * 1.75, abs=0.7)
    assert results[-1][0].closing_mps2 == pytest.approx(3, abs=1)


@pytest.mark.parametrize("jump", [0.6, 0.8, 1.3, 2.0])
def test_a_box_that_jumps_in_size_does_not_send_the_range_astray(jump):
    results = track([[car(0, 20)]] * 20 + [[car(0, 20 / jump)]] * 60)
    assert all((thing.ttc_s or np.inf) > 1.5 for objects in results for thing in objects)
    assert (results[-1][0].distance_m, results[-1][0].closing_mps) == pytest.approx((20 / jump, 0), abs=1.5)


def test_distance_holds_when_the_bonnet_hides_the_wheels():
    camera = replace(CAMERA, bonnet_share=0.25)
    x0, y0, x1, y1 = box_at(0, 4.5)
    assert y1 > camera.bonnet_row + 30
    (lead,) = track([[("car", (x0, y0, x1, camera.bonnet_row), 0.9)]] * 10, camera=camera)[-1]
    assert lead.distance_m == pytest.approx(4.5, rel=0.05)


def test_on_a_bend_the_lead_is_in_our_lane_not_straight_ahead():
    half_curvature = 1 / 400
    lanes = Lanes(left_ground=GroundLine(-1.8, 0, half_curvature, 1), offset_m=0.0)
    objects = track([[car(0, 35), car(half_curvature * 45**2, 45)]] * 5, lanes)[-1]
    assert [(thing.in_path, thing.lead) for thing in objects] == [(False, False), (True, True)]


def test_a_person_is_in_our_path_but_is_no_lead():
    objects = track([[("person", box_at(0.3, 12, 0.5, 1.7), 0.8), car(0, 30)]] * 5)[-1]
    assert [(thing.in_path, thing.lead) for thing in objects] == [(True, False), (True, True)]


things = st.tuples(
    st.sampled_from(OBJECT_LABELS),
    st.tuples(st.integers(0, 6), st.integers(0, 3), st.integers(1, 200), st.integers(1, 200)).map(
        lambda b: (b[0] * 70.0, b[1] * 50.0, b[0] * 70.0 + b[2], b[1] * 50.0 + b[3])
    ),
    st.floats(0.2, 1),
)


@given(st.lists(st.tuples(st.none() | st.lists(things, max_size=4), st.integers(1, 5)), max_size=6))
def test_any_boxes_give_unique_ids_one_lead_and_finite_numbers(runs):
    for objects in track([frame for frame, repeats in runs for _ in range(repeats)]):
        assert len({thing.id for thing in objects}) == len(objects)
        assert sum(thing.lead for thing in objects) <= 1
        for thing in objects:
            assert np.isfinite([*thing.box, thing.closing_mps or 0]).all()
            assert 0 < (thing.distance_m or 1) < np.inf and 0 < (thing.ttc_s or 1) < np.inf
