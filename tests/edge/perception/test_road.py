import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.labels import OBJECT_LABELS
from edge.perception.camera import Camera
from edge.perception.road.perception import RoadPerception
from edge.perception.road.view import View

INPUT_WH = (640, 288)


class WrittenOutputs:
    """A model whose int8 outputs are set by hand, in steps of 0.1."""

    size_wh = INPUT_WH

    def __init__(self):
        channels = {"scores": 5, "classes": 10, "offsets": 2, "sizes": 2, "lines": 4, "drivable": 4}
        self.tensors = {name: np.full((36, 80, count), -100, np.int8) for name, count in channels.items()}
        self.tensors["tags"] = np.full(12, -5, np.int8)

    def box(self, row, column, group, label, logit, log2_size):
        self.tensors["scores"][row, column, group] = 10 * logit
        self.tensors["classes"][row, column, OBJECT_LABELS.index(label)] = 0
        self.tensors["offsets"][row, column] = 0
        self.tensors["sizes"][row, column] = 10 * log2_size

    def run(self, picture):
        assert picture.shape == (288, 640, 3)

    def raw(self, name):
        return self.tensors[name]

    def quantization(self, name):
        return 0.1, 0


def see(model):
    return RoadPerception(model).see(np.zeros((576, 1280, 3), np.uint8))


def test_nothing_is_found_in_nothing():
    scene = see(WrittenOutputs())
    assert (len(scene.detections), scene.tags, scene.surface.lines.max()) == (0, (), 0)


def test_neighbouring_cells_give_one_box_in_the_pictures_pixels():
    model = WrittenOutputs()
    model.box(10, 20, 0, "bus", 2, 3)
    model.box(10, 21, 0, "bus", 2, 3)
    found = see(model).detections
    assert found.boxes_xyxy.tolist() == [pytest.approx([272, 104, 400, 232])]
    assert OBJECT_LABELS[found.label_ids[0]] == "bus"
    assert found.scores[0] == pytest.approx(0.881, abs=1e-3)


def test_a_rider_does_not_suppress_the_bike():
    model = WrittenOutputs()
    model.box(10, 20, 1, "rider", 2, 3)
    model.box(10, 20, 2, "bike", 1, 3)
    assert [OBJECT_LABELS[label] for label in see(model).detections.label_ids] == ["rider", "bike"]


def test_a_cells_quarters_land_in_their_places():
    model = WrittenOutputs()
    model.tensors["lines"][3, 7, 2] = 100
    model.tensors["tags"][[0, 10]] = 1
    scene = see(model)
    assert np.argwhere(scene.surface.lines > 128).tolist() == [[7, 14]]
    assert (scene.surface.origin_xy, scene.surface.cell_px, scene.tags) == ((4, 4), 8, ("car", "lane"))


@given(st.integers(1, 2000), st.integers(1, 1200), st.none() | st.floats(30, 140), st.floats(-0.4, 0.4))
def test_any_picture_fills_the_input(width, height, fov_deg, pitch):
    view = View.of((width, height), INPUT_WH, fov_deg and Camera((width, height), fov_deg, pitch_rad=pitch))
    assert view.cut(np.ones((height, width, 3), np.uint8)).shape == (288, 640, 3)


@pytest.mark.parametrize("size_wh", [(640, 480), (1242, 376), (1920, 1080), (526, 330)])
@pytest.mark.parametrize("fov_deg", [40, 120])
def test_a_spot_is_where_the_view_says(size_wh, fov_deg):
    picture = np.zeros((*size_wh[::-1], 3), np.uint8)
    x, y = size_wh[0] // 2 + 60, size_wh[1] // 2 + 30
    picture[y - 6 : y + 6, x - 6 : x + 6] = 255
    view = View.of(size_wh, INPUT_WH, Camera(size_wh, fov_deg))
    spot = np.argwhere(view.cut(picture)[..., 0] > 127).mean(0)[::-1] + 0.5
    assert spot == pytest.approx(np.subtract((x, y), view.corner_xy) * view.scale, abs=0.8)
