"""Records a camera beside the log, and reads the recording back with each frame's capture time."""

import contextlib
import queue
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from edge.config.storage import StorageConfig
from edge.logs import drives
from edge.logs.h264 import SURVIVES_CUTS, Encoder, H264File
from edge.logs.snapshot import no_wider_than
from edge.results import CameraName

# Enough to ride out an SD card's usual pauses.
MAX_WAITING_FRAMES = 8
# A longer pause in the frames, as when the unit parks, ends the file.
PAUSE_S = 2.0
SYNC_MS = 1000
RETRY_MS = 5000


def encoders(kbps: int) -> list[Encoder]:
    """Best first: the Pi 4's hardware, then the cheapest that x264 can do."""
    cap = {"maxrate": f"{kbps}k", "bufsize": f"{2 * kbps}k"}
    return [
        Encoder("h264_v4l2m2m", {"b": f"{kbps}k"}),
        Encoder("libx264", {"preset": "ultrafast", "tune": "zerolatency", "crf": "25", **cap}),
    ]


class VideoRecorder:
    """Encodes on a thread of its own. When that falls behind or fails, frames are dropped and nothing else happens."""

    def __init__(self, drive: Path, camera: CameraName, settings: StorageConfig, fps: float) -> None:
        self.frame_cost_ms = 0.0
        """The thread's recent CPU time for a frame."""
        self.problem: str | None = None
        self._drive, self._camera, self._width, self._fps = drive, camera, settings.video_width, fps
        self._encoders = [encoder for encoder in encoders(settings.video_kbps) if encoder.codec in av.codecs_available]
        self._waiting: queue.SimpleQueue[tuple[int, np.ndarray] | None] = queue.SimpleQueue()
        self._file: H264File | None = None
        self._start_ms = self._last_ms = self._synced_ms = self._retry_ms = 0
        self._thread = threading.Thread(target=self._work, name=f"{camera} video", daemon=True)
        self._thread.start()

    def __enter__(self) -> "VideoRecorder":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def offer(self, t: float, picture_bgr: np.ndarray) -> bool:
        """`t` is the time of the frame's events. The picture must not be written to afterwards."""
        if self._waiting.qsize() >= MAX_WAITING_FRAMES:
            return False
        self._waiting.put((round(t * 1000), picture_bgr))
        return True

    def close(self, timeout_s: float = 0.5) -> None:
        self._waiting.put(None)
        self._thread.join(timeout_s)

    @property
    def _path(self) -> Path:
        return drives.video_path(self._drive, self._camera, self._start_ms)

    def _work(self) -> None:
        while True:
            try:
                offered = self._waiting.get(timeout=PAUSE_S if self._file else None)
            except queue.Empty:
                self._end_file()
                continue
            if offered is None:
                break
            if offered[0] >= self._retry_ms:
                self._record(*offered)
        self._end_file()

    def _record(self, time_ms: int, picture: np.ndarray) -> None:
        began = time.thread_time()
        try:
            self._encode(time_ms, no_wider_than(picture, self._width))
            if time_ms - self._start_ms >= SYNC_MS:  # a full disk may take a frame or two
                self.problem = None
        except Exception as error:
            self._end_file()
            self.problem = f"cannot record the {self._camera} video: {getattr(error, 'strerror', None) or error}"
            self._retry_ms = time_ms + RETRY_MS
        self.frame_cost_ms += 0.1 * ((time.thread_time() - began) * 1000 - self.frame_cost_ms)

    def _encode(self, time_ms: int, picture: np.ndarray) -> None:
        size_wh = picture.shape[1], picture.shape[0]
        same_segment = drives.segment_at(time_ms / 1000) == drives.segment_at(self._start_ms / 1000)
        if self._file and same_segment and self._file.size_wh == size_wh and time_ms - self._last_ms < PAUSE_S * 1000:
            self._file.add(picture, time_ms - self._start_ms)
        else:
            self._end_file()
            self._start_file(time_ms, size_wh).add(picture, 0)
        self._last_ms = time_ms
        if time_ms - self._synced_ms >= SYNC_MS:
            self._sync()

    def _start_file(self, time_ms: int, size_wh: tuple[int, int]) -> H264File:
        while len(self._encoders) > 1 and not self._encoders[0].works(size_wh):
            del self._encoders[0]
        drives.claim(self._drive)
        self._start_ms = time_ms
        self._file = H264File(self._path, size_wh, self._fps, self._encoders[0], SURVIVES_CUTS)
        return self._file

    def _sync(self) -> None:
        self._synced_ms = self._last_ms
        drives.sync_path(self._path)
        drives.sync_path(self._drive)

    def _end_file(self) -> None:
        if self._file:
            with contextlib.suppress(av.FFmpegError, OSError):
                self._file.close()
            self._file = None
            self._sync()
            with contextlib.suppress(OSError):
                if not self._path.stat().st_size:  # each try on a full disk would leave one
                    self._path.unlink()


def recorded_pictures(
    drive: Path, camera: CameraName, wanted: Callable[[float], bool] = lambda t: True
) -> Iterator[tuple[float, np.ndarray]]:
    """Each with its capture time, to the millisecond. Damage costs only the pictures near it."""
    for start_ms in drives.video_starts_ms(drive, camera):
        path = drives.video_path(drive, camera, start_ms).absolute()
        with contextlib.suppress(av.FFmpegError), av.open(str(path)) as container:
            yield from _pictures(container, start_ms / 1000, wanted)


def _pictures(container: Any, start_s: float, wanted: Callable[[float], bool]) -> Iterator[tuple[float, np.ndarray]]:
    if not container.streams.video:
        return
    stream, reformatter = container.streams.video[0], VideoReformatter()

    def time_of(stamped: Any) -> float:
        return start_s + float(stamped.pts * stream.time_base)

    # Reading a file is quick and decoding is not, so its times are looked at first.
    packets = list(container.demux(stream))
    if any(wanted(time_of(packet)) for packet in packets if packet.pts is not None):
        for packet in packets:
            with contextlib.suppress(av.FFmpegError):
                for frame in packet.decode():
                    if frame.pts is not None and wanted(t := time_of(frame)):
                        yield t, reformatter.reformat(frame, format="bgr24").to_ndarray()
