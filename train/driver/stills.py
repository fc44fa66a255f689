"""Head pose and phone use on labelled stills."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from edge.capture.still import read_picture
from edge.config.driver import DriverSettings
from edge.perception.driver import DriverModels, driver_in_still
from edge.perception.driver.face import PITCH_GAIN, YAW_GAIN
from edge.perception.driver.still import face_in_still
from train.distraction.frames import labelled_frames
from train.driver.table import number, read_table

Scores = dict[str, float]
SCORED_DEG = (60, 30)
STATE_FARM_ASPECT = 4 / 3


def share(marks: list[bool] | np.ndarray) -> float:
    return float(np.mean(marks)) if len(marks) else float("nan")


def for_unseen_people(people: np.ndarray, fit: Callable[[str], float]) -> np.ndarray:
    """For each row, the constant as `fit` finds it without that row's person."""
    fitted = {person: fit(person) for person in set(people)}
    return np.array([fitted[person] for person in people])


def score_pose(models: DriverModels, folder: Path) -> Scores:
    """Heads within 60 degrees of yaw and 30 of pitch are scored. The gains are fitted on the others."""
    rows = read_table(folder / "labels.csv", {"file": str, "subject": str, "yaw": number, "pitch": number})
    faces = [face_in_still(models, read_picture(folder / row["file"]), DriverSettings()) for row in rows]
    truth, people = np.array([(row["yaw"], row["pitch"]) for row in rows]), np.array([row["subject"] for row in rows])
    said = np.array([(face.yaw_deg, face.pitch_deg) if face else (np.nan, np.nan) for face in faces])
    found, meshed = ~np.isnan(said[:, 0]), np.array([bool(face and face.features) for face in faces])
    scored = (np.abs(truth) <= SCORED_DEG).all(1)
    scores = {"face_found": share(found[scored])}
    for axis, (name, gain) in enumerate((("yaw", YAW_GAIN), ("pitch", PITCH_GAIN))):
        raw, true = said[:, axis] / gain, truth[:, axis]
        scores[f"{name}_mae_deg"] = share(np.abs(raw * gain - true)[scored & found])
        spare = meshed & ~scored & (np.abs(true) <= 60)
        if len(set(people[spare])) > 1:
            fit = partial(_gain, raw[spare], true[spare], people[spare])
            errors = np.abs(raw * for_unseen_people(people, fit) - true)[scored & found]
            scores |= {f"{name}_gain_refitted": fit(""), f"{name}_mae_deg_unseen_people": share(errors)}
    return scores


def _gain(raw: np.ndarray, true: np.ndarray, people: np.ndarray, without: str) -> float:
    used = people != without
    return float(raw[used] @ true[used] / (raw[used] @ raw[used]))


def score_phone(models: DriverModels, folder: Path) -> Scores:
    """Phoning with the right hand (c2) and the left (c4), against safe driving (c0)."""
    said: dict[str, list[bool]] = {"c2": [], "c4": [], "c0": []}
    for frame in labelled_frames(folder):
        if frame.label in said:
            said[frame.label].append(driver_in_still(models, _unsquashed(read_picture(frame.path))).phone)
    return {"recall_c2": share(said["c2"]), "recall_c4": share(said["c4"]), "false_rate_c0": share(said["c0"])}


def _unsquashed(picture: np.ndarray) -> np.ndarray:
    """Some copies of the data were squashed to a square."""
    height, width = picture.shape[:2]
    return cv2.resize(picture, (round(height * STATE_FARM_ASPECT), height)) if height == width else picture
