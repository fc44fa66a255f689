"""Each live camera's calibration, kept across boots in a JSON file of its own."""

import os
from pathlib import Path
from urllib.parse import quote

import msgspec

from edge.errors import UserError
from edge.results import Calibration

FORMAT = 1


class _Saved(msgspec.Struct):
    format: int
    calibration: Calibration


def load_calibration(folder: Path, camera_name: str) -> Calibration | None:
    path = _path(folder, camera_name)
    try:
        saved = msgspec.json.decode(path.read_bytes(), type=_Saved)
    except FileNotFoundError:
        return None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UserError(f"cannot read the calibration {path}: {error}") from error
    if saved.format > FORMAT:
        raise UserError(f"the calibration {path} is from a later release of dashwatch")
    if not _is_possible(saved.calibration):
        raise UserError(f"the calibration {path} describes no possible camera")
    return saved.calibration


def save_calibration(folder: Path, camera_name: str, calibration: Calibration) -> None:
    """A power cut leaves the old file or the new one. An old one that cannot be read is kept beside it."""
    path = _path(folder, camera_name)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        load_calibration(folder, camera_name)
    except UserError:
        path.replace(path.with_suffix(".unreadable"))
    draft = path.with_suffix(".draft")
    with draft.open("wb") as file:
        file.write(msgspec.json.format(msgspec.json.encode(_Saved(FORMAT, calibration))))
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def _path(folder: Path, camera_name: str) -> Path:
    return folder / f"{quote(camera_name, safe='')}.json"


def _is_possible(calibration: Calibration) -> bool:
    return (
        0 < calibration.fov_deg < 180
        and calibration.height_m > 0
        and max(abs(calibration.pitch_deg), abs(calibration.yaw_deg)) < 90
        and 0 <= calibration.bonnet_share < 1
    )
