"""A video, or a dashcam's clips one after another, as a source of frames."""

import re
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import cv2
from av.video.reformatter import VideoReformatter

from edge.capture.clip import Clip
from edge.capture.frames import MAX_WIDTH, Frame
from edge.errors import UserError
from edge.results import SourceInfo

# Cameras run at 20 to 30 frames a second, and a bare stream that does not say is taken at 25.
ASSUMED_PACE_SPREAD = 0.2
ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
MIN_SIDE_PX = 32


class VideoSource:
    """`fps` is for bare streams that do not state theirs. Without `threads`, the reading thread does all the work."""

    def __init__(
        self,
        paths: Path | Sequence[Path],
        max_width: int | None = MAX_WIDTH,
        fps: float | None = None,
        threads: bool = True,
    ) -> None:
        named = [paths] if isinstance(paths, Path) else list(paths)
        self.remarks: list[str] = []
        """What the user should know about how the files were read."""
        self._clips = [
            clip for path in named for clip in (self._clips_in(path, fps) if path.is_dir() else [Clip.probe(path, fps)])
        ]
        self._threads = threads
        first = self._clips[0]
        width, height = first.size_wh
        if min(width, height) < MIN_SIDE_PX:
            raise UserError(f"{first.path} is only {width}x{height} pixels")
        for clip in self._clips:
            if abs(clip.size_wh[0] / clip.size_wh[1] * height / width - 1) > 0.02:
                raise UserError(f"{clip.path} has another shape than {first.path.name}, so it is not of the same drive")
        if any(clip.fps_assumed for clip in self._clips):
            self.remarks.append(
                f"{named[0].name} does not state its frame rate, so {float(first.fps):g} was assumed. "
                "Speeds are in proportion to it: give the real one with --fps."
            )
        scale = min(1, (max_width or width) / width)
        self.picture_wh = round(width * scale), round(height * scale)
        files = tuple(str(clip.path) for clip in self._clips)
        self.info = SourceInfo(named[0].resolve().name, first.size_wh, float(first.fps), live=False, files=files)
        self.duration_s: float | None = sum(clip.duration_s or 0 for clip in self._clips) or None

    def __iter__(self) -> Iterator[Frame]:
        return self.frames(lambda t: True)

    def frames(self, wanted: Callable[[float], bool]) -> Iterator[Frame]:
        """Only those at wanted times are converted."""
        scaler, converter, t = VideoReformatter(), VideoReformatter(), Fraction(0)
        decoded = ((clip, *frame) for clip in self._clips for frame in clip.frames(self._threads))
        for index, (clip, step_s, stored) in enumerate(decoded):
            t += step_s if index else 0
            if wanted(float(t)):
                width, height = self.picture_wh[::-1] if clip.quarter_turns % 2 else self.picture_wh
                # In two steps FFmpeg has quicker code for each.
                scaled = scaler.reformat(stored, width, height, interpolation="AREA", threads=1)
                picture = converter.reformat(scaled, format="bgr24", threads=1).to_ndarray()
                if clip.quarter_turns:
                    picture = cv2.rotate(picture, ROTATIONS[clip.quarter_turns])
                yield Frame(
                    index, float(t), picture, self.info.size_wh, pace_spread=ASSUMED_PACE_SPREAD * clip.fps_assumed
                )

    def _clips_in(self, folder: Path, fps: float | None) -> list[Clip]:
        clips, unread = [], []
        for path in sorted(folder.iterdir(), key=_name_order):
            if path.is_file() and not path.name.startswith("."):
                try:
                    clips.append(Clip.probe(path, fps))
                except UserError:
                    unread.append(path)
        if not clips:
            raise UserError(f"{folder} holds no video")
        # Thumbnails and GPS files are expected; a clip that cannot be read is a hole in the drive.
        endings = {clip.path.suffix.lower() for clip in clips}
        self.remarks += [
            f"{path.name} is damaged and was left out." for path in unread if path.suffix.lower() in endings
        ]
        _refuse_two_cameras(folder, [clip.path for clip in clips])
        return clips


def _name_order(path: Path) -> list[str | int]:
    """clip9 comes before clip10."""
    return [int(part) if part.isdecimal() else part.lower() for part in re.split(r"(\d+)", path.name)]


def _refuse_two_cameras(folder: Path, paths: list[Path]) -> None:
    """Dashcams put rear clips, or small copies, beside the front's: under the same number, or as F and R."""
    numbers = [digits for path in paths if (digits := "".join(re.findall(r"\d", path.stem)))]
    facings = {match[1] for path in paths if (match := re.search(r"\d_?[A-Z]?([FR])$", path.stem.upper()))}
    if len(set(numbers)) < len(numbers) or len(facings) > 1:
        raise UserError(
            f"{folder} seems to hold two cameras' clips: name one camera's, such as {folder}/*F{paths[0].suffix}"
        )
