"""One video file, as FFmpeg reads it."""

import os
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import av

from edge.errors import UserError

# A longer step between timestamps is a break in the recorder's clock, not in the drive.
MAX_STEP_S = 10
# Matroska rounds timestamps to this, which at 30 fps would shake the speed by 3%.
ROUNDING_S = Fraction(1, 1000)
FALLBACK_FPS = Fraction(25)
THREADED_FROM_PIXELS = 1280 * 720
# Each holds a picture of its own, which at 4K is 25 MB.
DECODING_THREADS = min(os.cpu_count() or 1, 4)
# Dashcams write tags that are not UTF-8. PyAV 19 takes them as they are, and has dropped the option.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}


@dataclass(frozen=True)
class Clip:
    path: Path
    size_wh: tuple[int, int]
    """As a player shows it: upright, with square pixels."""
    quarter_turns: int
    """Anticlockwise, from the stored picture to the upright one."""
    fps: Fraction
    fps_assumed: bool
    """A bare stream need not say how fast it runs."""
    duration_s: float | None

    @classmethod
    def probe(cls, path: Path, fps: float | None = None) -> "Clip":
        """`fps` is for a stream without timestamps."""
        if not path.exists():
            raise UserError(f"{path}: no such file")
        if path.stat().st_size == 0:
            raise UserError(f"{path} is empty")
        with _open(path) as container:
            stream = container.streams.best("video")
            # FFmpeg also plays text files and stills.
            if container.format.name.endswith(("image2", "_pipe")):
                raise UserError(f"{path} is not a video; for still pictures use `dashwatch inspect`")
            if stream is None or stream.codec_context is None or container.format.name == "tty":
                raise UserError(f"{path} holds no video")
            with closing(_decoded(container, stream)) as frames:
                first = next(frames, None)
            if first is None:
                raise UserError(f"{path} holds no picture that can be decoded")
            size_wh = round(first.width * (stream.sample_aspect_ratio or 1)), first.height
            turns = round(first.rotation / 90) % 4
            bare = first.pts is None and first.dts is None
            given = Fraction(fps).limit_denominator(1001) if fps and bare else None
            stated = stream.codec_context.framerate if bare else stream.guessed_rate or stream.average_rate
            return cls(
                path.resolve(),
                (size_wh[1], size_wh[0]) if turns % 2 else size_wh,
                turns,
                given or stated or FALLBACK_FPS,
                fps_assumed=bare and not (given or stated),
                duration_s=container.duration / av.time_base if container.duration else None,
            )

    def frames(self, threads: bool) -> Iterator[tuple[Fraction, av.VideoFrame]]:
        """Each stored picture, with the seconds since the one before."""
        with _open(self.path) as container:
            stream = container.streams.best("video")
            if threads and self.size_wh[0] * self.size_wh[1] > THREADED_FROM_PIXELS:
                stream.codec_context.thread_type, stream.codec_context.thread_count = "AUTO", DECODING_THREADS
            # AVI stores no presentation times, and FFmpeg's guesses at them are out of order.
            stamp_name = "dts" if container.format.name == "avi" else "pts"
            usual_s, previous = 1 / self.fps, None
            for frame in _decoded(container, stream):
                stamp = getattr(frame, stamp_name)
                step_s = usual_s if stamp is None or previous is None else (stamp - previous) * stream.time_base
                is_real = 0 < step_s <= MAX_STEP_S and abs(step_s - usual_s) >= ROUNDING_S
                yield step_s if is_real else usual_s, frame
                previous = stamp


def _open(path: Path) -> Any:
    try:
        # An absolute path cannot be taken for one of FFmpeg's protocols.
        container = av.open(str(path.resolve()), **ANY_TAGS)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error
    except av.FFmpegError as error:
        raise UserError(f"{path} is not a video, or was cut off before its index was written") from error
    for stream in container.streams.video:
        if stream.codec_context is not None:
            stream.codec_context.thread_count = 1
    return container


def _decoded(container: Any, stream: Any) -> Any:
    """Passes over damaged packets, and ends where a cut-off file does."""
    with suppress(av.InvalidDataError):
        for packet in container.demux(stream):
            with suppress(av.FFmpegError):
                yield from packet.decode()
    with suppress(av.FFmpegError):
        yield from stream.codec_context.decode(None)
