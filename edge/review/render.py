"""The annotated video: the log's results, drawn onto the drive's pictures."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from edge.errors import UserError
from edge.logs.h264 import PLAYS_ANYWHERE, Encoder, H264File
from edge.logs.moments import Moment, moments
from edge.logs.output import new_output
from edge.logs.reader import Drive
from edge.results import Alert, CameraName, Driver, Lanes, Objects, Scene, Speed
from edge.review.footage import Shot, find_footage
from edge.review.overlay import draw_cabin, draw_overlay
from edge.review.words import Units, clock

# The next preset up takes nearly three times as long. Deblocking is the part of it that shows, and is cheap.
ENCODER = Encoder("libx264", {"preset": "ultrafast", "crf": "25", "x264-params": "deblock=0,0"}, threads=0)
DEFAULT_MAX_WIDTH = 1280
ALERT_SHOWN_S = 2.5
BEFORE_ALERT_S, AFTER_ALERT_S = 6.0, 4.0
# Results any older are not drawn: the log has a gap there.
STALE_S = 0.5
# Recordings keep time to the millisecond.
ROUNDING_S = 0.001
# Where the recording pauses for longer, as while parked, the video cuts to where it goes on.
MAX_STILL_S = 2.0


class Excerpt(NamedTuple):
    path: Path
    start_s: float = 0.0
    end_s: float = math.inf


@dataclass(frozen=True)
class Look:
    camera: CameraName = "road"
    units: Units = "kmh"
    width: int | None = None


def alert_excerpts(drive: Drive, folder: Path, start_s: float = 0.0, end_s: float = math.inf) -> list[Excerpt]:
    """One for each alert. An alert that escalates within its clip makes that clip longer."""
    excerpts: list[Excerpt] = []
    latest: dict[str, int] = {}
    for event in drive.events(Alert, start_s=start_s, end_s=end_s):
        assert isinstance(event.result, Alert)
        kind = "".join(letter for letter in event.result.kind if letter.isalnum() or letter == "_")
        if kind in latest and event.t <= excerpts[latest[kind]].end_s:
            excerpts[latest[kind]] = excerpts[latest[kind]]._replace(end_s=event.t + AFTER_ALERT_S)
        else:
            latest[kind] = len(excerpts)
            name = f"{len(excerpts) + 1:03d}-{kind}-{clock(event.t).replace(':', '.')}.mp4"
            excerpts.append(Excerpt(folder / name, max(0.0, event.t - BEFORE_ALERT_S), event.t + AFTER_ALERT_S))
    return excerpts


class _Log:
    """Follows the log forwards in time."""

    def __init__(self, drive: Drive, start_s: float) -> None:
        kinds = Speed, Objects, Lanes, Scene, Driver, Alert
        self._rows = moments(drive.events(*kinds, start_s=max(0.0, start_s - ALERT_SHOWN_S)))
        self._row: Moment | None = None
        self._next = next(self._rows, None)
        self._alerts: list[tuple[float, Alert]] = []

    def draw(self, shot: Shot, source_wh: tuple[int, int] | None, look: Look) -> None:
        t, picture, frame = shot

        def is_due(row: Moment) -> bool:
            return row.frame <= frame if frame is not None and row.camera == look.camera else row.t <= t + ROUNDING_S

        while self._next and is_due(self._next):
            self._row, self._next = self._next, next(self._rows, None)
            self._alerts += [(self._row.t, alert) for alert in self._row.alerts]
        self._alerts = [(raised, alert) for raised, alert in self._alerts if t - raised < ALERT_SHOWN_S]
        row = self._row if self._row and t - self._row.t < STALE_S else None
        standing = row.standing if row and look.camera == "road" else []
        if row and row.driver and look.camera == "cabin":
            draw_cabin(picture, row.driver, source_wh)
        draw_overlay(picture, [*standing, *(alert for _, alert in self._alerts)], source_wh, look.units)


class _Output:
    def __init__(self, path: Path, excerpt: Excerpt, size_wh: tuple[int, int], fps: float, first_t: float) -> None:
        self.excerpt = excerpt
        self.file = H264File(path, size_wh, fps, ENCODER, PLAYS_ANYWHERE)
        self._zero_t = self._last_t = first_t
        self._step_s = 1 / fps

    def add(self, picture: np.ndarray, t: float) -> None:
        if t - self._last_t > MAX_STILL_S:
            self._zero_t += t - self._last_t - self._step_s
        self._last_t = t
        self.file.add(picture, round((t - self._zero_t) * 1000))


def render(
    drive: Drive,
    excerpts: Sequence[Excerpt],
    look: Look,
    videos: Sequence[Path] = (),
    on_progress: Callable[[float], None] = lambda t: None,
) -> list[Path]:
    """Writes all the excerpts in one pass, and returns those for which there were pictures."""
    footage = find_footage(drive, look.camera, videos, look.width or DEFAULT_MAX_WIDTH)
    source_wh, fps = (footage.source.size_wh, footage.source.fps) if footage.source else (None, 20.0)
    waiting = sorted(excerpts, key=lambda excerpt: excerpt.start_s)
    # A replay that was stopped early has more video than log.
    logged_s = math.inf if footage.source and footage.source.live else drive.duration_s + ROUNDING_S
    end_s = min(logged_s, max(excerpt.end_s for excerpt in excerpts))

    def wanted(t: float) -> bool:
        return t > end_s or any(excerpt.start_s <= t <= excerpt.end_s for excerpt in excerpts)

    log, written = None, []
    outputs: dict[_Output, ExitStack] = {}
    with ExitStack() as everything:
        for shot in _sized(takewhile(lambda shot: shot.t <= end_s, footage.pictures(wanted)), look.width):
            t, picture, _ = shot
            for output in [output for output in outputs if t > output.excerpt.end_s]:
                outputs.pop(output).close()
            if log is None or (not outputs and waiting):
                log = _Log(drive, t)
            while waiting and waiting[0].start_s <= t:
                if t <= (excerpt := waiting.pop(0)).end_s:
                    stack = everything.enter_context(ExitStack())
                    scratch = stack.enter_context(new_output(excerpt.path, drive, *videos))
                    output = _Output(scratch, excerpt, (picture.shape[1], picture.shape[0]), fps, t)
                    stack.enter_context(output.file)
                    outputs[output] = stack
                    written.append(excerpt.path)
            log.draw(shot, source_wh, look)
            for output in outputs:
                output.add(picture, t)
            on_progress(t)
    if not written:
        raise UserError(f"{drive.folder} has no pictures from that time; its log ends at {clock(drive.duration_s)}")
    return written


def _sized(shots: Iterator[Shot], width: int | None) -> Iterator[Shot]:
    """All in one size, even if the camera changed its own."""
    size_wh = None
    for shot in shots:
        height, own_width = shot.picture.shape[:2]
        size_wh = size_wh or ((width, round(height * width / own_width)) if width else (own_width, height))
        yield shot if size_wh == (own_width, height) else shot._replace(picture=cv2.resize(shot.picture, size_wh))
