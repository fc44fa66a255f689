import sys
import time

import pytest

from edge.capture import v4l2
from edge.capture.camera import CameraError
from edge.capture.discovery import find_cameras, open_camera
from edge.config import Config, RoadConfig
from tests.edge.capture.fake_picamera2 import IMX219_MODES, IMX708_MODES, Sensor, modules


@pytest.fixture
def sensors(monkeypatch, tmp_path):
    sensors = [Sensor("imx708_wide", "/base/axi/pcie@120000/rp1/i2c@88000/imx708@1a", IMX708_MODES, autofocus=True)]
    for name, module in modules(sensors).items():
        monkeypatch.setitem(sys.modules, name, module)
    monkeypatch.setattr(v4l2, "DEVICES", tmp_path)
    return sensors


def opened(role="road", **settings):
    return open_camera(find_cameras()[0], role, Config(road=RoadConfig(**settings)))


def settled(camera):
    return [camera.read() for _ in range(40)][-10:]


def test_names_hold_when_indices_change(sensors):
    (info,) = find_cameras()
    assert info.name == "csi-imx708_wide-i2c-88000"
    sensors.insert(0, Sensor("imx219", "/base/axi/pcie@120000/rp1/i2c@90000/imx219@10", IMX219_MODES))
    sensors.insert(0, Sensor("C270", "/base/axi/pcie@120000/rp1/usb@200000-1:1.0-046d:0825", []))
    assert [camera.name for camera in find_cameras()] == ["csi-imx219-i2c-90000", info.name]
    open_camera(info, "road", Config())
    assert [bool(sensor.opened) for sensor in sensors] == [False, False, True]


@pytest.mark.parametrize("granted", ["RGB888", "YUV420", "NV12"])
def test_pictures_are_bgr_without_padding(sensors, granted):
    sensors[0].granted_format, sensors[0].tint = granted, (0.4, 1.0, 2.0)
    picture = opened().read().picture
    assert picture.shape == (576, 1024, 3)
    assert picture[-1, -1].tolist() == picture[0, 0].tolist() == pytest.approx([40, 100, 200], abs=3)


@pytest.mark.parametrize(("role", "size_wh"), [("road", (1024, 770)), ("cabin", (640, 480))])
def test_an_imx219_keeps_its_full_field(sensors, role, size_wh):
    sensors[0] = Sensor("imx219", "/base/soc/i2c0mux/i2c@1/imx219@10", IMX219_MODES)
    assert opened(role).read().picture.shape[1::-1] == size_wh
    assert sensors[0].opened.mode["size"] == (1640, 1232)


def test_focus_is_locked_at_infinity_and_the_frame_rate_fixed(sensors):
    opened()
    assert sensors[0].opened.controls == {"AfMode": 0, "LensPosition": 0, "FrameDurationLimits": (50_000, 50_000)}
    assert sensors[0].opened.mode["size"] == (2304, 1296)


def test_at_night_the_shutter_is_capped_and_gain_makes_up(sensors):
    sensors[0].sky_light = sensors[0].road_light = 0.0125
    camera = opened()
    assert camera.read().exposure_ms == 50
    for shot in settled(camera):
        assert (shot.exposure_ms, shot.gain) == (10, pytest.approx(8.8, rel=0.17))


def test_it_meters_the_road_under_a_bright_sky_and_comes_to_rest(sensors):
    sensors[0].sky_light = 20
    camera = opened()
    assert camera.read().picture[400, 500, 1] < 40
    (level,) = {int(shot.picture[400, 500, 1]) for shot in settled(camera)}
    assert level == pytest.approx(105, abs=9)


def test_upside_down_is_turned_by_the_sensor(sensors):
    sensors[0].sky_light = 3
    picture = opened(upside_down=True).read().picture
    assert picture[-1, 0, 1] > picture[0, 0, 1]


def test_the_time_is_the_sensors(sensors):
    camera, before = opened(), time.monotonic()
    assert before - 0.031 <= camera.read().captured_s <= time.monotonic() - 0.03


def test_requests_are_released_even_when_a_picture_is_refused(sensors):
    sensors[0].granted_format = "YUYV"
    camera = opened()
    for _ in range(8):
        with pytest.raises(CameraError, match="YUYV"):
            camera.read()


def test_after_a_cable_fault_it_times_out_closes_and_opens_again(sensors):
    camera = opened()
    sensors[0].cable_fault = True
    with pytest.raises(CameraError, match="check the cable"):
        camera.read()
    camera.close()
    sensors[0].cable_fault = False
    assert opened().read().picture.any()


def test_a_busy_camera_says_so(sensors):
    opened()
    with pytest.raises(CameraError, match="another program"):
        opened()
