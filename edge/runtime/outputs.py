"""Where a live drive's results go: sound first, then the log, the video and the aiming page. Nothing here waits."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from edge.capture.frames import Frame
from edge.config import Config
from edge.errors import UserError
from edge.logs.drives import new_drive
from edge.logs.retention import Retention
from edge.logs.snapshot import no_wider_than
from edge.logs.writer import DriveWriter
from edge.results import Alert, AlertKind, CameraName, Event, Header, Notice
from edge.runtime.announce import Announcer

log = logging.getLogger(__name__)


class Outputs:
    """Only a drive that is the unit's `own` deletes old ones."""

    def __init__(self, config: Config, out: Path, header: Header, own: bool) -> None:
        self._config = config
        self.announcer = Announcer(config.sound)
        self.drive = new_drive(out, live=own)
        self.writer = DriveWriter(self.drive, header, live=True)
        self.retention = Retention(out, self.drive, config.storage.min_free_mb) if own else None
        self._recorders: dict[CameraName, Any] = {}
        self._page: Any = None
        self._problems: dict[str, str | None] = {}
        self._notices: list[Notice] = []
        if config.page.enabled:
            self._serve_page(out)

    def emit(
        self,
        events: list[Event],
        active: Mapping[AlertKind, int],
        with_snapshot: Callable[[list[Event]], list[Event]] | None = None,
    ) -> None:
        alerts = [event.result for event in events if isinstance(event.result, Alert)]
        self.announcer.announce(alerts, active)
        self.writer.write(with_snapshot(events) if with_snapshot else events)
        for alert in alerts:
            fields = {"ALERT_KIND": alert.kind, "ALERT_LEVEL": alert.level, "DRIVE": self.drive.name}
            log.warning("%s, level %d: %s", alert.kind, alert.level, alert.reason, extra=fields)

    def show(self, camera: CameraName, frame: Frame, events: list[Event]) -> None:
        if self._page:
            self._page.show(camera, frame.picture, events, frame.source_wh)

    def record(self, camera: CameraName, frame: Frame) -> float:
        """Returns what recording a frame costs, in seconds."""
        if camera not in self._recorders:
            # FFmpeg takes a while to load, and the first warning need not wait for it.
            from edge.logs.video import VideoRecorder

            fps = getattr(self._config, camera).fps
            self._recorders[camera] = VideoRecorder(self.drive, camera, self._config.storage, fps)
        # Scaled here, so that the frames which wait for a slow card are small.
        started_s, recorder = time.thread_time(), self._recorders[camera]
        recorder.offer(frame.t, no_wider_than(frame.picture, self._config.storage.video_width))
        return time.thread_time() - started_s + recorder.frame_cost_ms / 1000

    @property
    def problems(self) -> list[str]:
        return [problem for problem in self._problems.values() if problem]

    def notices(self) -> list[Notice]:
        """What has gone wrong, or right again, since the last call."""
        parts = {"log": self.writer} | {f"{camera} video": one for camera, one in self._recorders.copy().items()}
        notices, self._notices = self._notices + self.announcer.notices(), []
        for name, part in parts.items():
            if (problem := part.problem) != self._problems.get(name):
                self._problems[name] = problem
                notices.append(Notice(name, problem or "it works again"))
        return notices

    def close(self, timeout_s: float) -> None:
        """All at once, so that none that hangs uses up another's time."""
        parts = self.writer, self.announcer, self.retention, self._page, *self._recorders.values()
        side_by_side([part.close for part in parts if part], timeout_s)

    def _serve_page(self, out: Path) -> None:
        from edge.review.page import AimingPage

        try:
            self._page = AimingPage(self._config.page, out)
            self._notices.append(Notice("page", f"at {self._page.url}"))
        except (OSError, UserError) as error:
            self._notices.append(Notice("page", f"cannot be served: {error}"))


def side_by_side(calls: list[Callable[[], object]], timeout_s: float) -> None:
    deadline = time.monotonic() + timeout_s
    threads = [threading.Thread(target=call, name="closing", daemon=True) for call in calls]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
