"""What every kind of camera has in common."""

import re
import time
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from edge.errors import UserError
from edge.results import CameraName

CAPTURE_TIMEOUT_S = 2
# The road is twice the network's width, which leaves room to crop a wide lens and scales cheaply.
WIDTH_PX: dict[CameraName, int] = {"road": 1024, "cabin": 640}


class CameraError(UserError):
    """The camera is missing, busy, or has stopped giving pictures."""


@dataclass(frozen=True)
class CameraInfo:
    name: str
    """Made of its model and its socket, so it is the same after every boot."""
    kind: Literal["csi", "usb", "jetson"]
    model: str
    address: str
    """How to open it just now: libcamera's id, a device file, or Argus's sensor number."""


@dataclass(frozen=True)
class Shot:
    picture: np.ndarray
    """BGR, and no longer the driver's buffer."""
    captured_s: float
    """On the clock of time.monotonic."""
    exposure_ms: float | None = None
    gain: float | None = None
    source_wh: tuple[int, int] | None = None
    """The size before scaling, if it was scaled."""


class Camera(Protocol):
    def read(self) -> Shot:
        """The next picture, or CameraError after CAPTURE_TIMEOUT_S."""

    def close(self) -> None:
        """May hang after a cable fault."""


def stable_name(*parts: str) -> str:
    return re.sub(r"[^a-z0-9_.]+", "-", "-".join(parts).lower()).strip("-")


def believed(stamp_s: float) -> float:
    """A driver's timestamp, unless it is plainly from another clock."""
    now = time.monotonic()
    return stamp_s if now - 1 < stamp_s <= now else now
