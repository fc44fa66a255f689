import pytest

from edge.errors import UserError
from edge.results import Calibration
from edge.runtime.calibration_store import load_calibration, save_calibration

CALIBRATION = Calibration(66.0, 1.25, 2.5, -1.0, 0.1, 1.0, "camera_model", "estimated")
FORMAT_1 = """{"format": 1, "calibration": {"type": "calibration", "fov_deg": 66.0, "height_m": 1.25, "pitch_deg": 2.5,
"yaw_deg": -1.0, "bonnet_share": 0.1, "progress": 1.0, "lens_source": "camera_model", "height_source": "estimated",
"mount_moved": false}}"""


def test_each_camera_has_its_own_whatever_its_name(tmp_path):
    save_calibration(tmp_path / "new", "../base/i2c@88000", CALIBRATION)
    assert load_calibration(tmp_path / "new", "../base/i2c@88000") == CALIBRATION
    assert load_calibration(tmp_path / "new", "other") is None
    assert [path.parent.name for path in tmp_path.rglob("*.*")] == ["new"]


def test_format_1_opens(tmp_path):
    (tmp_path / "front.json").write_text(FORMAT_1)
    assert load_calibration(tmp_path, "front") == CALIBRATION


@pytest.mark.parametrize("text", ["", FORMAT_1.replace('"format": 1', '"format": 2'), FORMAT_1.replace("66.0", "0")])
def test_an_unreadable_file_is_named_and_never_overwritten(tmp_path, text):
    (tmp_path / "front.json").write_text(text)
    with pytest.raises(UserError, match=r"front\.json"):
        load_calibration(tmp_path, "front")
    save_calibration(tmp_path, "front", CALIBRATION)
    assert (tmp_path / "front.unreadable").read_text() == text
    assert load_calibration(tmp_path, "front") == CALIBRATION
