"""Finds out which format a folder of labelled road pictures is in, and splits it by ride."""

import zlib
from collections.abc import Sequence
from pathlib import Path

from yaml import YAMLError

from edge.errors import UserError
from train.road.formats import read_bdd100k, read_coco, read_tusimple, read_yolo
from train.road.samples import RoadSample

HELD_OUT_PERCENT = 15
HELD_OUT = "held-out"


def read_dataset(folder: Path, split: str) -> list[RoadSample]:
    """The samples of `split`, or all of them if the folder is not split. `HELD_OUT` is what training leaves out."""
    if split == HELD_OUT:
        if samples := read_splits([folder])[1]:
            return samples
        raise UserError(f"training holds no ride of {folder} out; --split train scores what it learns from")
    if samples := _read(folder, split):
        return samples
    raise UserError(f"found no BDD100K, COCO, YOLO or TuSimple labels for {split!r} in {folder}")


def _read(folder: Path, split: str) -> list[RoadSample]:
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder")
    readers = read_bdd100k, read_yolo, read_coco, read_tusimple
    try:
        return next(filter(None, (reader(folder, split) for reader in readers)), [])
    except (KeyError, TypeError, ValueError, YAMLError) as error:
        cause = " ".join(str(error).split())
        raise UserError(f"the labels in {folder} are malformed: {type(error).__name__}: {cause}") from error


def read_splits(folders: Sequence[Path]) -> tuple[list[RoadSample], list[RoadSample]]:
    """Training and validation samples, with no ride in both."""
    training, validation = [], []
    for folder in folders:
        samples, held_out = read_dataset(folder, "train"), _read(folder, "val")
        if not held_out or samples[0].picture == held_out[0].picture:
            held_out = _held_out_rides(samples)
        rides = {sample.ride for sample in held_out}
        training += [sample for sample in samples if sample.ride not in rides]
        validation += held_out
    if not training:
        raise UserError("every ride is in the validation split, so nothing is left to train on")
    return training, validation


def _held_out_rides(samples: list[RoadSample]) -> list[RoadSample]:
    """Chosen by the ride's name, so that a ride stays on its side as the data set grows. One ride cannot be split."""
    held_out = [sample for sample in samples if zlib.crc32(sample.ride.encode()) % 100 < HELD_OUT_PERCENT]
    return held_out if len(held_out) < len(samples) else []
