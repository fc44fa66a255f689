import json
from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace

from dashwatch.cli import main
from deploy import doctor
from edge.capture.camera import CameraError, CameraInfo, Shot
from edge.config.places import calibration_folder
from edge.model_store import ModelStore
from edge.results import Calibration, Health
from edge.runtime.calibration_store import save_calibration

CAMERAS = [CameraInfo("csi-imx708", "csi", "imx708", "0"), CameraInfo("usb-webcam", "usb", "webcam", "/dev/video0")]
CALIBRATED = Calibration(66, 1.3, 2.0, 0.0, 0.1, 1.0, "camera_model", "given")
TEXTURED = np.random.default_rng(0).integers(0, 255, (36, 64, 3), np.uint8)
RUNNING = {"LoadState": "loaded", "ActiveState": "active", "StatusText": "drive 000001: watching road and cabin"}


def camera_showing(picture):
    return lambda *_: SimpleNamespace(read=lambda: Shot(picture, 0.0), close=lambda: None)


def busy_camera(*_):
    raise CameraError("it is busy")


@pytest.fixture
def findings(tmp_path, monkeypatch, capsys):
    """Runs the command on a sound unit, but for the parts that are named."""
    monkeypatch.setenv("DASHWATCH_STATE", str(tmp_path))
    monkeypatch.setattr(ModelStore, "problems", lambda _: {})
    save_calibration(calibration_folder(), "csi-imx708", CALIBRATED)
    sound_unit = {
        "find_cameras": lambda: CAMERAS,
        "open_camera": camera_showing(TEXTURED),
        "check_sound": lambda _: None,
        "read_health": lambda: Health(55.0),
        "service_state": dict,
        "_file_system_of": lambda _: "ext4",
    }

    def findings(settings="", **parts):
        for name, part in (sound_unit | parts).items():
            monkeypatch.setattr(doctor, name, part)
        (tmp_path / "settings.toml").write_text(settings)
        status = main(["doctor", "--json", "--config", str(tmp_path / "settings.toml")])
        rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
        assert status == any(row["status"] == "failed" for row in rows)
        assert all(bool(row["fix"]) == (row["status"] != "ok") for row in rows)
        assert {"road camera", "cabin camera", "models", "disk", "sound", "temperature", "power"} <= {
            row["subject"] for row in rows
        }
        return {row["subject"]: row["status"] for row in rows if row["status"] != "ok"}

    return findings


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, {}),
        ({"settings": "[road]\nheigth_m = 1.3"}, {"configuration": "failed"}),
        ({"find_cameras": list}, {"road camera": "failed", "cabin camera": "warning"}),
        ({"settings": '[cabin]\nsource = "usb-other"'}, {"cabin camera": "failed"}),
        ({"open_camera": busy_camera}, {"road camera": "failed", "cabin camera": "failed"}),
        ({"open_camera": camera_showing(TEXTURED * 0)}, {"road camera": "warning", "cabin camera": "warning"}),
        ({"open_camera": busy_camera, "service_state": lambda: RUNNING}, {}),
        ({"service_state": lambda: RUNNING | {"StatusText": "drive 1: no pictures"}}, {"service": "failed"}),
        ({"service_state": lambda: RUNNING | {"ActiveState": "inactive"}}, {"service": "failed"}),
        ({"_file_system_of": lambda _: "tmpfs"}, {"disk": "failed"}),
        ({"LOW_DISK_MB": 1e12}, {"disk": "failed"}),
        ({"check_sound": lambda _: "no card"}, {"sound": "failed"}),
        ({"settings": "[sound]\nenabled = false"}, {"sound": "failed"}),
        ({"settings": "[sound]\nenabled = false\nbuzzer_pin = 17"}, {}),
        ({"read_health": lambda: Health(77.0)}, {"temperature": "warning"}),
        ({"read_health": lambda: Health(84.0, throttled=True)}, {"temperature": "failed"}),
        ({"read_health": lambda: Health(50.0, throttled=True, under_voltage=True)}, {"power": "failed"}),
    ],
)
def test_each_fault_is_blamed_on_its_part_and_has_a_fix(findings, changes, expected):
    assert findings(**changes) == expected


@pytest.mark.parametrize("change", [{"progress": 0.4}, {"mount_moved": True}, {"lens_source": "assumed"}])
def test_an_unfinished_calibration_is_a_warning(findings, change):
    save_calibration(calibration_folder(), "csi-imx708", replace(CALIBRATED, **change))
    assert findings() == {"calibration": "warning"}


def test_a_damaged_calibration_fails(findings):
    for file in calibration_folder().iterdir():
        file.write_bytes(b"\0" * 40)
    assert findings() == {"calibration": "failed"}


def test_missing_face_models_are_one_failure(tmp_path, monkeypatch):
    monkeypatch.setenv("DASHWATCH_MODELS", str(tmp_path))
    (finding,) = doctor.check_models()
    assert finding.status == "failed"
    assert "face models" in finding.detail
