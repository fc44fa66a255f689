"""A double of picamera2 0.3.38, as strict as its source: padded rows, byte order, buffers that run out, and waits."""

import concurrent.futures
import time
from dataclasses import dataclass
from types import SimpleNamespace

import cv2
import numpy as np

IMX219_MODES = [
    {"size": size, "bit_depth": depth, "fps": fps, "crop_limits": crop}
    for depth in (10, 8)
    for size, fps, crop in (
        ((640, 480), 206.65, (1000, 752, 1280, 960)),
        ((1640, 1232), 41.85, (0, 0, 3280, 2464)),
        ((1920, 1080), 47.57, (680, 692, 1920, 1080)),
        ((3280, 2464), 21.19, (0, 0, 3280, 2464)),
    )
]
IMX708_MODES = [
    {"size": (1536, 864), "bit_depth": 10, "fps": 120.13, "crop_limits": (768, 432, 3072, 1728)},
    {"size": (2304, 1296), "bit_depth": 10, "fps": 56.03, "crop_limits": (0, 0, 4608, 2592)},
    {"size": (4608, 2592), "bit_depth": 10, "fps": 14.35, "crop_limits": (0, 0, 4608, 2592)},
]
# Controls take this many frames to reach the sensor.
DELAY_FRAMES = 4


class WouldHang(BaseException):
    """Where the real library would wait for ever."""


@dataclass
class Sensor:
    model: str
    id: str
    modes: list
    autofocus: bool = False
    granted_format: str | None = None
    sky_light: float = 1.0
    road_light: float = 1.0
    """1 gives a level of 100 in 1 ms at a gain of 1."""
    cable_fault: bool = False
    opened: object = None
    tint: tuple = (1.0, 1.0, 1.0)
    """Blue, green and red."""


def modules(sensors):
    class Picamera2(FakeCamera):
        @staticmethod
        def global_camera_info():
            listed = [{"Model": one.model, "Id": one.id, "Num": number} for number, one in enumerate(sensors)]
            return sorted(listed, key=lambda one: ("/usb" not in one["Id"], one["Id"]), reverse=True)

        def __init__(self, camera_num=0):
            super().__init__(sensors[self.global_camera_info()[camera_num]["Num"]])

    def transform(hflip=False, vflip=False):
        return bool(hflip), bool(vflip)

    return {"picamera2": SimpleNamespace(Picamera2=Picamera2), "libcamera": SimpleNamespace(Transform=transform)}


class FakeCamera:
    def __init__(self, sensor):
        if sensor.opened:
            raise RuntimeError("Camera __init__ sequence did not complete.")
        sensor.opened, self.sensor, self.sensor_modes = self, sensor, sensor.modes
        self.controls, self.config, self.started, self.queued_jobs, self.held = {}, None, False, 0, 0
        self.history = []
        self.camera_controls = {
            "FrameDurationLimits": (17849, 10**8, 33333),
            "ExposureTime": (26, 10**8, 20000),
            "AnalogueGain": (1.0, 16.0, 1.0),
        } | ({"AfMode": (0, 2, 0), "LensPosition": (0.0, 32.0, 1.0)} if sensor.autofocus else {})

    def create_video_configuration(
        self, main=None, lores=None, raw=None, transform=None, buffer_count=6, display="main", sensor=None
    ):
        if unknown := (main.keys() - {"format", "size", "stride", "preserve_ar"}) | (
            (sensor or {}).keys() - {"bit_depth", "output_size"}
        ):
            raise ValueError(f"Bad key {unknown}")
        main = {"format": "XBGR8888", **main, "size": tuple(side - side % 2 for side in main["size"])}
        return {"main": main, "lores": lores, "transform": transform, "buffer_count": buffer_count, "sensor": sensor}

    def configure(self, config):
        if self.started:
            raise RuntimeError("Camera must be stopped before configuring")
        if config["lores"] and config["lores"]["format"] != "YUV420":
            raise RuntimeError("lores stream must be YUV")
        wanted = (config["sensor"] or {}).get("output_size", config["main"]["size"])
        self.mode = min(self.sensor.modes, key=lambda mode: _score(mode["size"], wanted), default=None)
        config["main"]["format"] = self.sensor.granted_format or config["main"]["format"]
        self.config, self.controls = config, {}

    def set_controls(self, controls):
        for name, value in controls.items():
            if name not in self.camera_controls:
                raise RuntimeError(f"Control {name} is not advertised by libcamera")
            if name == "ExposureTime" and type(value) is not int:
                raise TypeError("ExposureTime is an Integer32")
        self.controls |= controls

    def start(self):
        if not self.config:
            raise RuntimeError("Camera has not been configured")
        self.started = True

    def capture_request(self, wait=None):
        # The sensor needs a buffer to fill, and the library keeps one for itself.
        if self.sensor.cable_fault or not self.started or self.held > self.config["buffer_count"] - 2:
            if wait in (None, True):
                raise WouldHang
            self.queued_jobs += 1
            raise concurrent.futures.TimeoutError
        self.held += 1
        self.history.append(dict(self.controls))
        return Request(self, self.history[max(len(self.history) - DELAY_FRAMES, 0)])

    def cancel_all_and_flush(self):
        self.queued_jobs = 0

    def close(self):
        if self.started and self.queued_jobs:
            raise WouldHang
        self.started, self.sensor.opened = False, None


class Request:
    def __init__(self, camera, controls):
        sensor, self.camera, self.config = camera.sensor, camera, camera.config
        # Its own exposure control meters the whole picture, and opens the shutter before it adds gain.
        wanted_us = 2000 / (sensor.sky_light + sensor.road_light)
        longest_us = controls.get("FrameDurationLimits", (0, 66666))[1]
        self.shutter_us = controls.get("ExposureTime", round(min(wanted_us, longest_us)))
        self.gain = controls.get("AnalogueGain", min(max(wanted_us / self.shutter_us, 1), 16))
        self.stamp_ns = time.monotonic_ns() - 30_000_000

    def make_array(self, name):
        sensor, stream = self.camera.sensor, self.config[name]
        width, height = stream["size"]
        stride = width + 64
        light = np.where(np.arange(height) < height // 2, sensor.sky_light, sensor.road_light)
        rows = 100 * np.sqrt(light * self.shutter_us / 1000 * self.gain)[:, None] * sensor.tint
        padded = np.zeros((height, stride, 3), np.uint8)
        padded[:, :width] = rows.clip(0, 255)[:: -1 if self.config["transform"] == (True, True) else 1, None]
        if stream["format"] in ("RGB888", "BGR888"):
            return np.ascontiguousarray(padded[:, :width, :: 1 if stream["format"] == "RGB888" else -1])
        planes = cv2.cvtColor(padded, cv2.COLOR_BGR2YUV_I420)
        if stream["format"] == "NV12":
            planes[height:] = planes[height:].reshape(2, -1).T.reshape(-1, stride)
            return np.ascontiguousarray(planes[:, :width])
        return planes

    def get_metadata(self):
        return {"SensorTimestamp": self.stamp_ns, "ExposureTime": self.shutter_us, "AnalogueGain": self.gain}

    def release(self):
        if self.camera is None:
            raise RuntimeError("CompletedRequest: lock now has negative ref_count")
        self.camera.held -= 1
        self.camera, self.config = None, {}


def _score(size, wanted):
    def penalty(desired, actual):
        return (actual - desired) / 4 if actual > desired else (desired - actual) * 2

    shape = penalty(wanted[0] / wanted[1], size[0] / size[1])
    return penalty(wanted[0], size[0]) + penalty(wanted[1], size[1]) + 1500 * shape
