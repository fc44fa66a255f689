"""A thread that keeps one camera open, whatever happens to it."""

import threading
import time
from collections.abc import Callable

from edge.capture.camera import Camera, CameraError, Shot
from edge.capture.paced import Ended
from edge.results import CameraName

FIRST_RETRY_S = 0.25
LAST_RETRY_S = 3.0
CLOSE_TIMEOUT_S = 2.0


class Feed:
    """`connect` gives None while there is no camera and none is missed."""

    def __init__(
        self,
        role: CameraName,
        connect: Callable[[], Camera | None],
        deliver: Callable[[CameraName, Shot], None],
        report: Callable[[CameraName, str], None],
    ) -> None:
        self.role, self._connect, self._deliver, self._report = role, connect, deliver, report
        self.problem: str | None = None
        self.ended = False
        self._stopping = threading.Event()
        self._answered_s = time.monotonic()
        self._closing_since: dict[threading.Thread, float] = {}
        self._thread = threading.Thread(target=self._keep_open, name=f"{role} camera", daemon=True)

    def start(self) -> None:
        self._answered_s = time.monotonic()
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()

    def join(self, timeout_s: float) -> bool:
        """False if a call into the driver has not returned."""
        self._thread.join(max(timeout_s, 0))
        return not (self._thread.is_alive() or self._closing_since)

    @property
    def stuck_s(self) -> float:
        """For how long a call into the driver has not returned. Only a new process frees such a camera."""
        return 0 if self.ended else time.monotonic() - min([self._answered_s, *self._closing_since.copy().values()])

    def _keep_open(self) -> None:
        retry_s = FIRST_RETRY_S
        while not (self._stopping.is_set() or self.ended):
            camera = None
            try:
                camera = self._connect()
                while camera and not self._stopping.is_set():
                    shot = camera.read()
                    self._answered_s, retry_s = time.monotonic(), FIRST_RETRY_S
                    self._note(None)
                    self._deliver(self.role, shot)
            except Ended:
                self.ended = True
            except Exception as error:
                self._note(str(error) if isinstance(error, CameraError) else repr(error))
            if camera:
                self._close(camera)
            self._answered_s = time.monotonic()
            self._stopping.wait(retry_s)
            retry_s = min(2 * retry_s, LAST_RETRY_S)

    def _note(self, problem: str | None) -> None:
        if problem != self.problem:
            self.problem = problem
            self._report(self.role, problem or "it works again")

    def _close(self, camera: Camera) -> None:
        def close() -> None:
            try:
                camera.close()
            except Exception as error:
                self._report(self.role, f"it did not close: {error!r}")
            finally:
                del self._closing_since[closer]

        closer = threading.Thread(target=close, name=f"{self.role} camera closing", daemon=True)
        self._closing_since[closer] = time.monotonic()
        closer.start()
        closer.join(CLOSE_TIMEOUT_S)
