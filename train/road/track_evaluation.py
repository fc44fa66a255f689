"""Scores the tracker on a video whose COCO labels carry track ids."""

import json
import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from edge.capture.video import VideoSource
from edge.config import Config, overridden
from edge.labels import ROAD_USERS
from edge.results import Objects
from edge.runtime.models import Models
from edge.runtime.replay import replay_events
from train.road.evaluation import SCORED_GROUPS
from train.road.formats import our_label
from train.road.measures import SwitchCounter, average_precision, mark_boxes


@dataclass(frozen=True)
class LabelledVideo:
    video: VideoSource
    config: Config
    by_frame: dict[int, list[dict[str, Any]]]
    """Each with its `label`, xyxy `box` and `track_id`."""


def read_tracks(folder: Path) -> LabelledVideo | None:
    """Each image names the video and a `frame_index`, and may give `calibration.fx` and `camera_height_m`."""
    path = folder / "labels.json"
    if not path.is_file() or b'"frame_index"' not in (text := path.read_bytes()) or b'"track_id"' not in text:
        return None
    coco = json.loads(text)
    first = coco["images"][0]
    if any(image["file_name"] != first["file_name"] for image in coco["images"]):
        return None
    names = {category["id"]: our_label(category["name"]) for category in coco["categories"]}
    frame_of = {image["id"]: image["frame_index"] for image in coco["images"]}
    by_frame = defaultdict(list)
    for mark in coco["annotations"]:
        x, y, width, height = mark["bbox"]
        if names[mark["category_id"]] in ROAD_USERS:
            extra = {"label": names[mark["category_id"]], "box": (x, y, x + width, y + height)}
            by_frame[frame_of[mark["image_id"]]].append(mark | extra)
    camera = first.get("calibration", {})
    fov_deg = math.degrees(2 * math.atan(first["width"] / 2 / camera["fx"])) if "fx" in camera else None
    config = overridden(Config(), "road", fov_deg=fov_deg, height_m=camera.get("camera_height_m"))
    return LabelledVideo(VideoSource(folder / first["file_name"], max_width=None), config, by_frame)


def pipeline_tracks(labelled: LabelledVideo, models: Models) -> Iterator[Objects]:
    for events in replay_events(labelled.config, labelled.video, models=models):
        yield next((event.result for event in events if isinstance(event.result, Objects)), Objects(()))


def score_tracks(labelled: LabelledVideo, frames: Iterable[Objects], with_ids: bool = True) -> dict[str, float]:
    """Every labelled vehicle and person counts, however little of it can be seen."""
    counters, marks = {group: SwitchCounter() for group in SCORED_GROUPS}, []
    started = time.process_time()
    for index, found in enumerate(frames):
        for group, labels in SCORED_GROUPS.items():
            truth = [true for true in labelled.by_frame.get(index, []) if true["label"] in labels]
            things = [thing for thing in found.objects if thing.label in labels]
            boxes = np.reshape([thing.box for thing in things], (-1, 4))
            true_boxes = np.reshape([true["box"] for true in truth], (-1, 4))
            counters[group].update(
                [true["track_id"] for true in truth], true_boxes, [thing.id for thing in things], boxes
            )
            if group == "vehicle":
                scores = np.array([thing.score for thing in things])
                marks.append(mark_boxes(boxes, scores, true_boxes, labelled.video.info.size_wh[1]))
    figures = {"pictures": len(marks), "vehicle_ap50": average_precision(marks) or 0.0}
    if with_ids:
        switches, matched, wanted = np.sum([(c.switches, c.matched, c.wanted) for c in counters.values()], 0).tolist()
        figures |= {"identity_switches": switches, "tracked_share": matched / max(wanted, 1)}
    return figures | {"cpu_ms": 1000 * (time.process_time() - started) / len(marks)}
