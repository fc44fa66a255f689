from dataclasses import replace

import cv2
import numpy as np
import pytest

from edge.perception.camera import Camera
from edge.sim.drives import demo_drive, heavy_traffic_drive
from edge.sim.renderer import BONNET, Renderer
from edge.sim.script import Actor, Conditions, Drive, Motion, Road

CAMERA = Camera((640, 360), 62, 1.3, pitch_rad=0.03, yaw_rad=-0.02)
PLAIN = Drive(CAMERA, 5, Motion.steady(0, 20), conditions=Conditions("overcast", noise=0, blur_px=0))
CELL_M = 0.05


def from_above(renderer, frame):
    """The lane's middle from 4 to 12 m ahead; rows run away from the car."""
    cells_to_ground = np.array([[CELL_M, 0, -1.4], [0, CELL_M, 4], [0, 0, 1]])
    to_pixel_centres = np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]])
    matrix = to_pixel_centres @ renderer.truth(frame).camera.ground_to_image @ cells_to_ground
    grey = cv2.cvtColor(renderer.picture(frame), cv2.COLOR_BGR2GRAY).astype(np.float32)
    view = cv2.warpPerspective(grey, matrix, (56, 160), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    return view - view.mean(0)


def best_match(earlier, later):
    scores = cv2.matchTemplate(earlier, later[40:90, 6:-6], cv2.TM_CCOEFF_NORMED)
    return scores.max(), (np.unravel_index(scores.argmax(), scores.shape)[0] - 40) * CELL_M


def test_a_frame_is_the_same_whenever_it_is_asked_for_and_differs_by_seed():
    drive = demo_drive((320, 180))
    played = Renderer(drive)
    played.picture(300)
    assert np.array_equal(played.picture(40), Renderer(drive).picture(40))
    assert np.abs(played.picture(40).astype(int) - Renderer(replace(drive, seed=9)).picture(40)).mean() > 5


@pytest.mark.parametrize("mps", [-4, 0, 3, 20, 45])
def test_the_road_flows_at_the_true_speed(mps):
    renderer = Renderer(replace(PLAIN, along=Motion.steady(0, mps)))
    score, shift_m = best_match(from_above(renderer, 10), from_above(renderer, 11))
    assert score > 0.7
    assert shift_m * PLAIN.fps == pytest.approx(renderer.truth(10).speed_mps, abs=0.6)


def test_the_road_does_not_repeat_within_a_hundred_metres():
    renderer = Renderer(PLAIN)
    first = from_above(renderer, 0)
    assert max(best_match(first, from_above(renderer, frame))[0] for frame in range(10, 100, 5)) < 0.6


@pytest.mark.parametrize("curvature", [0, 1 / 150, -1 / 150])
def test_the_edge_line_is_painted_where_the_truth_puts_it(curvature):
    road = Road(lanes_right=0, curvatures=((10, 0), (40, curvature)))
    renderer = Renderer(replace(PLAIN, road=road, across=Motion.steady(0.3, 0.4)))
    grey, view = renderer.picture(20).mean(2), renderer.view(20)
    for ahead_m in (7, 12, 20):
        line = view.project(view.relative(road.place(view.along_m + ahead_m + np.array([-1, 1]), road.lines_m[-1])))
        row = int(line[:, 1].mean())
        x = np.interp(row + 0.5, line[::-1, 1], line[::-1, 0])
        columns = np.arange(int(x) - 14, int(x) + 15)
        paint = (grey[row, columns] - np.median(grey[row, columns]) - 25).clip(0)
        assert np.average(columns + 0.5, weights=paint) == pytest.approx(x, abs=1.2)


@pytest.mark.parametrize(
    ("kind", "ahead_m", "labels"),
    [("car", 8, ["car"]), ("car", 60, ["car"]), ("truck", 25, ["truck"]), ("bus", 30, ["bus"]),
     ("person", 12, ["person"]), ("cyclist", 12, ["bike", "rider"])],
)  # fmt: skip
def test_true_boxes_enclose_what_is_drawn(kind, ahead_m, labels):
    renderer = Renderer(replace(PLAIN, actors=(Actor(kind, Motion.steady(ahead_m, 5), Motion.steady(1.0)),)))
    rows, columns = (np.abs(renderer.picture(0).astype(int) - Renderer(PLAIN).picture(0)).max(2) > 12).nonzero()
    objects = renderer.truth(0).objects
    boxes = np.array([thing.box for thing in objects])
    assert [thing.label for thing in objects] == labels
    drawn = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    assert (*boxes[:, :2].min(0), *boxes[:, 2:].max(0)) == pytest.approx(drawn, abs=2.5)
    assert objects[0].distance_m == pytest.approx(ahead_m, abs=0.4)
    assert objects[0].closing_mps == 15


def test_nearer_things_and_the_bonnet_hide_farther_ones():
    actors = Actor("truck", Motion.steady(12)), Actor("car", Motion.steady(40))
    occupants = Renderer(replace(PLAIN, camera=replace(CAMERA, bonnet_share=0.1), actors=actors)).occupants(0)
    assert (occupants == 1).any() and not (occupants == 2).any()
    assert (occupants[-1] == BONNET).all() and not (occupants[:320] == BONNET).any()


@pytest.mark.parametrize(
    "camera",
    [Camera((333, 250), 130, 2.5, 0.3), Camera((500, 150), 40, 1.0, -0.05, 0.1, 0.2), Camera((160, 90), 40, 1.3, 0.5)],
)
def test_any_camera_sees_a_darker_road_at_night(camera):
    day = replace(heavy_traffic_drive(), camera=camera)
    pictures = [Renderer(drive).picture(7) for drive in (day, replace(day, conditions=Conditions("night")))]
    assert pictures[0].shape == (*camera.size_wh[::-1], 3)
    assert 5 < pictures[1].mean() < pictures[0].mean() * 0.7
