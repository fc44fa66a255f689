"""The live loop: cameras in, warnings and a log out, within the frame budget, until it is stopped."""

import logging
import math
import os
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from edge.capture.camera import Camera, Shot
from edge.capture.discovery import ROLES
from edge.capture.feed import Feed
from edge.capture.frames import Frame, Source, looped
from edge.capture.paced import PacedCamera
from edge.config import Config
from edge.results import CameraName, Event, Health, Notice, Result, SourceInfo
from edge.runtime.dispatch import Ticket
from edge.runtime.drive import drive_header
from edge.runtime.health import read_health
from edge.runtime.models import Models
from edge.runtime.outputs import Outputs, side_by_side
from edge.runtime.parking import Parking
from edge.runtime.pipeline import Pipeline
from edge.runtime.rig import Rig
from edge.runtime.scheduler import VIDEO_STAGES, Scheduler
from edge.runtime.service import Systemd
from edge.runtime.stage import Stage
from edge.runtime.work import Work
from edge.runtime.workers import Workers

TICK_S = 0.2
HEALTH_EVERY_S = 1.0
SAVE_EVERY_S = 60.0
# If no frame has come by then, the drive's clock starts without one.
FIRST_FRAME_S = 3.0
SILENT_S = 0.5
JOB_STUCK_S = 5.0
CAMERA_STUCK_S = 30.0

log = logging.getLogger(__name__)


def cameras_in_use(config: Config, recordings: Mapping[CameraName, Source]) -> list[CameraName]:
    """Beside a recording, a camera that was not named is off."""
    unused = ("off", "auto") if recordings else ("off",)
    return [role for role in ROLES if role in recordings or getattr(config, role).source.lower() not in unused]


class Daemon:
    """`recordings` stand in for cameras. A drive with any is a replay: it records no video and deletes nothing.

    A `trial` is a benchmark's: it records video as a real drive does, but never parks and remembers nothing.
    """

    def __init__(
        self,
        config: Config,
        models: Models,
        out: Path,
        recordings: Mapping[CameraName, Source],
        *,
        loop: bool = False,
        trial: bool = False,
        rehearse: bool = False,
        on_frame: Callable[[list[Event]], None] | None = None,
    ) -> None:
        self._config, self._recordings, self._loop, self._on_frame = config, recordings, loop, on_frame
        self._own = not (recordings or trial)
        roles = cameras_in_use(config, recordings)
        # A cabin camera is optional, so one that was not named is missed only once it has been seen.
        optional = len(roles) > 1 and "cabin" not in recordings and config.cabin.source.lower() == "auto"
        self._pipeline = Pipeline(config, models, ["road"] if optional else roles, rehearse)
        self._rig = Rig(config, self._pipeline.use_camera, self.fault)
        self._parking = Parking(replace(config.parking, enabled=config.parking.enabled and self._own))
        wanted = {"road": config.storage.video, "cabin": config.storage.cabin_video}
        self.scheduler = Scheduler(
            config.budget, _cores(), [role for role in roles if wanted[role] and (trial or self._own)]
        )
        self._header = drive_header(config, models, {role: source.info for role, source in recordings.items()})
        self._outputs = Outputs(config, out, self._header, self._own)
        self._emitting = Stage("log", lambda: self._outputs, time.perf_counter)
        self.drive = self._outputs.drive
        self._workers = Workers(self.scheduler, self._pipeline.run, self._finish)
        self._feeds = [Feed(role, partial(self._connect, role), self._admit, self._camera_notice) for role in roles]
        self._remarks: deque[Notice | Health] = deque(maxlen=100)
        self._faults: list[str] = []
        self._newest: dict[CameraName, Frame] = {}
        self._epoch_s: float | None = None
        self._finished_s = -math.inf
        self._stopping = False
        self.stuck_at_exit = False
        """A driver or a stage has not returned, so the interpreter's own exit might hang too."""

    def fault(self, source: str, message: str) -> None:
        """Something that the owner must mend. It is sounded, and stays in the status."""
        self._faults.append(message)
        self.notice(source, message)
        self._outputs.announcer.fault()

    def notice(self, source: str, message: str) -> None:
        log.warning("%s: %s", source, message, extra={"SOURCE": source, "DRIVE": self.drive.name})
        self._remarks.append(Notice(source, message))

    def stop(self) -> None:
        """Safe in a signal handler."""
        self._stopping = True

    def run(self, systemd: Systemd, seconds: float = math.inf) -> float:
        """Until it is stopped, its recordings end or the drive is `seconds` long. Returns the drive's length."""
        started_s = time.monotonic()
        health_s, save_s = started_s, started_s + SAVE_EVERY_S
        try:
            for feed in self._feeds:
                feed.start()
            systemd.ready()
            while not self._stopping and self._now_t() < seconds and not self._has_ended():
                time.sleep(TICK_S)
                now = time.monotonic()
                if self._epoch_s is None and now - started_s > FIRST_FRAME_S:
                    self._epoch_s = now
                if now >= health_s:
                    health_s = now + HEALTH_EVERY_S
                    self._check_health()
                    stuck = self._stuck()
                    systemd.status(stuck or self._status())
                    if not stuck:
                        systemd.alive()
                if now >= save_s:
                    save_s = now + SAVE_EVERY_S
                    side_by_side([self._save], timeout_s=0)
                with self._workers.finishing:
                    self._tick(now)
            return self._now_t()
        finally:
            systemd.stopping()
            self._close()

    def _now_t(self) -> float:
        return 0.0 if self._epoch_s is None else time.monotonic() - self._epoch_s

    def _connect(self, role: CameraName) -> Camera | None:
        if source := self._recordings.get(role):
            return PacedCamera(looped(source) if self._loop else source)
        return self._rig.connect(role)

    def _camera_notice(self, role: CameraName, message: str) -> None:
        self.notice(f"{role} camera", message)

    def _admit(self, role: CameraName, shot: Shot) -> None:
        if self._epoch_s is None:
            self._epoch_s = shot.captured_s
        before = self._newest.get(role)
        t = max(shot.captured_s - self._epoch_s, before.t + 1e-3 if before else 0)
        source_wh = shot.source_wh or (shot.picture.shape[1], shot.picture.shape[0])
        frame = Frame(before.index + 1 if before else 0, t, shot.picture, source_wh, shot.exposure_ms, shot.gain)
        self._newest[role] = frame
        due = self._workers.admit(Work(role, frame), shot.captured_s)
        if role not in self._recordings and (before is None or before.source_wh != source_wh):
            self._introduce(role, source_wh)
        if VIDEO_STAGES[role] in due and not self._rig.road_is_guessed:
            self.scheduler.measured(VIDEO_STAGES[role], self._outputs.record(role, frame))

    def _introduce(self, role: CameraName, size_wh: tuple[int, int]) -> None:
        info = SourceInfo(self._rig.in_use[role].name, size_wh, getattr(self._config, role).fps, live=True)
        with self._workers.finishing:
            self._header = replace(self._header, sources=self._header.sources | {role: info})
            self._outputs.writer.update_header(self._header)
        self._camera_notice(role, f"{info.name}, {size_wh[0]}x{size_wh[1]}")
        if role == "road" and self._rig.road_is_guessed:
            self._camera_notice(role, "not recorded until a lane shows that it faces the road")

    def _finish(self, ticket: Ticket) -> None:
        work, now = ticket.work, time.monotonic()
        if self._finished_s == -math.inf and not self._faults:
            self._outputs.announcer.ready()
        self._finished_s = now
        self._rig.saw(work)
        if work.driver and work.driver.face:
            self._parking.saw_face(work.frame.t)
        if work.camera == "road":
            self._park(self._parking.update(work.frame.t, work.frame.picture, self._pipeline.speed_at(work.frame.t)))
        if self.scheduler.parked:
            self._outputs.show(work.camera, work.frame, work.events(0))
            return
        work.remarks += self._taken_remarks()
        events = self._pipeline.conclude(work, now - ticket.captured_s, self._outputs.announcer.indicating)
        active = self._pipeline.alerts.state.active
        with_snapshot = None if self._rig.road_is_guessed else self._pipeline.with_snapshot
        self._emitting.run(work, lambda outputs: outputs.emit(events, active, with_snapshot))
        self._outputs.show(work.camera, work.frame, events)
        if self._on_frame:
            self._on_frame(events)

    def _park(self, parked: bool) -> None:
        if parked != self.scheduler.parked:
            self.scheduler.parked = parked
            self._pipeline.alerts.reset()
            self.notice("parking", "parked: idling, and not recording" if parked else "moving again")

    def _tick(self, now: float) -> None:
        """What the frames would see to, if any came."""
        if self._epoch_s is None:
            return
        t, road = now - self._epoch_s, self._newest.get("road")
        if self.scheduler.parked and road and t - road.t > FIRST_FRAME_S:
            # Without pictures there is no telling that the car still stands.
            self._parking = Parking(self._config.parking)
            self._park(False)
        for feed in self._feeds:
            if feed.ended:
                self._pipeline.ended(feed.role)
        if self.scheduler.parked or now - self._finished_s > SILENT_S:
            alerts = [] if self.scheduler.parked else self._pipeline.alerts.state.update_idle(t)
            self._emit_without_frame(t, [*self._taken_remarks(), *alerts])

    def _emit_without_frame(self, t: float, results: Sequence[Result]) -> None:
        role = self._feeds[0].role
        index = self._newest[role].index if role in self._newest else 0
        self._outputs.emit([Event(role, index, t, result) for result in results], self._pipeline.alerts.state.active)

    def _taken_remarks(self) -> list[Notice | Health]:
        return [self._remarks.popleft() for _ in range(len(self._remarks))]

    def _check_health(self) -> None:
        retention = self._outputs.retention
        health = replace(read_health(), disk_free_mb=retention.free_mb if retention else None)
        self.scheduler.felt(health)
        if not self.scheduler.parked:
            self._remarks.append(health)
        for notice in self._outputs.notices():
            self.notice(notice.source, notice.message)

    def _stuck(self) -> str | None:
        if job := self._workers.stuck(JOB_STUCK_S):
            return f"the {job} stage is stuck"
        return next((f"the {one.role} camera is stuck" for one in self._feeds if one.stuck_s > CAMERA_STUCK_S), None)

    def _status(self) -> str:
        cameras = [f"{feed.role} camera: {feed.problem}" for feed in self._feeds if feed.problem]
        working = " and ".join(feed.role for feed in self._feeds if feed.role in self._newest and not feed.problem)
        state = "parked" if self.scheduler.parked else f"watching {working}" if working else "no pictures"
        problems = *self._faults[:1], *cameras, *self._outputs.problems
        return "; ".join([f"drive {self.drive.name}: {state}", *problems])

    def _has_ended(self) -> bool:
        replayed = [feed.ended for feed in self._feeds if feed.role in self._recordings]
        return bool(replayed) and all(replayed) and (self._workers.idle or len(replayed) < len(self._feeds))

    def _save(self) -> None:
        try:
            if self._own:
                self._rig.save(self._pipeline.calibration)
        except OSError as error:
            log.warning("cannot save the calibration: %s", error)

    def _close(self) -> None:
        """The log does not wait for the cameras, whose stop may hang. All of it takes at most 1.5 s."""
        deadline = time.monotonic() + 1.5
        for feed in self._feeds:
            feed.stop()
        jobs_ended = self._workers.close(timeout_s=0.3)
        self._emit_without_frame(self._now_t(), self._taken_remarks())
        side_by_side([partial(self._outputs.close, 1.0), self._save], timeout_s=1.1)
        feeds_ended = [feed.join(deadline - time.monotonic()) for feed in self._feeds]
        self.stuck_at_exit = not (jobs_ended and all(feeds_ended))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
