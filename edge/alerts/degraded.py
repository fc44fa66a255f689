"""Says so when a camera can no longer do its job."""

import math
from collections import deque
from collections.abc import Collection

from edge.alerts.attention import is_standing
from edge.config.alerts import AlertSettings
from edge.perception.view import View
from edge.results import Alert, AlertKind, CameraName, Driver, Speed

CONFIRM_S = {"low": 7.0, "normal": 6.0, "high": 4.0}
"""With the time that it takes to notice, each stays under 10 s."""
GONE_S = 1.5
MIN_RATE_HZ = 4.0
RATE_FRAMES = 6
LEVELS: dict[CameraName, int] = {"road": 2, "cabin": 1}


class CameraWatch:
    """Trouble builds up and drains at the same pace, so that a flickering fault is told once."""

    def __init__(self, camera: CameraName) -> None:
        self.camera = camera
        self.frame_times: deque[float] = deque(maxlen=RATE_FRAMES)
        self.view: View = "clear"
        self.driver: Driver | None = None
        self.fault: str | None = None
        self.raised = False
        self._trouble_s, self._last_t = 0.0, math.inf

    def update(self, t: float, standing: bool, confirm_s: float) -> str | None:
        """The reason, when it is newly degraded."""
        problem = self._problem(t, standing)
        step_s, self._last_t = max(t - self._last_t, 0.0), t
        self._trouble_s = min(max(self._trouble_s + (step_s if problem else -step_s), 0.0), confirm_s)
        was_raised = self.raised
        self.raised = self._trouble_s > 0 if was_raised else self._trouble_s >= confirm_s
        return problem if self.raised and not was_raised else None

    def _problem(self, t: float, standing: bool) -> str | None:
        times, driver = self.frame_times, self.driver
        if self.fault:
            return f"{self.camera} camera: {self.fault}"
        if not times or t - times[-1] > GONE_S:
            return f"the {self.camera} camera gives no pictures"
        if self.view != "clear" and (not driver or driver.eyes == "unknown"):
            return f"the {self.camera} camera is {self.view}"
        if standing:
            return None
        if len(times) - 1 < MIN_RATE_HZ * (times[-1] - times[0]) - 1e-3:
            rate_hz = (len(times) - 1) / (times[-1] - times[0])
            return f"the {self.camera} camera is analysed only {rate_hz:.1f} times a second"
        if driver and not driver.activity:
            if not driver.face:
                return "no face is seen in the driver's seat"
            if driver.looking_away is None:
                return "the cabin camera sees the driver only from the side"
        return None


class DegradedAlerts:
    def __init__(self, settings: AlertSettings, cameras: Collection[CameraName] = ()) -> None:
        """`cameras` are those that are meant to work. One that sends a frame joins them."""
        self._confirm_s = CONFIRM_S[settings.degraded.sensitivity]
        self._watches = {camera: CameraWatch(camera) for camera in cameras}

    @property
    def active(self) -> dict[AlertKind, int]:
        levels = [LEVELS[camera] for camera, watch in self._watches.items() if watch.raised]
        return {"degraded": max(levels)} if levels else {}

    def saw_frame(self, t: float, camera: CameraName, view: View, driver: Driver | None = None) -> None:
        """For each frame that was analysed."""
        watch = self._watch(camera)
        watch.frame_times.append(t)
        watch.view, watch.driver, watch.fault = view, driver, None

    def saw_fault(self, t: float, camera: CameraName, reason: str) -> None:
        """It holds until that camera's next frame."""
        self._watch(camera).fault = reason

    def ended(self, camera: CameraName) -> None:
        """A replayed file that is over has not failed."""
        self._watches.pop(camera, None)

    def update(self, t: float, speed: Speed | None) -> list[Alert]:
        """On every frame, and at least once a second when none comes."""
        standing = is_standing(speed)
        reasons = ((camera, watch.update(t, standing, self._confirm_s)) for camera, watch in self._watches.items())
        return [Alert("degraded", LEVELS[camera], reason) for camera, reason in reasons if reason]

    def _watch(self, camera: CameraName) -> CameraWatch:
        if camera not in self._watches:
            self._watches[camera] = CameraWatch(camera)
        return self._watches[camera]
