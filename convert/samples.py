"""Samples from a folder of pictures, a video or a .npy file, split into those to calibrate on and those to check on."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from edge.capture.still import PICTURE_ENDINGS, read_picture
from edge.errors import UserError
from edge.perception.manifest import InputSpec
from edge.perception.model_input import fit_picture

FEWEST = 4
# Neighbouring frames are nearly the same picture, so a video is shared out in this many stretches.
VIDEO_STRETCHES = 6


class Sample(NamedTuple):
    key: Path | int
    """Its file, its row or its frame."""
    values: np.ndarray


@dataclass(frozen=True)
class Samples:
    calibration: list[Sample]
    held_out: list[Sample]
    notes: tuple[str, ...]


def open_array(path: Path) -> np.ndarray:
    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise UserError(f"{path} is not a whole .npy file of numbers: write it with numpy.save") from error
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "biuf" or not array.ndim or not array.size:
        raise UserError(f"{path} must hold one array of numbers, with a row for each sample")
    return array


def as_pixels(values: np.ndarray, spec: InputSpec) -> np.ndarray | None:
    """One array as a BGR picture, if it holds RGB pixels or what `spec` makes of pixels."""
    if values.ndim == 3 and values.shape[0] in (1, 3) and values.shape[2] not in (1, 3):
        values = np.moveaxis(values, 0, -1)
    if values.ndim not in (2, 3) or values.shape[2:] not in ((), (1,), (3,)):
        return None
    values = np.atleast_3d(values)
    if values.dtype.kind != "f" or (values.max() > 1 and _are_pixels(values)):
        pixels, order = values, "rgb"
    else:
        pixels, order = (values * np.array(spec.std) + np.array(spec.mean)) / spec.scale, spec.channels
    if not _are_pixels(pixels):
        return None
    picture = np.broadcast_to(np.rint(pixels).astype(np.uint8), (*pixels.shape[:2], 3))
    return np.ascontiguousarray(picture if order == "bgr" else picture[..., ::-1])


def _are_pixels(values: np.ndarray) -> bool:
    return bool(np.allclose(values, np.rint(values).clip(0, 255), atol=0.02))


def read_samples(path: Path, spec: InputSpec, most: int) -> Samples:
    """At most `most`, spread evenly, and no two alike."""
    unreadable: list[Path] = []
    is_video = not path.is_dir() and path.suffix.lower() != ".npy"
    if path.suffix.lower() == ".npy":
        found = _rows(path, spec, most)
    elif not spec.is_picture:
        raise UserError(f"the model's input {spec.shape} is no picture: give its samples as a .npy file")
    else:
        found = _frames(path, most) if is_video else _pictures(path, most, unreadable)
    samples = _distinct(Sample(key, fit_picture(values, spec) if spec.is_picture else values) for key, values in found)
    if len(samples) < FEWEST:
        raise UserError(
            f"{path} gives {len(samples)} different samples; at least {FEWEST} are needed, and 200 are good"
        )
    stretch = max(1, len(samples) // VIDEO_STRETCHES) if is_video else 1
    halves = ([sample for at, sample in enumerate(samples) if at // stretch % 2 == half] for half in (0, 1))
    notes = (f"Left out {len(unreadable)} unreadable pictures, such as {unreadable[0]}.",) if unreadable else ()
    return Samples(next(halves), next(halves), notes)


def _spread(count: int, most: int) -> list[int]:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()


def _distinct(samples: Iterable[Sample]) -> list[Sample]:
    return list({hashlib.sha256(sample.values.tobytes()).digest(): sample for sample in samples}.values())


def _pictures(folder: Path, most: int, unreadable: list[Path]) -> Iterator[Sample]:
    files = sorted(
        file for file in folder.rglob("*") if file.suffix.lower() in PICTURE_ENDINGS and not file.name.startswith(".")
    )
    for index in _spread(len(files), most):
        try:
            yield Sample(files[index], read_picture(files[index]))
        except (UserError, cv2.error):
            unreadable.append(files[index])


def _frames(path: Path, most: int) -> Iterator[Sample]:
    from edge.capture.video import VideoSource

    video = VideoSource(path)
    # A bare stream does not state its length.
    duration_s = video.duration_s or max(frame.t for frame in video)
    slots: set[int] = set()

    def starts_a_slot(t: float) -> bool:
        slot = min(int(t / (duration_s or 1) * most), most - 1)
        is_new = slot not in slots
        slots.add(slot)
        return is_new

    return (Sample(frame.index, frame.picture) for frame in video.frames(starts_a_slot))


def _rows(path: Path, spec: InputSpec, most: int) -> Iterator[Sample]:
    array = open_array(path)
    for index in _spread(len(array), most):
        row = np.asarray(array[index])
        if not np.isfinite(row).all():
            raise UserError(f"row {index} of {path} holds NaN or infinity")
        if not spec.is_picture and row.ndim == 3 and row.shape != spec.shape[1:]:
            row = np.moveaxis(row, 0, -1)
        values = as_pixels(row, spec) if spec.is_picture else row
        if values is None or not (spec.is_picture or values.shape == spec.shape[1:]):
            raise UserError(f"{path} has rows of shape {array.shape[1:]}, but the model takes {spec.shape[1:]}")
        yield Sample(index, values)
