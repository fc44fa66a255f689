"""The newest picture and results of each camera, drawn only when somebody asks."""

import threading
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from edge.logs.snapshot import no_wider_than, to_jpeg
from edge.perception.camera import Camera
from edge.perception.odometry.advice import scale_advice
from edge.results import Alert, Calibration, CameraName, Driver, Event, Health, Lanes, Objects, Speed, Timing
from edge.review.overlay import draw_cabin, draw_horizon, draw_overlay
from edge.review.words import Units

WIDTH = 640
# Where the horizon should lie, as shares of the picture's height: enough road below it, and traffic lights above.
GOOD_HORIZON = (0.35, 0.55)
GOOD_YAW_DEG = 6.0
CAMERA_SILENT_S = 3.0
SHOWN_S: dict[type, float] = {Speed: 1, Objects: 1, Lanes: 1, Driver: 1, Alert: 2.5}
# However many watch, drawing takes no more than this share of one core, and so little of the interpreter's lock.
MAX_DRAWING_SHARE = 0.05


class _Shown(NamedTuple):
    picture: np.ndarray
    source_wh: tuple[int, int]
    t: float
    at_s: float


class LiveView:
    def __init__(self) -> None:
        self._shown: dict[CameraName, _Shown] = {}
        self._events: dict[tuple[CameraName, type], Event] = {}
        self._drawing = threading.Lock()
        self._rested_at_s = 0.0

    def show(
        self, camera: CameraName, picture: np.ndarray, events: Sequence[Event], source_wh: tuple[int, int]
    ) -> None:
        """Only keeps references, and takes no lock."""
        for event in events:
            self._events[camera, type(event.result)] = event
        self._shown[camera] = _Shown(picture, source_wh, events[0].t if events else 0.0, time.monotonic())

    def jpeg(self, camera: CameraName, units: Units) -> bytes | None:
        """Waits for its turn. None when the camera gives no pictures."""
        with self._drawing:
            time.sleep(max(0.0, self._rested_at_s - time.monotonic()))
            shown = self._live(camera)
            if shown is None:
                return None
            began = time.thread_time()
            jpeg = to_jpeg(self._drawn(camera, shown, units))
            self._rested_at_s = time.monotonic() + (time.thread_time() - began) / MAX_DRAWING_SHARE
            return jpeg

    def state(self) -> dict[str, Any]:
        calibration: Calibration | None = self._result("road", Calibration)
        cameras: tuple[CameraName, ...] = ("road", "cabin")
        return {
            "cameras": {
                camera: {"live": self._live(camera) is not None, "timing": self._result(camera, Timing)}
                for camera in cameras
            },
            "calibration": calibration,
            "advice": scale_advice(calibration) if calibration else None,
            "aim": self._aim(calibration),
            "health": self._result("road", Health) or self._result("cabin", Health),
        }

    def _live(self, camera: CameraName) -> _Shown | None:
        shown = self._shown.get(camera)
        return shown if shown and time.monotonic() - shown.at_s < CAMERA_SILENT_S else None

    def _result(self, camera: CameraName, kind: type) -> Any:
        event = self._events.get((camera, kind))
        return event.result if event else None

    def _drawn(self, camera: CameraName, shown: _Shown, units: Units) -> np.ndarray:
        picture = no_wider_than(shown.picture, WIDTH).copy()
        events = (self._events.get((camera, kind)) for kind in SHOWN_S)
        results = [event.result for event in events if event and shown.t - event.t < SHOWN_S[type(event.result)]]
        if camera == "road":
            share, rows = self._horizon_share(), len(picture)
            good_rows = GOOD_HORIZON[0] * rows, GOOD_HORIZON[1] * rows
            draw_horizon(picture, None if share is None else share * rows, good_rows)
        for driver in (result for result in results if isinstance(result, Driver)):
            draw_cabin(picture, driver, shown.source_wh)
        draw_overlay(picture, [r for r in results if not isinstance(r, Driver)], shown.source_wh, units)
        return picture

    def _horizon_share(self) -> float | None:
        """Known only once the car has moved."""
        calibration, shown = self._result("road", Calibration), self._shown.get("road")
        if not (calibration and shown and calibration.progress > 0):
            return None
        camera = Camera.calibrated(shown.source_wh, calibration)
        return camera.vanishing_xy[1] / shown.source_wh[1]

    def _aim(self, calibration: Calibration | None) -> dict[str, str]:
        share = self._horizon_share()
        if share is None or calibration is None:
            return {"tone": "quiet", "words": "Put the horizon in the band, and the road ahead on its middle line."}
        moves = [
            *["tilt the camera up"] * (share < GOOD_HORIZON[0]),
            *["tilt the camera down"] * (share > GOOD_HORIZON[1]),
            *["turn the camera left"] * (calibration.yaw_deg > GOOD_YAW_DEG),
            *["turn the camera right"] * (calibration.yaw_deg < -GOOD_YAW_DEG),
        ]
        if moves:
            return {"tone": "level1", "words": f"Once you have parked, {' and '.join(moves)}."}
        return {"tone": "good", "words": "The camera is well aimed."}
