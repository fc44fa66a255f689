"""The [storage] table: where drives go, and what is recorded beside the log."""

from typing import Annotated

from msgspec import Meta

from edge.config.section import Section


class StorageConfig(Section, frozen=True):
    folder: Annotated[str, Meta(min_length=1)] = "drives"
    """Where drives are stored, unless --out says otherwise."""
    video: bool = True
    """Record the road camera beside the log."""
    cabin_video: bool = False
    """Record the cabin camera too. Without this no cabin picture is ever stored."""
    video_width: Annotated[int, Meta(ge=160, le=1920)] = 640
    """Wider pictures are scaled down to this before they are recorded."""
    video_kbps: Annotated[int, Meta(ge=100, le=20_000)] = 1500
    """The bit rate of each recording; 1500 is 11 MB a minute."""
    min_free_mb: Annotated[int, Meta(ge=50, le=10_000_000)] = 1000
    """Old recordings are deleted to keep this much free, or a quarter of the disk if that is less."""
