"""A picture in its place in a stream, and what gives such pictures."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from edge.results import SourceInfo

# Wider pictures cost time and tell the models nothing more.
MAX_WIDTH = 1280


@dataclass(frozen=True)
class Frame:
    index: int
    t: float
    """Seconds since the drive's first frame."""
    picture: np.ndarray
    """BGR, upright, with square pixels. Nothing writes to it afterwards."""
    source_wh: tuple[int, int]
    """The size before any scaling, in whose pixels results are logged."""
    exposure_ms: float | None = None
    gain: float | None = None
    pace_spread: float = 0.0
    """How far off the pace of `t` may be, as a share: more than 0 only where a frame rate had to be assumed."""

    @property
    def size_wh(self) -> tuple[int, int]:
        return self.picture.shape[1], self.picture.shape[0]


class Source(Protocol):
    """A recorded or rendered stream, which can be read as fast as it is wanted."""

    info: SourceInfo
    duration_s: float | None

    def __iter__(self) -> Iterator[Frame]: ...


class PictureSource:
    """Pictures at a fixed rate, such as a rendered drive's."""

    def __init__(
        self,
        name: str,
        pictures: Iterable[np.ndarray],
        size_wh: tuple[int, int],
        fps: float,
        duration_s: float | None = None,
    ) -> None:
        self.info = SourceInfo(name, size_wh, fps, live=False)
        self.duration_s = duration_s
        self._pictures = pictures

    def __iter__(self) -> Iterator[Frame]:
        for index, picture in enumerate(self._pictures):
            yield Frame(index, index / self.info.fps, picture, self.info.size_wh)


def looped(source: Source, on_end: Callable[[], None] = lambda: None) -> Iterator[Frame]:
    """Without end, with indices and times that carry on."""
    index, start_s = 0, 0.0
    while True:
        frame = None
        for frame in source:
            yield Frame(index, start_s + frame.t, frame.picture, frame.source_wh)
            index += 1
        on_end()
        if frame is None:
            return
        start_s += frame.t + 1 / source.info.fps
