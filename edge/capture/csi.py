"""A Raspberry Pi's CSI cameras, through picamera2."""

import concurrent.futures
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cv2
import numpy as np

from edge.capture.camera import CAPTURE_TIMEOUT_S, CameraError, CameraInfo, Shot, believed, stable_name
from edge.capture.exposure import ExposureLimits, next_exposure

# One with us, one kept by picamera2, one being filled and one queued behind it.
BUFFERS = 4
MANUAL_FOCUS = 0
INFINITY_DIOPTRES = 0.0
CABIN_DIOPTRES = 1.4
# libcamera lists USB cameras too, under ids that end in vendor:product.
USB_ID = re.compile(r"/usb|-[0-9a-f]{4}:[0-9a-f]{4}$")

_manager_lock = threading.Lock()


@contextmanager
def _manager() -> Iterator[Any]:
    """picamera2 makes its one camera manager on first use, unguarded."""
    from picamera2 import Picamera2

    if not _manager_lock.acquire(timeout=5 * CAPTURE_TIMEOUT_S):
        raise CameraError("libcamera does not answer")
    try:
        yield Picamera2
    finally:
        _manager_lock.release()


def find_csi_cameras() -> list[CameraInfo]:
    try:
        with _manager() as picamera2:
            listed = picamera2.global_camera_info()
    except ModuleNotFoundError:
        return []
    # An id ends in the socket's I2C bus and the sensor, as in /base/axi/pcie@120000/rp1/i2c@88000/imx708@1a.
    return [
        CameraInfo(stable_name("csi", one["Model"], one["Id"].split("/")[-2:][0]), "csi", one["Model"], one["Id"])
        for one in listed
        if not USB_ID.search(one["Id"])
    ]


class CsiCamera:
    """With `max_shutter_ms` it is a road camera: focused at infinity and metered on the road."""

    def __init__(self, info: CameraInfo, width: int, fps: float, upside_down: bool, max_shutter_ms: float | None):
        with _manager() as picamera2:
            ids = [one["Id"] for one in picamera2.global_camera_info()]
            if info.address not in ids:
                raise CameraError(f"{info.name} is gone")
            self._camera = picamera2(ids.index(info.address))
        try:
            self._start(width, fps, upside_down, max_shutter_ms)
        except BaseException:
            self._camera.close()
            raise

    def _start(self, width: int, fps: float, upside_down: bool, max_shutter_ms: float | None) -> None:
        from libcamera import Transform

        camera = self._camera
        mode = full_field_mode(camera.sensor_modes, width, fps)
        mode_width, mode_height = mode["size"]
        width = min(width, mode_width)
        camera.configure(
            camera.create_video_configuration(
                # RGB888 is B, G, R in memory. Any other shape than the mode's would be cropped to fit.
                main={"format": "RGB888", "size": (width, round(width * mode_height / mode_width / 2) * 2)},
                sensor={"output_size": mode["size"], "bit_depth": mode["bit_depth"]},
                raw=None,
                transform=Transform(hflip=upside_down, vflip=upside_down),
                buffer_count=BUFFERS,
                # The preview loop would hold on to a buffer.
                display=None,
            )
        )
        offered, frame_us = camera.camera_controls, round(1e6 / min(fps, mode["fps"]))
        wanted = {
            "FrameDurationLimits": (frame_us, frame_us),
            # Autofocus would settle on the windscreen.
            "AfMode": MANUAL_FOCUS,
            "LensPosition": CABIN_DIOPTRES if max_shutter_ms is None else INFINITY_DIOPTRES,
        }
        camera.set_controls({name: value for name, value in wanted.items() if name in offered})
        self._limits = None
        if max_shutter_ms is not None and {"ExposureTime", "AnalogueGain"} <= offered.keys():
            shutter_us = offered["ExposureTime"][0] or 1, min(max_shutter_ms * 1000, frame_us)
            self._limits = ExposureLimits(shutter_us, offered["AnalogueGain"][:2])
        camera.start()

    def read(self) -> Shot:
        try:
            request = self._camera.capture_request(wait=CAPTURE_TIMEOUT_S)
        except concurrent.futures.TimeoutError:
            raise CameraError(f"no picture for {CAPTURE_TIMEOUT_S} s; check the cable") from None
        try:
            picture, metadata = _bgr(request.make_array("main"), request.config["main"]), request.get_metadata()
        finally:
            request.release()
        shutter_us, gain = metadata.get("ExposureTime"), metadata.get("AnalogueGain")
        if self._limits and shutter_us and gain and (change := next_exposure(picture, shutter_us, gain, self._limits)):
            self._camera.set_controls({"ExposureTime": change[0], "AnalogueGain": change[1]})
        return Shot(picture, believed(metadata.get("SensorTimestamp", 0) / 1e9), shutter_us and shutter_us / 1000, gain)

    def close(self) -> None:
        # A capture that timed out is still queued, and the stop would wait behind it for ever.
        self._camera.cancel_all_and_flush()
        self._camera.close()


def full_field_mode(modes: list[dict[str, Any]], width: int, fps: float) -> dict[str, Any]:
    """Left to choose, picamera2 may take a cropped mode: 640x480 from an IMX219 has 2.6 times the focal length."""

    def rank(mode: dict[str, Any]) -> tuple[Any, ...]:
        mode_width, mode_height = mode["size"]
        # Cropping takes off at least a tenth; smaller differences are only alignment.
        field = round(mode["crop_limits"][2] / widest * 10)
        return -field, -min(mode["fps"], fps), -min(mode_width, width), mode_width * mode_height, -mode["bit_depth"]

    modes = [mode for mode in modes if "crop_limits" in mode]
    if not modes:
        raise CameraError("it is not a Raspberry Pi camera: it has no raw sensor mode")
    widest = max(mode["crop_limits"][2] for mode in modes)
    return min(modes, key=rank)


def _bgr(array: np.ndarray, stream: dict[str, Any]) -> np.ndarray:
    """libcamera may grant another format than was asked for."""
    width, height = stream["size"]
    if stream["format"] == "RGB888":
        return array
    if stream["format"] == "NV12":
        return cv2.cvtColor(array[:, :width], cv2.COLOR_YUV2BGR_NV12)
    if stream["format"] == "YUV420":
        # The array keeps its row padding, in the half-length chroma rows too, so it is cut off after converting.
        return cv2.cvtColor(array, cv2.COLOR_YUV2BGR_I420)[:height, :width]
    raise CameraError(f"it gives {stream['format']} pictures, which are not supported")
