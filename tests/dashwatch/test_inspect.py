import json

import cv2
import pytest

from dashwatch.cli import main
from edge.perception.camera import Camera
from edge.sim.renderer import Renderer
from edge.sim.script import Actor, Drive, Motion

LENS = ["--fov", "62", "--height", "1.3"]


@pytest.fixture(scope="module")
def still(tmp_path_factory):
    camera = Camera((960, 540), 62, 1.3, pitch_rad=0.03)
    drive = Drive(camera, 1, Motion.steady(0, 20), Motion.steady(0.4), actors=(Actor("car", Motion.steady(20)),))
    path = tmp_path_factory.mktemp("stills") / "Rue d'été.JPG"
    path.write_bytes(cv2.imencode(".jpg", Renderer(drive).picture(0))[1].tobytes())
    return path


def test_the_shipped_model_finds_the_lane_and_the_car(still, capsys):
    assert main(["inspect", "--json", *LENS, str(still)]) == 0
    found = json.loads(capsys.readouterr().out)
    (lead,) = (thing for thing in found["objects"] if thing["lead"])
    assert (found["file"], found["width"], found["height"], lead["label"]) == (str(still), 960, 540, "car")
    assert lead["distance_m"] == pytest.approx(20, rel=0.12)
    assert (found["lanes"]["width_m"], found["lanes"]["offset_m"]) == pytest.approx((3.6, 0.4), abs=0.2)
    assert {"car", "lane", "drivable area"} <= set(found["tags"])


def test_the_table_comes_with_a_picture_that_overwrites_nothing(still, tmp_path, capsys):
    original = tmp_path / "a.jpg"
    original.write_bytes(still.read_bytes())
    assert main(["inspect", str(original), "--out", str(tmp_path)]) == 0
    said = capsys.readouterr().out
    assert "lead" in said and "lines: left and right" in said and "--fov" in said
    assert original.read_bytes() == still.read_bytes()
    assert cv2.imread(str(tmp_path / "a-2.jpg")).shape == (540, 960, 3)


@pytest.mark.parametrize("content", [None, b"", b"no picture"])
def test_a_bad_file_is_named_and_the_rest_go_on(still, tmp_path, capsys, content):
    bad = tmp_path / "bad.jpg"
    if content is not None:
        bad.write_bytes(content)
    assert main(["inspect", "--json", str(bad), str(still)]) == 1
    out, err = capsys.readouterr()
    assert len(out.splitlines()) == len(err.splitlines()) == 1 and "bad.jpg" in err


@pytest.mark.parametrize(("option", "value", "named"), [("--fov", "400", "fov"), ("--min-score", "40", "min-score")])
def test_a_value_out_of_range_is_named(still, capsys, option, value, named):
    assert main(["inspect", option, value, str(still)]) == 1
    assert named in capsys.readouterr().err
