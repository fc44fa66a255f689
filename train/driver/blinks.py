"""Blinks and drowsiness alerts on clips whose eyes are labelled frame by frame."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge.alerts.attention import DriverAlerts
from edge.capture.frames import Frame
from edge.capture.video import VideoSource
from edge.config.alerts import AlertSettings
from edge.perception.driver import DriverModels, DriverMonitor
from edge.results import Alert, Driver
from train.driver.stills import Scores, share
from train.driver.table import Columns, one_of, read_table

CLIP_LABELS = "clip_labels.csv"
COLUMNS: Columns = {
    "file": str,
    "subject": str,
    "frame": int,
    "blink_id": int,
    "eyes": one_of("open", "partial", "closed"),
}
HOLD_S = 2.0
Span = tuple[float, float]


@dataclass(frozen=True)
class LabelledClip:
    name: str
    person: str
    fps: float
    frames: list[Frame]
    eyes: dict[int, str]
    blinks: list[Span]
    """In seconds."""

    @property
    def pictures(self) -> list[np.ndarray]:
        return [frame.picture for frame in self.frames]

    def with_eyes_held_shut(self) -> list[np.ndarray]:
        """Up to the middle one of its closed frames, which then stays. Empty if it has none."""
        closed = sorted(index for index, eyes in self.eyes.items() if eyes == "closed")
        if not closed:
            return []
        held = closed[len(closed) // 2]
        return self.pictures[:held] + [self.frames[held].picture] * round(HOLD_S * self.fps)


def labelled_clips(folder: Path) -> Iterator[LabelledClip]:
    by_file = defaultdict(list)
    for row in read_table(folder / CLIP_LABELS, COLUMNS):
        by_file[row["file"]].append(row)
    for file, rows in by_file.items():
        video = VideoSource(folder / file, threads=False)
        frames, fps, blinks = list(video), video.info.fps, defaultdict(list)
        for row in rows:
            if row["blink_id"] >= 0:
                blinks[row["blink_id"]].append(row["frame"] / fps)
        eyes = {row["frame"]: row["eyes"] for row in rows if 0 <= row["frame"] < len(frames)}
        spans = [(min(times), max(times)) for times in blinks.values()]
        yield LabelledClip(Path(file).stem, rows[0]["subject"], fps, frames, eyes, spans)


def play(models: DriverModels, pictures: Sequence[np.ndarray], fps: float) -> tuple[list[Driver], list[Alert]]:
    """Through a new monitor and its warnings, at an unknown speed."""
    monitor, warnings = DriverMonitor(models), DriverAlerts(AlertSettings())
    drivers = [monitor.update(index / fps, picture) for index, picture in enumerate(pictures)]
    return drivers, [
        alert for index, driver in enumerate(drivers) for alert in warnings.update(index / fps, driver, None)
    ]


def matches(truth: Sequence[Span], found: Sequence[Span]) -> int:
    """How many pairs overlap, with each blink used once."""
    free = list(found)
    for start, end in truth:
        if overlapping := [span for span in free if span[0] <= end and span[1] >= start]:
            free.remove(overlapping[0])
    return len(found) - len(free)


def score_blinks(models: DriverModels, folder: Path) -> Scores:
    hits = wanted = given = frames = 0
    cpu_s = 0.0
    alerted, held_alerted, right = [], [], []
    for clip in labelled_clips(folder):
        started = time.thread_time()
        drivers, alerts = play(models, clip.pictures, clip.fps)
        cpu_s, frames = cpu_s + time.thread_time() - started, frames + len(drivers)
        found = [(n / clip.fps - d.blink_s, (n - 1) / clip.fps) for n, d in enumerate(drivers) if d.blink_s is not None]
        hits, wanted, given = hits + matches(clip.blinks, found), wanted + len(clip.blinks), given + len(found)
        right += [drivers[index].eyes == eyes for index, eyes in clip.eyes.items() if eyes != "partial"]
        alerted.append(bool(alerts))
        if held := clip.with_eyes_held_shut():
            held_alerted.append(any(alert.kind == "drowsiness" for alert in play(models, held, clip.fps)[1]))
    return {
        "blinks": wanted,
        "blink_precision": hits / max(given, 1),
        "blink_recall": hits / max(wanted, 1),
        "blink_f1": 2 * hits / max(wanted + given, 1),
        "frame_accuracy": share(right),
        "clips": len(alerted),
        "clips_with_an_alert": sum(alerted),
        "clips_held_shut": len(held_alerted),
        "clips_held_shut_with_drowsiness": sum(held_alerted),
        "cpu_ms_a_frame": 1000 * cpu_s / frames,
    }
