"""Eyes on labelled stills, and the fit of the threshold on other frames."""

from pathlib import Path

import numpy as np

from edge.capture.still import read_picture
from edge.config.driver import DriverSettings
from edge.perception.driver import DriverModels
from edge.perception.driver.eyes import CLOSED_ASPECT
from edge.perception.driver.still import eye_aspect, face_in_still
from train.driver.blinks import CLIP_LABELS, labelled_clips
from train.driver.stills import Scores, for_unseen_people, share
from train.driver.table import one_of, read_table

FIT_FRAMES = 5
"""Of each state, from each clip."""
SOFTNESS = 0.006


def score_eyes(models: DriverModels, folder: Path) -> Scores:
    """Eyes called `unknown` count as wrong."""
    rows = read_table(folder / "labels.csv", {"file": str, "subject": str, "eyes": one_of("open", "closed")})
    aspects = np.array([_aspect(models, read_picture(folder / row["file"])) for row in rows])
    closed = np.array([row["eyes"] == "closed" for row in rows])

    def accuracy(threshold: float | np.ndarray) -> float:
        return share(np.where(closed, aspects < threshold, aspects >= threshold))

    scores = {"accuracy": accuracy(CLOSED_ASPECT), "unknown": share(np.isnan(aspects))}
    if (folder / CLIP_LABELS).exists():
        people, spare_aspects, spare_closed = _spare_frames(models, folder, {Path(row["file"]).stem for row in rows})

        def fit(without: str) -> float:
            used = (people != without) & ~np.isnan(spare_aspects)
            return _threshold(spare_aspects[used], spare_closed[used])

        scores["threshold_refitted"] = fit("")
        scores["accuracy_unseen_people"] = accuracy(for_unseen_people(np.array([row["subject"] for row in rows]), fit))
    return scores


def _aspect(models: DriverModels, picture: np.ndarray) -> float:
    face = face_in_still(models, picture, DriverSettings())
    aspect = eye_aspect(models, picture, face) if face else None
    return np.nan if aspect is None else aspect


def _spare_frames(models: DriverModels, folder: Path, stills: set[str]) -> tuple[np.ndarray, ...]:
    """Person, aspect and truth of clip frames that are not among the stills, which are named CLIP_FRAME."""
    rows, random = [], np.random.default_rng(0)
    for clip in labelled_clips(folder):
        for state in ("open", "closed"):
            spare = [n for n, eyes in clip.eyes.items() if eyes == state and f"{clip.name}_{n:03}" not in stills]
            for index in random.permutation(spare)[:FIT_FRAMES]:
                rows.append((clip.person, _aspect(models, clip.frames[index].picture), state == "closed"))
    return tuple(np.array(column) for column in zip(*rows, strict=True))


def _threshold(aspects: np.ndarray, closed: np.ndarray) -> float:
    """Where the count of mistakes, smoothed, is least."""
    candidates = np.linspace(0.1, 0.4, 301)[:, None]
    margins = np.where(closed, candidates - aspects, aspects - candidates)
    return float(candidates[np.tanh(margins / (2 * SOFTNESS)).sum(1).argmax(), 0])
