"""From what the user named to videos and cameras."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from edge.config import Config, overridden
from edge.errors import UserError
from edge.results import CameraName

if TYPE_CHECKING:
    from edge.capture.video import VideoSource

CAMERA_PREFIXES = "csi-", "usb-", "jetson-", "/dev/"


def is_video(source: str) -> bool:
    """A path, even a mistyped one, rather than a camera's name."""
    if source.lower() in ("auto", "off"):
        return False
    path = Path(os.path.expanduser(source))
    if path.is_file() or path.is_dir():
        return True
    return not source.lower().startswith(CAMERA_PREFIXES) and ("/" in source or path.suffix[1:2].isalpha())


def open_videos(
    config: Config, named: dict[CameraName, Sequence[str] | None], fps: float | None = None, threads: bool = True
) -> tuple[Config, dict[CameraName, "VideoSource"]]:
    """The videos among the sources, and the configuration with every other source settled.

    `named` is the command line's. Beside a video, a source that is not named in the same place is off.
    """
    sources = {camera: list(words or [getattr(config, camera).source]) for camera, words in named.items()}
    if any(words and is_video(words[0]) for words in named.values()):
        sources = {camera: list(words or ["off"]) for camera, words in named.items()}
    elif any(is_video(words[0]) for words in sources.values()):
        sources = {camera: ["off"] if words[0].lower() == "auto" else words for camera, words in sources.items()}
    if all(words[0].lower() == "off" for words in sources.values()):
        raise UserError("the road and the cabin source are both off")
    videos = {}
    for camera, words in sources.items():
        if len(words) > 1 or is_video(words[0]):
            from edge.capture.video import VideoSource

            paths = [Path(os.path.expanduser(word)) for word in words]
            videos[camera] = VideoSource(paths, fps=fps, threads=threads)
        # A file's name need not be text that the log can hold.
        config = overridden(config, camera, source=os.fsencode(words[0]).decode(errors="replace"))
    return config, videos
