"""Writes pictures to an H.264 file, each at its own millisecond."""

from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
import cv2
import numpy as np

MILLISECOND = Fraction(1, 1000)
Container = tuple[str, dict[str, str]]
# A transport stream has no index to lose. Even a fragmented MP4 fails to open when it is cut inside one of its own.
SURVIVES_CUTS: Container = "mpegts", {"mpegts_copyts": "1", "flush_packets": "1"}
PLAYS_ANYWHERE: Container = "mp4", {"movflags": "faststart"}


class Encoder(NamedTuple):
    codec: str
    options: dict[str, str]
    threads: int = 1
    """0 takes every core."""

    def works(self, size_wh: tuple[int, int]) -> bool:
        """FFmpeg lists a hardware encoder whether or not the board has one."""
        context: Any = av.CodecContext.create(self.codec, "w")
        context.width, context.height = size_wh
        context.pix_fmt, context.time_base, context.options = "yuv420p", MILLISECOND, dict(self.options)
        try:
            context.open()
        except av.FFmpegError:
            return False
        return True


class H264File:
    def __init__(
        self, path: Path, size_wh: tuple[int, int], fps: float, encoder: Encoder, container: Container
    ) -> None:
        self.size_wh = size_wh[0] & ~1, size_wh[1] & ~1
        self._last_ms = -1
        self._container = av.open(str(path.absolute()), "w", format=container[0], container_options=dict(container[1]))
        rate = Fraction(fps).limit_denominator(1001)
        self._stream: Any = self._container.add_stream(encoder.codec, rate, options=dict(encoder.options))
        context: Any = self._stream.codec_context
        context.width, context.height = self.size_wh
        context.pix_fmt = "yuv420p"
        context.time_base = self._stream.time_base = MILLISECOND
        context.thread_count, context.thread_type = encoder.threads, "FRAME"
        context.gop_size = max(1, round(2 * fps))
        # OpenCV converts by BT.601, and players assume BT.709 for large pictures unless they are told.
        context.colorspace, context.color_range = 6, 1

    def __enter__(self) -> "H264File":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def add(self, picture_bgr: np.ndarray, time_ms: int) -> None:
        """An odd last row or column is left out."""
        planes = cv2.cvtColor(picture_bgr[: self.size_wh[1], : self.size_wh[0]], cv2.COLOR_BGR2YUV_I420)
        frame = av.VideoFrame.from_numpy_buffer(planes, format="yuv420p")
        self._last_ms = max(time_ms, self._last_ms + 1)
        frame.pts, frame.time_base = self._last_ms, MILLISECOND
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        with self._container:
            if self._last_ms >= 0:
                self._container.mux(self._stream.encode(None))
