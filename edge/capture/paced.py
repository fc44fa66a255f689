"""A recorded source that plays at its own pace, as a camera would."""

import time
from collections.abc import Iterable

from edge.capture.camera import Shot
from edge.capture.frames import Frame

# A decoder that falls further behind than this is let off, or the delay would grow for ever.
MAX_BEHIND_S = 0.5


class Ended(Exception):
    """The recording has no more frames."""


class PacedCamera:
    def __init__(self, frames: Iterable[Frame]) -> None:
        self._frames = iter(frames)
        self._start_s: float | None = None

    def read(self) -> Shot:
        frame = next(self._frames, None)
        if frame is None:
            raise Ended
        now = time.monotonic()
        if self._start_s is None or now - (self._start_s + frame.t) > MAX_BEHIND_S:
            self._start_s = now - frame.t
        captured_s = self._start_s + frame.t
        time.sleep(max(captured_s - now, 0))
        return Shot(frame.picture, captured_s, source_wh=frame.source_wh)

    def close(self) -> None:
        self._frames = iter(())
