"""A road model beside the classical baselines, on one data set."""

import tempfile
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from edge.errors import UserError
from edge.model_store import ModelStore
from edge.model_store.store import load_for_task
from edge.perception.road.perception import CONFIDENT_SCORE, RoadPerception
from edge.results import Lanes, Objects
from edge.review.overlay import draw_overlay
from edge.runtime.models import Models
from train.baselines.lane_finder import camera_from_edges, find_lines
from train.road.datasets import read_dataset
from train.road.evaluation import SCORING_MIN_SCORE, Answer, Marks, Method, figures_by_condition, mark, network_method
from train.road.samples import RoadSample
from train.road.track_evaluation import pipeline_tracks, read_tracks, score_tracks

WORST_CASES = 12
LABEL_COLOUR = (255, 0, 255)


def compare(
    folder: Path,
    split: str,
    model_path: Path | None,
    limit: int | None,
    drivable_truth: Path | None,
    lane_baseline: bool,
    vehicle_crops: Path | None,
    worst_folder: Path,
) -> dict[str, dict[str, dict[str, float]]]:
    """Figures by method, then by condition."""
    store = ModelStore()
    if model_path:
        perception = partial(RoadPerception, load_for_task(model_path, "road"))
    else:
        perception = partial(RoadPerception, store.load("road"), store.detector(), store.tagger())
    if vehicle_crops:
        from train.baselines.hog_detector import HogDetector, train_svm

        svm = train_svm(vehicle_crops)
    if tracks := read_tracks(folder):
        models = replace(Models.load(tracks.config, ["road"]), road=perception())
        figures = {"network": {"all": score_tracks(tracks, pipeline_tracks(tracks, models))}}
        if vehicle_crops:
            found = map(HogDetector(svm, frames=5).detect, (frame.picture for frame in tracks.video))
            figures["HOG and SVM"] = {"all": score_tracks(tracks, found, with_ids=False)}
    else:
        methods = {"network": network_method(perception(min_score=SCORING_MIN_SCORE))}
        if lane_baseline:
            methods["classical lanes"] = lambda picture: Answer(lanes=find_lines(picture, camera_from_edges(picture)))
        if vehicle_crops:
            methods["HOG and SVM"] = lambda picture: Answer(HogDetector(svm).detect(picture))
        samples = read_dataset(folder, split)
        if limit is not None and 0 < limit < len(samples):
            samples = [samples[index * len(samples) // limit] for index in range(limit)]
        with tempfile.TemporaryDirectory() as scratch:
            if drivable_truth:
                samples = _with_true_masks(samples, drivable_truth, Path(scratch))
            marked = {name: [mark(method, sample) for sample in samples] for name, method in methods.items()}
        _save_worst(marked["network"], methods["network"], worst_folder)
        figures = {name: figures_by_condition(marks) for name, marks in marked.items()}
    if vehicle_crops:
        figures["HOG and SVM"]["all"]["crop_accuracy"] = svm.held_out_accuracy
    return figures


def _with_true_masks(samples: Sequence[RoadSample], archive: Path, scratch: Path) -> list[RoadSample]:
    try:
        with zipfile.ZipFile(archive) as masks:
            paths = {Path(name).stem: Path(masks.extract(name, scratch)) for name in masks.namelist()}
    except zipfile.BadZipFile as error:
        raise UserError(f"{archive} is not a zip of masks") from error
    return [replace(sample, mask=paths.get(sample.picture.stem), drivable_polygons=None) for sample in samples]


def _save_worst(marked: Sequence[Marks], method: Method, folder: Path) -> None:
    worst = sorted((marks for marks in marked if marks.mistakes), key=lambda marks: -marks.mistakes)[:WORST_CASES]
    for rank, sample in enumerate((marks.sample for marks in worst), 1):
        picture = sample.read_picture()
        answer = method(picture)
        sure = tuple(thing for thing in (answer.objects or Objects(())).objects if thing.score >= CONFIDENT_SCORE)
        draw_overlay(picture, [Objects(sure), answer.lanes or Lanes()])
        for box in [] if sample.boxes_xyxy is None else sample.boxes_xyxy.round().astype(int).tolist():
            cv2.rectangle(picture, box[:2], box[2:], LABEL_COLOUR)
        cv2.polylines(picture, [line.astype(np.int32) for line in sample.lane_lines or []], False, LABEL_COLOUR)
        folder.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(folder / f"worst-{rank:02}.jpg"), picture)
