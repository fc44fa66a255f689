"""V4L2 devices: USB cameras, and the way to a Jetson's."""

import os
import sys
import time

import cv2
import numpy as np
import pytest

from edge.capture import jetson, v4l2
from edge.capture.camera import CameraError, CameraInfo
from edge.capture.discovery import choose_cameras, find_cameras, open_camera
from edge.config import CameraConfig, Config, RoadConfig

CAPTURE, METADATA, MEMORY_TO_MEMORY = 0x04200001, 0x04A00000, 0x04204000
C270 = "uvcvideo", "C270 HD WEBCAM: C270 HD WEBCAM", "usb-xhci-hcd.0-1"
NODES = {
    "video0": ("unicam", "unicam", "platform:fe801000.csi", CAPTURE | v4l2.CAP_IO_MC),
    "video2": (*C270, CAPTURE),
    "video3": (*C270, METADATA),
    "video4": ("tegra-video", "vi-output, imx219 9-0010", "platform:tegra-capture-vi:2", CAPTURE),
    "video10": ("bcm2835-codec", "bcm2835-codec-decode", "platform:bcm2835-codec", MEMORY_TO_MEMORY),
    "video11": (*C270, CAPTURE),
    "video14": ("bcm2835-isp", "bcm2835-isp", "platform:bcm2835-isp", CAPTURE),
}
USB = CameraInfo("usb-c270", "usb", "C270", "/nowhere/video2")
JETSON = CameraInfo("jetson-imx219-9-0010", "jetson", "imx219", "0")


def test_only_real_cameras_are_listed_each_once(tmp_path, monkeypatch):
    def ioctl(descriptor, request, argument):
        assert (request, len(argument)) == (0x80685600, 104)
        *texts, capabilities = NODES[os.read(descriptor, 99).decode()]
        return v4l2.CAPABILITY.pack(*(text.encode() for text in texts), 0, 0xFFFFFFFF, capabilities)

    for name in NODES:
        (tmp_path / name).write_text(name)
    monkeypatch.setitem(sys.modules, "picamera2", None)
    monkeypatch.setattr(v4l2, "DEVICES", tmp_path)
    monkeypatch.setattr(v4l2.fcntl, "ioctl", ioctl)
    usb = CameraInfo("usb-c270-hd-webcam-xhci-hcd.0-1", "usb", "C270 HD WEBCAM", str(tmp_path / "video2"))
    assert find_cameras() == [JETSON, usb]


@pytest.mark.parametrize(
    ("road", "cabin", "found", "known", "chosen"),
    [
        ("auto", "auto", [], {}, {}),
        ("auto", "auto", ["usb-a"], {}, {"road": "usb-a"}),
        ("auto", "auto", ["csi-a", "usb-a"], {}, {"road": "csi-a", "cabin": "usb-a"}),
        ("auto", "auto", ["csi-a_noir", "csi-b"], {}, {"road": "csi-b", "cabin": "csi-a_noir"}),
        ("auto", "CSI", ["csi-a", "usb-a"], {}, {"road": "usb-a", "cabin": "csi-a"}),
        ("usb-a-1", "off", ["usb-a-1.2", "usb-a-1"], {}, {"road": "usb-a-1"}),
        ("gone", "auto", ["usb-a"], {}, {"cabin": "usb-a"}),
        ("auto", "auto", ["usb-a"], {"usb-a": "cabin"}, {"cabin": "usb-a"}),
        ("auto", "auto", ["usb-a", "usb-b"], {"usb-b": "road"}, {"road": "usb-b", "cabin": "usb-a"}),
        ("usb-a", "auto", ["usb-a"], {"usb-a": "cabin"}, {"road": "usb-a"}),
    ],
)
def test_which_camera_looks_where(road, cabin, found, known, chosen):
    config = Config(road=RoadConfig(source=road), cabin=CameraConfig(source=cabin))
    cameras = [CameraInfo(name, "usb", name, name) for name in found]
    assert {role: info.name for role, info in choose_cameras(config, cameras, known).items()} == chosen


class Webcam:
    """Hands out its oldest buffer, as V4L2 does. Its third picture is broken."""

    def __init__(self, address, backend):
        assert (backend, os.environ["OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT"]) == (cv2.CAP_V4L2, "2")
        self.settings, self.ages_s = {}, [0.9, 0.85, 0.02, 0.01]
        self.set = self.settings.__setitem__

    def isOpened(self):
        return True

    def grab(self):
        self.age_s = self.ages_s.pop(0) if self.ages_s else None
        return self.age_s is not None

    def get(self, name):
        return {cv2.CAP_PROP_POS_MSEC: (time.monotonic() - self.age_s) * 1000}[name]

    def retrieve(self):
        size = self.settings[cv2.CAP_PROP_FRAME_HEIGHT], self.settings[cv2.CAP_PROP_FRAME_WIDTH], 3
        if self.age_s == 0.02:
            return False, None
        return True, np.full(size, round(self.age_s * 100), np.uint8)


def test_a_webcam_gives_its_newest_sound_picture_and_says_when_it_has_none(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", Webcam)
    monkeypatch.setattr(time, "monotonic", lambda: 100.0)
    camera = open_camera(USB, "road", Config())
    shot = camera.read()
    assert (shot.picture.shape, shot.picture.max(), shot.captured_s) == ((720, 1280, 3), 1, pytest.approx(99.99))
    with pytest.raises(CameraError, match="unplugged"):
        camera.read()


def test_a_webcam_that_is_gone_cannot_be_opened():
    with pytest.raises(CameraError, match="cannot open /nowhere/video2"):
        open_camera(USB, "road", Config())


GST_LAUNCH = """
import os, re, signal, sys, time
words = " ".join(sys.argv[1:])
open(sys.argv[0] + ".words", "w").write(words)
print("GST_ARGUS: Available Sensor modes :", flush=True)
width, height = map(int, re.search(r"BGRx,width=(\\d+),height=(\\d+)", words).groups())
with open(int(re.search(r"fd=(\\d+)", words)[1]), "wb") as pipe:
    pipe.write(bytes([10, 20, 30, 255]) * (width * height * 3 // 2))
    pipe.flush()
    time.sleep(60)
"""


def test_a_jetson_camera_through_gstreamer(tmp_path, monkeypatch):
    program = tmp_path / "gst-launch-1.0"
    program.write_text(f"#!{sys.executable}\n{GST_LAUNCH}")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(jetson, "CAPTURE_TIMEOUT_S", 0.1)
    camera = open_camera(JETSON, "road", Config())
    picture = camera.read().picture
    assert (picture.shape, picture[-1, -1].tolist()) == ((770, 1024, 3), [10, 20, 30])
    with pytest.raises(CameraError, match="no picture"):
        camera.read()
    camera.close()
    words = program.with_name("gst-launch-1.0.words").read_text()
    assert "width=1640,height=1232,framerate=20/1" in words
    assert "exposuretimerange=34000 10000000" in words


def test_a_jetson_without_gstreamer_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(CameraError, match="gstreamer1.0-tools"):
        open_camera(JETSON, "road", Config())
