"""A user's own video as training data, labelled by the tracker and the classical lane finder."""

import json
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from edge.capture.frames import PictureSource, Source
from edge.config import Config
from edge.errors import UserError
from edge.labels import OBJECT_LABELS
from edge.model_store import ModelStore
from edge.perception.boxes import iou_matrix
from edge.perception.camera import Camera
from edge.perception.road.perception import CONFIDENT_SCORE, RoadPerception
from edge.perception.road.scene import Detections
from edge.results import Box, Calibration, Objects, RoadObject
from edge.runtime.replay import replay_events
from train.baselines.lane_finder import find_lines
from train.road.formats import HARD_NEGATIVE

CATEGORIES = (*OBJECT_LABELS, HARD_NEGATIVE)
# A track is confirmed a few frames after its first box, so a frame's labels wait for those.
HINDSIGHT_S = 0.4
SAME_OBJECT_IOU = 0.3
FIRST_PICTURE_S = 0.5


@dataclass
class Moment:
    t: float
    tracked: Sequence[RoadObject]
    tracked_later: list[RoadObject] = field(default_factory=list)


def label_video(
    video: Source,
    out: Path,
    config: Config,
    every_s: float,
    undistort: Callable[[np.ndarray], np.ndarray] | None = None,
) -> Counter[str]:
    """Adds the video to the COCO data set in `out` as one ride, and counts what it added."""
    labels_path = out / "labels.json"
    coco = _data_set(labels_path)
    ride = f"{Path(video.info.name).stem}-{zlib.crc32(''.join(video.info.files).encode()):08x}"
    if any(image.get("ride") == ride for image in coco["images"]):
        raise UserError(f"{video.info.name} is already in {labels_path}")

    def straightened() -> Source:
        pictures = (undistort(frame.picture) if undistort else frame.picture for frame in video)
        return PictureSource(video.info.name, pictures, next(iter(video)).size_wh, video.info.fps)

    moments, calibration = _track(straightened(), config, every_s)
    store, counts = ModelStore(), Counter[str]()
    perception = RoadPerception(store.load("road"), store.detector(), min_score=CONFIDENT_SCORE)
    (out / "images").mkdir(parents=True, exist_ok=True)
    for frame in straightened():
        if frame.index not in moments:
            continue
        camera = Camera.calibrated(frame.size_wh, calibration) if calibration else Camera(frame.size_wh)
        scene, lanes = perception.see(frame.picture, camera), find_lines(frame.picture, camera)
        # Only what the network looked at is kept: outside it nothing is labelled.
        left, top, right, bottom = scene.seen_xyxy
        name, image_id = f"{ride}_{frame.index:06}.jpg", len(coco["images"]) + 1
        (out / "images" / name).write_bytes(cv2.imencode(".jpg", frame.picture[top:bottom, left:right])[1].tobytes())
        image = {"id": image_id, "file_name": name, "width": right - left, "height": bottom - top, "ride": ride}
        # With a line missing, the picture would teach that there is none.
        if lanes.left and lanes.right:
            image["lanes"] = np.subtract([lanes.left, lanes.right], (left, top)).round(1).tolist()
        coco["images"].append(image)
        counts.update(["pictures", *["pictures with lanes"] * ("lanes" in image)])
        for label, (x0, y0, x1, y1) in labels_of(scene.detections, moments[frame.index]):
            box = [round(value, 1) for value in (x0 - left, y0 - top, x1 - x0, y1 - y0)]
            ids = {"id": len(coco["annotations"]) + 1, "image_id": image_id, "category_id": CATEGORIES.index(label) + 1}
            coco["annotations"].append({**ids, "bbox": box, "area": round(box[2] * box[3], 1), "iscrowd": 0})
            counts["hard negatives" if label == HARD_NEGATIVE else "boxes"] += 1
    if not counts:
        raise UserError(f"{video.info.name} is too short to label")
    labels_path.with_suffix(".part").write_text(json.dumps(coco))
    labels_path.with_suffix(".part").replace(labels_path)
    return counts


def labels_of(detections: Detections, moment: Moment) -> list[tuple[str, Box]]:
    def overlaps(things: Sequence[RoadObject]) -> np.ndarray:
        return iou_matrix(detections.boxes_xyxy, np.array([thing.box for thing in things]).reshape(-1, 4))

    labels = [(thing.label, thing.box) for thing in moment.tracked]
    now, later = (overlaps(things).max(1, initial=0) for things in (moment.tracked, moment.tracked_later))
    for index in np.flatnonzero(now < SAME_OBJECT_IOU):
        label = OBJECT_LABELS[detections.label_ids[index]] if later[index] >= SAME_OBJECT_IOU else HARD_NEGATIVE
        labels.append((label, tuple(detections.boxes_xyxy[index].tolist())))
    return labels


def _track(source: Source, config: Config, every_s: float) -> tuple[dict[int, Moment], Calibration | None]:
    """The chosen frames' tracks by frame index, and the calibration that the whole video gave."""
    moments: dict[int, Moment] = {}
    waiting: dict[int, Moment] = {}
    calibration, next_t = None, FIRST_PICTURE_S
    for event in (event for events in replay_events(config, source) for event in events):
        if isinstance(event.result, Calibration):
            calibration = event.result
        elif isinstance(event.result, Objects):
            for index, moment in list(waiting.items()):
                moment.tracked_later += event.result.objects
                if event.t >= moment.t + HINDSIGHT_S:
                    moments[index] = waiting.pop(index)
            if event.t >= next_t:
                waiting[event.frame], next_t = Moment(event.t, event.result.objects), event.t + every_s
    return moments, calibration


def _data_set(path: Path) -> dict[str, Any]:
    categories = [{"id": number, "name": name} for number, name in enumerate(CATEGORIES, 1)]
    if not path.exists():
        info = {"description": "Model-labelled by dashwatch"}
        return {"info": info, "images": [], "annotations": [], "categories": categories}
    try:
        coco = json.loads(path.read_bytes())
        if coco["categories"] == categories and [i["id"] for i in coco["images"]] == [
            *range(1, len(coco["images"]) + 1)
        ]:
            return coco
    except (ValueError, KeyError, TypeError):
        pass
    raise UserError(f"{path} is another data set, which would be damaged: choose another --out")
