"""An openpilot segment: a folder with a road video and the log that holds the car's own speed."""

import bz2
import io
from contextlib import suppress
from pathlib import Path

import capnp
import numpy as np
import zstandard

from edge.errors import UserError
from train.speed.reference import Reference

FPS = 20.0
CAR_STATE = 21
# The better video and the fuller log come first. Each video has its own index of frames in the log.
INDEX_OF_VIDEO = {"fcamera.hevc": 14, "qcamera.ts": 88}
LOGS = tuple(name + ending for name in ("rlog", "qlog") for ending in (".zst", ".bz2", ""))
# The comma three's road camera, at full size and as a preview.
FOV_DEG_OF_SIZE = {(1928, 1208): 40.0, (526, 330): 40.0}
MOST_BYTES = 1 << 30


def log_beside(video: Path) -> Path | None:
    return next((log for name in LOGS if (log := video.with_name(name)).is_file()), None)


def video_in(folder: Path) -> Path | None:
    return next((video for name in INDEX_OF_VIDEO if (video := folder / name).is_file()), None)


def read_log(log: Path, video: Path) -> Reference:
    schema = capnp.load(str(Path(__file__).with_name("openpilot.capnp")))
    index_kind = INDEX_OF_VIDEO["fcamera.hevc" if video.suffix == ".hevc" else "qcamera.ts"]
    speeds, frames = {}, {}
    # A segment that lost power ends in the middle of a message.
    with suppress(capnp.KjException):
        for event in schema.Event.read_multiple_bytes(_decompressed(log)):
            if event.kind == CAR_STATE:
                speeds[event.logMonoTime] = event.body.as_struct(schema.CarState).vEgo
            elif event.kind == index_kind:
                index = event.body.as_struct(schema.EncodeIndex)
                frames[index.timestampEof] = index.frameInSegment
    if len(speeds) < 2 or len(frames) < 2:
        raise UserError(f"{log} holds no {'speeds' if len(speeds) < 2 else f'frame times for {video.name}'}")
    (speed_ns, mps), (frame_ns, numbers) = (np.array(sorted(table.items()), float).T for table in (speeds, frames))
    # The log may begin with the last frames of the segment before, and end with the first of the next.
    runs = np.split(np.arange(len(numbers)), np.flatnonzero(np.diff(numbers) <= 0) + 1)
    own = max(runs, key=len)
    at_frames = np.interp(frame_ns[own], speed_ns, mps, left=np.nan, right=np.nan)
    return Reference(log.name, at_frames, frames=numbers[own])


def _decompressed(log: Path) -> bytes:
    packed = log.read_bytes()
    try:
        if packed.startswith(b"BZh"):
            return bz2.BZ2Decompressor().decompress(packed, MOST_BYTES)
        if packed.startswith(zstandard.FRAME_HEADER):
            reader = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(packed), read_across_frames=True)
            return reader.read(MOST_BYTES)
    except (OSError, zstandard.ZstdError) as error:
        raise UserError(f"{log} is damaged: {error}") from error
    return packed
