"""USB and other V4L2 cameras, through OpenCV."""

import fcntl
import os
import struct
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import cv2

from edge.capture.camera import CAPTURE_TIMEOUT_S, CameraError, CameraInfo, Shot, believed, stable_name

# From linux/videodev2.h and linux/v4l2-controls.h.
VIDIOC_QUERYCAP = 0x80685600
VIDIOC_S_CTRL = 0xC008561C
CAPABILITY = struct.Struct("16s32s32sIII12x")
CAP_VIDEO_CAPTURE = 0x1
CAP_IO_MC = 0x20000000
CID_EXPOSURE_AUTO_PRIORITY = 0x009A0903

DEVICES = Path("/dev")
# These give raw sensor data or process memory: a Pi's CSI receivers and ISPs, and a Jetson's receiver.
NOT_WEBCAMS = ("unicam", "rp1-cfe", "bcm2835-isp", "pispbe", "tegra-video")
BUFFERS = 3
MAX_BROKEN_PICTURES = 10
# Sizes that nearly every webcam has, by the width that is wanted.
SIZES_WH = (640, 480), (1280, 720)


class Node(NamedTuple):
    path: Path
    driver: str
    card: str
    bus: str
    capabilities: int


def capture_nodes() -> list[Node]:
    """A webcam also has a node for metadata, and a Pi a dozen for its codecs."""
    nodes = []
    for path in sorted(DEVICES.glob("video*"), key=lambda path: (len(path.name), path.name)):
        with suppress(OSError):
            *texts, _, _, capabilities = CAPABILITY.unpack(_ioctl(path, VIDIOC_QUERYCAP, bytes(CAPABILITY.size)))
            driver, card, bus = (text.partition(b"\0")[0].decode(errors="replace") for text in texts)
            nodes.append(Node(path, driver, card, bus, capabilities))
    return [node for node in nodes if node.capabilities & CAP_VIDEO_CAPTURE]


def usb_cameras(nodes: list[Node]) -> list[CameraInfo]:
    cameras: dict[str, CameraInfo] = {}
    for node in nodes:
        if not (node.driver.startswith(NOT_WEBCAMS) or node.capabilities & CAP_IO_MC):
            model = node.card.partition(":")[0]
            name = stable_name("usb", model, node.bus.removeprefix("usb-"))
            # A camera's further nodes give H.264 or infrared.
            cameras.setdefault(name, CameraInfo(name, "usb", model, str(node.path)))
    return list(cameras.values())


class UsbCamera:
    def __init__(self, info: CameraInfo, width: int, fps: float, upside_down: bool, far: bool) -> None:
        # OpenCV reads this before its first capture; it has no property for it.
        os.environ["OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT"] = str(CAPTURE_TIMEOUT_S)
        self._upside_down, self._frame_s = upside_down, 1 / fps
        self._capture = cv2.VideoCapture(info.address, cv2.CAP_V4L2)
        if not self._capture.isOpened():
            raise CameraError(f"cannot open {info.address}: is another program using it?")
        width, height = next((size for size in SIZES_WH if size[0] >= width), SIZES_WH[-1])
        # A camera ignores what it cannot do. Two uncompressed streams would not fit through USB 2.
        self._capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, width)
        self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, height)
        self._capture.set(cv2.CAP_PROP_FPS, fps)
        self._capture.set(cv2.CAP_PROP_BUFFERSIZE, BUFFERS)
        if far:
            self._capture.set(cv2.CAP_PROP_AUTOFOCUS, 0)
            self._capture.set(cv2.CAP_PROP_FOCUS, 0)
        with suppress(OSError):
            # Otherwise it lowers its frame rate in the dark.
            _ioctl(Path(info.address), VIDIOC_S_CTRL, struct.pack("Ii", CID_EXPOSURE_AUTO_PRIORITY, 0))

    def read(self) -> Shot:
        # A webcam's first JPEGs are often broken, and so is one that a bump on the plug cut short.
        for _ in range(MAX_BROKEN_PICTURES):
            stamp_s = self._grab_newest()
            decoded, picture = self._capture.retrieve()
            if decoded:
                return Shot(cv2.rotate(picture, cv2.ROTATE_180) if self._upside_down else picture, believed(stamp_s))
        raise CameraError("its pictures cannot be decoded")

    def _grab_newest(self) -> float:
        """V4L2 hands out the oldest buffer. One that was already waiting, and is old, has a newer one behind it."""
        for _ in range(BUFFERS + 1):
            asked_s = time.monotonic()
            if not self._capture.grab():
                raise CameraError("it gives no picture: unplugged, stalled, or in use by another program")
            stamp_s = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            if time.monotonic() - asked_s > self._frame_s / 10 or asked_s - stamp_s < 2 * self._frame_s:
                break
        return stamp_s

    def close(self) -> None:
        self._capture.release()


def _ioctl(path: Path, request: int, argument: bytes) -> bytes:
    descriptor = os.open(path, os.O_RDWR | os.O_NONBLOCK)
    try:
        return fcntl.ioctl(descriptor, request, argument)
    finally:
        os.close(descriptor)
