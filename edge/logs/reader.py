"""Reads a drive as a stream of events, whatever state its log is in."""

import contextlib
import math
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import capnp
from msgspec import Struct

from edge.errors import UserError
from edge.logs import drives, records
from edge.logs.layouts import loaders
from edge.logs.records import Block
from edge.logs.segments import read_blocks
from edge.results import Event, Header, Result


class Gap(Struct, frozen=True):
    """A stretch of the drive that the log has lost. `end_s` is None when nothing follows it."""

    start_s: float
    end_s: float | None
    reason: str

    def __str__(self) -> str:
        span = f"after {self.start_s:.2f} s" if self.end_s is None else f"{self.start_s:.2f} s to {self.end_s:.2f} s"
        return f"{span}: {self.reason}"


class Drive:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.name = folder.resolve().name
        self.gaps: list[Gap] = []
        """What the latest call of `events` has found missing so far."""
        self._unreadable: dict[Path, str] = {}

    def events(
        self, *kinds: type[Result], start_s: float = 0.0, end_s: float = math.inf, brief: bool = False
    ) -> Iterator[Event]:
        """In the order written. Naming result types, or a stretch of time, skips the work for the rest.

        `brief` skips the bulk: objects other than the lead, the lane's lines, the face's box and the activities.
        """
        wanted = loaders(kinds, brief)
        for frame in self._frames(start_s, end_s):
            yield from records.frame_events(frame, wanted)

    __iter__ = events

    @cached_property
    def header(self) -> Header | None:
        """The newest copy that can be read."""
        for path in reversed(drives.log_paths(self.folder)):
            if headers := [header for block, held in self._blocks(path) if not block.sequence for header in held]:
                return records.load_header(headers[-1])
        return None

    @property
    def duration_s(self) -> float:
        return self._last_block.last_t

    @property
    def alert_counts(self) -> dict[str, int]:
        return self._last_block.alerts

    @property
    def closed(self) -> bool:
        """False if the drive was cut off, or is still being recorded."""
        return self._last_block.closes

    @cached_property
    def _last_block(self) -> Block:
        for path in reversed(drives.log_paths(self.folder)):
            if blocks := [block for block, _ in self._blocks(path) if block.sequence]:
                return blocks[-1]
        return Block()

    def _blocks(self, path: Path) -> Iterator[tuple[Block, list[Any]]]:
        try:
            for content in read_blocks(path):
                # Another program's zstd file, or sizes that cannot be true.
                with contextlib.suppress(capnp.KjException):
                    yield from _split(content, path)
        except OSError as error:
            self._unreadable[path] = f"{path.name} cannot be read: {error.strerror or error}"

    def _frames(self, start_s: float, end_s: float) -> Iterator[Any]:
        self.gaps = gaps = []
        paths = drives.log_paths(self.folder)
        first_segment = drives.segment_at(start_s)
        paths = [path for path in paths if (number := drives.segment_of(path)) is None or number >= first_segment]
        # Where segments are passed over, the first block that is read has no known forerunner.
        previous = None if first_segment else Block()
        previous_segment, cause = -1, None
        for path in paths:
            segment = drives.segment_of(path)
            if segment is not None:
                if segment > previous_segment + 1:
                    cause = cause or "its segments were deleted"
                previous_segment = segment
            for block, frames in self._blocks(path):
                if block.sequence <= (previous.sequence if previous else 0):
                    continue
                if block.last_t < start_s:
                    previous, cause = block, None
                    continue
                times = [frame.captureUs / 1e6 for frame in frames]
                if previous and block.sequence > previous.sequence + 1:
                    reason = (
                        "the disk was full, slow or read-only" if block.after_drop else cause or "the log is damaged"
                    )
                    gaps.append(Gap(previous.last_t, max(previous.last_t, min(times, default=block.last_t)), reason))
                previous, cause = block, None
                # The two cameras' events may be a little out of order.
                if min(times, default=0) > end_s + 2:
                    return
                yield from (frame for frame, t in zip(frames, times, strict=True) if start_s <= t <= end_s)
            cause = self._unreadable.get(path, cause)
        if previous and not previous.closes:
            gaps.append(Gap(previous.last_t, None, cause or "the log was cut off, or is still being written"))


def _split(content: bytes, path: Path) -> Iterator[tuple[Block, list[Any]]]:
    """Each block with its frames or its header. A zstd frame holds one, unless the segment was compressed again."""
    block = None
    held: list[Any] = []
    for record in records.Record.read_multiple_bytes(content):
        member = records.member_of(record)
        if member == "block":
            if block:
                yield block, held
            if record.block.format > records.FORMAT:
                raise UserError(f"{path} is in log format {record.block.format}, which needs a newer dashwatch")
            block, held = records.load_block(record.block), []
        elif block and member == ("frame" if block.sequence else "header"):
            held.append(getattr(record, str(member)))
    if block:
        yield block, held


def open_drive(path: str | os.PathLike[str]) -> Drive:
    """Takes a drive's folder."""
    folder = Path(path)
    if not folder.exists():
        raise UserError(f"{folder} does not exist")
    if not folder.is_dir():
        first = "unpack it, then " if folder.suffix.lower() == ".zip" else ""
        raise UserError(f"{folder} is a file: {first}name the drive's folder")
    if not drives.log_paths(folder):
        os.listdir(folder)  # raises if it is only unreadable
        inside = drives.find_drives(folder)
        hint = f"; the newest drive in it is {inside[-1]}" if inside else ""
        raise UserError(f"{folder} is not a drive, since it has no .zst log{hint}")
    return Drive(folder)
