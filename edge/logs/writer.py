"""Writes a drive's log. The caller only encodes; compression and the disk are on a thread of their own."""

import threading
from collections import Counter, deque
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from edge.logs import drives
from edge.logs.records import Block, block_record, frame_record, header_record
from edge.logs.segments import MAX_BLOCK_BYTES, SegmentFile
from edge.results import Alert, Event, Header, Notice

# A cut loses the open block and the one being synced, which leaves an SD card the other half of a second.
BLOCK_S = 0.5
# What may wait for the disk: some three minutes of heavy traffic.
MAX_WAITING_BYTES = 8_000_000
AROUND_ALERT_S = 30
# The networks empty the caches, so frames encoded one at a time cost nearly four times as much as a dozen together.
FRAMES_A_BATCH = 12

_place = attrgetter("camera", "frame", "t")


class _Sealed(NamedTuple):
    block: Block
    records: bytes
    alert_times: list[float]


def _encoded(events: list[Event]) -> bytes:
    """A result that does not fit the schema costs only itself, and leaves a notice."""
    try:
        return frame_record(events)
    except Exception as error:
        if len(events) > 1:
            return b"".join(_encoded([event]) for event in events)
        notice = Notice("log", f"cannot store {type(events[0].result).__name__}: {error}")
        return frame_record([replace(events[0], result=notice)])


class DriveWriter:
    """Live, nothing that the disk does can block the caller or raise. A replay loses nothing: it waits, or raises."""

    def __init__(self, drive: Path, header: Header, *, live: bool) -> None:
        self.drive = drive
        self._live = live
        self._header = header_record(header)
        self._lock = threading.Lock()
        self._changed = threading.Condition(self._lock)
        self._batch: list[Event] = []
        self._batch_frames = 0
        self._open: list[bytes] = []
        self._open_bytes = 0
        self._open_alert_times: list[float] = []
        self._seal_at_t = self._last_t = 0.0
        self._alerts: Counter[str] = Counter()
        self._sequence = 0
        self._waiting: deque[_Sealed] = deque()
        self._waiting_bytes = 0
        self._dropping = self._closed = False
        self._error: OSError | None = None
        self._file: SegmentFile | None = None
        self._segment = 0
        self._stored_header: bytes | None = None
        self._thread = threading.Thread(target=self._work, name="log", daemon=True)
        self._thread.start()

    def __enter__(self) -> "DriveWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def problem(self) -> str | None:
        """Why the log is not reaching the disk."""
        if error := self._error:
            return f"cannot write the log in {self.drive}: {error.strerror or error}"
        return "the disk is too slow for the log" if self._dropping else None

    def update_header(self, header: Header) -> None:
        self._header = header_record(header)

    def write(self, events: Sequence[Event]) -> None:
        """Cheapest with all the events of a frame in one call. They must not be changed afterwards."""
        with self._lock:
            self._batch += events
            self._batch_frames += 1
            for event in events:
                if type(event.result) is Alert or event.t >= self._seal_at_t:
                    break
            else:
                if self._batch_frames < FRAMES_A_BATCH:
                    return
            if not self._live:
                self._changed.wait_for(lambda: self._waiting_bytes < MAX_WAITING_BYTES or self._error)
                self._raise_error()
            self._encode_batch()

    def close(self, timeout_s: float = 1.0) -> None:
        with self._changed:
            if self._closed:
                return
            self._encode_batch()
            self._seal()
            self._seal(closes=True)
            self._closed = True
        self._thread.join(timeout_s if self._live else None)
        if not self._live:
            self._raise_error()

    def _raise_error(self) -> None:
        if self._error:
            raise OSError(self.problem) from self._error

    def _encode_batch(self) -> None:
        batch, self._batch, self._batch_frames = self._batch, [], 0
        for (_, _, t), group in groupby(batch, _place):
            if t >= self._seal_at_t or self._open_bytes > MAX_BLOCK_BYTES // 4:
                self._seal()
            self._last_t = max(self._last_t, t)
            if not self._open:
                segment_end_t = (drives.segment_at(self._last_t) + 1) * drives.SEGMENT_S
                self._seal_at_t = min(self._last_t + BLOCK_S, segment_end_t)
            events = list(group)
            self._open.append(_encoded(events))
            self._open_bytes += len(self._open[-1])
            for event in events:
                if type(event.result) is Alert:
                    self._alerts[event.result.kind] += 1
                    self._open_alert_times.append(t)
        if self._open_alert_times:
            self._seal()

    def _seal(self, closes: bool = False) -> None:
        if not (self._open or closes):
            return
        self._sequence += 1
        # Alerts are what the log is for, so they may wait in a second helping of memory.
        room = MAX_WAITING_BYTES * (2 if self._open_alert_times else 1)
        dropped = self._live and not closes and self._waiting_bytes > room
        if not dropped:
            block = Block(self._sequence, self._last_t, dict(self._alerts), self._dropping, closes)
            self._waiting.append(_Sealed(block, b"".join(self._open), self._open_alert_times))
            self._waiting_bytes += self._open_bytes
            self._changed.notify_all()
        self._dropping = dropped
        self._open, self._open_bytes, self._open_alert_times = [], 0, []

    def _work(self) -> None:
        finished = False
        while not finished:
            with self._changed:
                if self._error:
                    self._changed.wait_for(lambda: self._closed, BLOCK_S)
                elif not self._changed.wait_for(lambda: self._waiting, BLOCK_S):
                    self._encode_batch()
                    self._seal()
                finished, count = self._closed, len(self._waiting)
            try:
                self._store(count)
                self._error = None
            except OSError as error:
                self._close_file()
                with self._changed:
                    self._error = error
                    self._changed.notify_all()
                finished = finished or not self._live
        self._close_file()

    def _store(self, count: int) -> None:
        """A block leaves the queue only once it is written, so a disk that recovers gets all that waited."""
        file = None
        for _ in range(count):
            block, records, alert_times = self._waiting[0]
            file = self._file_for(drives.segment_at(block.last_t))
            header = self._header
            if header is not self._stored_header or block.closes:
                file.append(block_record(Block()) + header)
                self._stored_header = header
            if self._live and alert_times:
                self._mark(alert_times)
            file.append(block_record(block) + records)
            with self._changed:
                self._waiting.popleft()
                self._waiting_bytes -= len(records)
                self._changed.notify_all()
        if file:
            file.sync()

    def _file_for(self, segment: int) -> SegmentFile:
        if self._file is None or self._segment != segment:
            if self._file:
                self._file.sync()
            self._close_file()
            if self._live:
                drives.claim(self.drive)
            self._file, self._segment = SegmentFile(drives.log_path(self.drive, segment)), segment
            self._stored_header = None
        return self._file

    def _mark(self, alert_times: list[float]) -> None:
        """Tells retention what surrounds an alert, so that it need not read logs."""
        for t in alert_times:
            for segment in {drives.segment_at(t - AROUND_ALERT_S), drives.segment_at(t + AROUND_ALERT_S)}:
                drives.alert_mark_path(self.drive, segment).touch()
            drives.sync_path(self.drive)

    def _close_file(self) -> None:
        if self._file:
            self._file.close()
        self._file = None
