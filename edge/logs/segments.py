"""Segment files: rows of independent, checksummed zstd frames."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import zstandard

from edge.logs.drives import sync_path

# Both are some hundred times what is written.
MAX_BLOCK_BYTES = 16_000_000
MAX_SEGMENT_BYTES = 256_000_000


class SegmentFile:
    """Appends to one segment. A write that fails leaves no half frame, which would stop `zstd -dc`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = path.open("ab", buffering=0)
        self._compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
        sync_path(path.parent)

    def append(self, block: bytes) -> None:
        rest, start = memoryview(self._compressor.compress(block)), self._file.seek(0, os.SEEK_END)
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError:
            with contextlib.suppress(OSError):
                self._file.truncate(start)
            raise

    def sync(self) -> None:
        os.fsync(self._file.fileno())

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._file.close()


def read_blocks(path: Path) -> Iterator[bytes]:
    """Every intact block: each place that starts like a zstd frame is tried, and its checksum decides."""
    if path.stat().st_size > MAX_SEGMENT_BYTES:
        raise OSError(f"it is over {MAX_SEGMENT_BYTES // 10**6} MB, so it is no log segment")
    content, decompressor = path.read_bytes(), zstandard.ZstdDecompressor()
    view, start = memoryview(content), -1
    while (start := content.find(zstandard.FRAME_HEADER, start + 1)) >= 0:
        try:
            stated = zstandard.get_frame_parameters(view[start:])
            if not (stated.has_checksum and 0 < stated.content_size <= MAX_BLOCK_BYTES):
                continue
            block = decompressor.decompress(view[start:])
        except zstandard.ZstdError:
            continue
        yield block
