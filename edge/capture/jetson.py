"""A Jetson's CSI cameras. Only GStreamer reaches their ISP, and pip's OpenCV has none, so it runs as a child."""

import fcntl
import os
import select
import subprocess
import time
from contextlib import suppress

import cv2
import numpy as np

from edge.capture.camera import CAPTURE_TIMEOUT_S, CameraError, CameraInfo, Shot, stable_name
from edge.capture.exposure import ROAD_COLUMNS, ROAD_ROWS
from edge.capture.v4l2 import Node

# Argus picks the sensor mode by size, and the IMX219's 1080p and 720p modes are cropped.
FULL_FIELD_WH = {"imx219": (1640, 1232)}
USUAL_WH = 1920, 1080
ARGUS_START_S = 8
MIN_SHUTTER_NS = 34_000
PIPE_BYTES = 1 << 20


def jetson_cameras(nodes: list[Node]) -> list[CameraInfo]:
    """Their cards read like "vi-output, imx219 9-0010": the sensor, then its I2C bus and address."""
    sensors = [node.card.rpartition(", ")[2] for node in nodes if node.driver == "tegra-video"]
    return [
        CameraInfo(stable_name("jetson", sensor), "jetson", sensor.partition(" ")[0], str(number))
        for number, sensor in enumerate(sensors)
    ]


class JetsonCamera:
    def __init__(self, info: CameraInfo, width: int, fps: float, upside_down: bool, max_shutter_ms: float | None):
        mode_width, mode_height = FULL_FIELD_WH.get(info.model, USUAL_WH)
        height = round(width * mode_height / mode_width / 2) * 2
        self._buffer = np.empty((height, width, 4), np.uint8)
        source = ["nvarguscamerasrc", f"sensor-id={info.address}"]
        if max_shutter_ms is not None:
            left, right = (round(share * mode_width) for share in ROAD_COLUMNS)
            top, bottom = (round(share * mode_height) for share in ROAD_ROWS)
            source += [
                f"exposuretimerange={MIN_SHUTTER_NS} {round(max_shutter_ms * 1e6)}",
                f"aeregion={left} {top} {right} {bottom} 1",
            ]
        # Argus prints to standard output, so the pictures get a pipe of their own.
        self._pipe, childs_end = os.pipe()
        with suppress(OSError):
            fcntl.fcntl(self._pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        rest = (
            f"! video/x-raw(memory:NVMM),width={mode_width},height={mode_height},framerate={round(fps)}/1 "
            f"! nvvidconv flip-method={2 if upside_down else 0} "
            f"! video/x-raw,format=BGRx,width={width},height={height} "
            f"! queue leaky=downstream max-size-buffers=1 ! fdsink fd={childs_end} sync=false"
        )
        try:
            self._child = subprocess.Popen(
                ["gst-launch-1.0", "-q", *source, *rest.split()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[childs_end],
            )
        except OSError as error:
            os.close(self._pipe)
            raise CameraError(f"cannot run gst-launch-1.0 (apt install gstreamer1.0-tools): {error}") from error
        finally:
            os.close(childs_end)
        self._timeout_s = ARGUS_START_S

    def read(self) -> Shot:
        deadline, unfilled, captured_s = time.monotonic() + self._timeout_s, self._buffer.data.cast("B"), None
        while unfilled:
            if not select.select([self._pipe], [], [], max(deadline - time.monotonic(), 0))[0]:
                raise CameraError(f"no picture for {self._timeout_s} s; check the cable and nvargus-daemon")
            captured_s = captured_s or time.monotonic()
            count = os.readv(self._pipe, [unfilled])
            if not count:
                raise CameraError("GStreamer has stopped")
            unfilled = unfilled[count:]
        self._timeout_s = CAPTURE_TIMEOUT_S
        return Shot(cv2.cvtColor(self._buffer, cv2.COLOR_BGRA2BGR), captured_s or deadline)

    def close(self) -> None:
        # On a broken pipe it ends its Argus session properly, which a kill would leave open.
        os.close(self._pipe)
        try:
            self._child.wait(CAPTURE_TIMEOUT_S / 2)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()
