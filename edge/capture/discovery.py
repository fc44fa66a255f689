"""Which cameras there are, and which of them looks where."""

import logging
import os
from collections.abc import Mapping

from edge.capture.camera import WIDTH_PX, Camera, CameraError, CameraInfo
from edge.capture.csi import CsiCamera, find_csi_cameras
from edge.capture.jetson import JetsonCamera, jetson_cameras
from edge.capture.v4l2 import UsbCamera, capture_nodes, usb_cameras
from edge.config import Config
from edge.results import CameraName

ROLES: tuple[CameraName, ...] = "road", "cabin"

log = logging.getLogger(__name__)


def find_cameras() -> list[CameraInfo]:
    """CSI cameras first, each kind by name."""
    nodes = capture_nodes()
    found = jetson_cameras(nodes) + usb_cameras(nodes)
    try:
        found += find_csi_cameras()
    except Exception as error:
        # picamera2 fails to import under another numpy than apt's, which is no reason to go without USB cameras.
        if not found:
            raise CameraError(f"picamera2 cannot list cameras: {error}") from error
        log.debug("picamera2 cannot list cameras: %s", error)
    return sorted(found, key=lambda camera: (camera.kind == "usb", camera.name))


def choose_cameras(
    config: Config, found: list[CameraInfo], known: Mapping[str, CameraName] | None = None
) -> dict[CameraName, CameraInfo]:
    """Named cameras first. One that is `known` in a role never takes the other, even if it is the only one left."""
    known = known or {}
    sources = {role: getattr(config, role).source for role in ROLES}
    chosen: dict[CameraName, CameraInfo] = {}
    for role, source in sources.items():
        if source.lower() not in ("auto", "off") and (camera := _named(source, found, list(chosen.values()))):
            chosen[role] = camera
    for role, source in sources.items():
        free = [camera for camera in found if camera not in chosen.values() and known.get(camera.name, role) == role]
        if source.lower() == "auto" and free:
            # A camera without an infrared filter was bought for the cabin.
            chosen[role] = min(free, key=lambda one: (one.name not in known, ("noir" in one.model) == (role == "road")))
    return chosen


def _named(source: str, found: list[CameraInfo], taken: list[CameraInfo]) -> CameraInfo | None:
    free = [camera for camera in found if camera not in taken]
    exact = [camera for camera in free if source.lower() == camera.name or os.path.realpath(source) == camera.address]
    return next(iter(exact or [camera for camera in free if source.lower() in camera.name]), None)


def open_camera(info: CameraInfo, role: CameraName, config: Config) -> Camera:
    settings = getattr(config, role)
    common = info, WIDTH_PX[role], settings.fps, settings.upside_down
    if info.kind == "usb":
        return UsbCamera(*common, far=role == "road")
    max_shutter_ms = config.road.max_shutter_ms if role == "road" else None
    try:
        return (CsiCamera if info.kind == "csi" else JetsonCamera)(*common, max_shutter_ms)
    except RuntimeError as error:
        raise CameraError(f"cannot open {info.name}; is another program using it? {error}") from error
