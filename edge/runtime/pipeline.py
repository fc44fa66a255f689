"""The stages, and what each hands to the next. Replay, daemon and benchmark differ only in when they call them.

The four jobs (`see`, `measure_speed`, `follow`, `watch_driver`) may each have a thread. They share only frozen values.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Collection
from functools import partial

import cv2
from msgspec.structs import replace

from edge.alerts import Alerts
from edge.capture.frames import Frame
from edge.config import Config
from edge.logs.snapshot import take_snapshot
from edge.perception.camera import Camera
from edge.perception.driver import DriverMonitor
from edge.perception.lanes.tracking import LaneTracker
from edge.perception.odometry import CameraFacts, Odometry
from edge.perception.road.scene import LaneSighting, RoadScene
from edge.perception.tracking.tracker import Tracker
from edge.perception.view import ViewCheck
from edge.results import Alert, Calibration, CameraName, Event, Lanes, Notice, Scene, Speed
from edge.runtime.models import Models
from edge.runtime.stage import Stage
from edge.runtime.work import Work

JOBS_IN_ORDER = {"road": ("road_network", "speed", "follow"), "cabin": ("driver",)}
UNKNOWN_SPEED = Speed(0.0, math.inf, valid=False)
FRESH_S = 1.0
CALIBRATION_EVERY_S = 1.0


class Pipeline:
    def __init__(
        self,
        config: Config,
        models: Models,
        cameras: Collection[CameraName],
        rehearse: bool = False,
        clock: Callable[[], float] = time.perf_counter,
    ) -> None:
        """`cameras` are those that are missed when they give nothing. `clock` times the stages."""
        # The jobs already have the cores; OpenCV's own pool would only spin against them.
        cv2.setNumThreads(0)
        self._models = models
        self._facts = CameraFacts(config.road.fov_deg, config.road.height_m)
        stage, faces = partial(Stage, clock=clock), models.driver
        self._network = stage("road_network", lambda: models.road)
        self._odometry = stage("speed", lambda: Odometry(self._facts, models.speed))
        self._lanes, self._tracker = stage("lanes", LaneTracker), stage("tracking", Tracker)
        self._driver = stage("driver", lambda: DriverMonitor(faces, config.driver, rehearse) if faces else None)
        self.alerts = stage("alerts", lambda: Alerts(config.alerts, cameras))
        self._stages: dict[CameraName, tuple[Stage, ...]] = {
            "road": (self._network, self._odometry, self._lanes, self._tracker),
            "cabin": (self._driver,),
        }
        self._views = {camera: ViewCheck() for camera in self._stages}
        self._last_look: deque[tuple[RoadScene, LaneSighting | None]] = deque(maxlen=1)
        self._speed = -math.inf, UNKNOWN_SPEED
        self._camera: Camera | None = None
        self._road_frame: Frame | None = None
        self._calibration_t = -math.inf
        self.calibration: Calibration | None = None

    def use_camera(self, facts: CameraFacts) -> None:
        """Starts speed and calibration afresh, from what is known of a live camera."""
        self._facts, self._camera, self.calibration = facts, None, None
        self._odometry.reset()

    def camera_for(self, frame: Frame) -> Camera:
        camera = self._camera
        return camera if camera and camera.size_wh == frame.size_wh else self._odometry.state.camera_for(frame.size_wh)

    def speed_at(self, t: float) -> Speed | None:
        measured_t, speed = self._speed
        return speed if t - measured_t <= FRESH_S else None

    def run(self, job: str, work: Work) -> None:
        if job == "road_network":
            self.see(work, self.camera_for(work.frame))
        elif job == "driver":
            self.watch_driver(work, self.speed_at(work.frame.t))
        else:
            {"speed": self.measure_speed, "follow": self.follow}[job](work)

    def see(self, work: Work, camera: Camera) -> None:
        work.scene = self._network.run(work, lambda road: road.see(work.frame.picture, camera) if road else None)

    def measure_speed(self, work: Work) -> None:
        """With the scene of the frame before, so that it need not wait for the network."""
        t, picture = work.frame.t, work.frame.picture
        look = self._last_look.pop() if self._last_look else (None, None)
        work.speed = self._odometry.run(work, lambda odometry: odometry.update(t, picture, *look))
        if work.speed and work.frame.pace_spread:
            work.speed = replace(work.speed, std=math.hypot(work.speed.std, work.frame.pace_spread * work.speed.mps))
        if work.speed:
            self._speed, self._camera = (t, work.speed), self._odometry.state.camera
            if t - self._calibration_t >= CALIBRATION_EVERY_S:
                self._calibration_t = t
                work.calibration = self.calibration = self._odometry.state.calibration

    def follow(self, work: Work) -> None:
        """Lanes and tracks: corrected if the network saw this frame, and otherwise predicted."""
        t, picture, scene = work.frame.t, work.frame.picture, work.scene
        camera, speed = self.camera_for(work.frame), work.speed or self.speed_at(t) or UNKNOWN_SPEED
        work.lanes = self._lanes.run(work, lambda tracker: tracker.update(t, scene, camera, speed))
        lanes = work.lanes or Lanes()
        work.objects = self._tracker.run(work, lambda tracker: tracker.update(t, picture, scene, camera, lanes, speed))
        if scene:
            self._last_look.append((scene, self._lanes.state.sighting if work.lanes else None))
            work.tags = None if "tags" in work.skipped else Scene(scene.tags)

    def watch_driver(self, work: Work, speed: Speed | None) -> None:
        t, picture = work.frame.t, work.frame.picture
        if self._models.driver:
            work.driver = self._driver.run(work, lambda monitor: monitor.update(t, picture, speed) if monitor else None)
        elif work.frame.index == 0:
            work.remarks.append(Notice("driver", f"not watched: {self._models.why_no_driver}"))

    def conclude(self, work: Work, latency_s: float | None = None, indicator: bool | None = None) -> list[Event]:
        """A frame's alerts and events, on one thread at a time. An unpaced replay has no latency to allow for."""
        if work.camera == "road":
            self._road_frame = work.frame
        raised = self.alerts.run(work, lambda alerts: self._judge(alerts, work, latency_s or 0.0, indicator))
        work.remarks += raised or []
        if latency_s is None:
            latency_ms = sum(work.stage_ms.values())
        else:
            latency_ms = latency_s * 1000 + work.stage_ms.get("alerts", 0)
        return work.events(latency_ms)

    def with_snapshot(self, events: list[Event]) -> list[Event]:
        """Adds a picture of the road to a frame that raised an alert, whichever camera it is from."""
        frame = self._road_frame
        if frame and any(isinstance(one.result, Alert) and one.t - frame.t <= FRESH_S for one in events):
            return [Event("road", frame.index, frame.t, take_snapshot(frame.picture)), *events]
        return events

    def ended(self, camera: CameraName) -> None:
        self.alerts.state.degraded.ended(camera)

    def _judge(self, alerts: Alerts, work: Work, latency_s: float, indicator: bool | None) -> list[Alert]:
        t, camera = work.frame.t, work.camera
        if failing := next((stage.name for stage in self._stages[camera] if stage.failures), None):
            alerts.degraded.saw_fault(t, camera, f"the {failing} stage has failed")
        elif camera == "cabin" and not self._models.driver:
            alerts.degraded.saw_fault(t, camera, "the face models are missing")
        elif work.driver or (work.scene and work.objects):
            alerts.degraded.saw_frame(t, camera, self._views[camera].update(t, work.frame.picture), work.driver)
        if work.driver:
            return alerts.update_cabin(t, work.driver)
        if work.objects or work.lanes:
            speed = work.speed or self.speed_at(t)
            return alerts.update_road(t, speed, work.objects, work.lanes, latency_s, indicator)
        return alerts.update_idle(t)
