"""Scores a road model on labelled stills, through the daemon's own decoding."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from edge.labels import OBJECT_LABELS
from edge.perception.camera import Camera
from edge.perception.road.perception import CONFIDENT_SCORE, RoadPerception
from edge.perception.road.scene import RoadScene
from edge.perception.still import understand_still
from edge.results import Lanes, Objects
from train.road.measures import BoxMarks, average_precision, ego_pair, line_is_right, mark_boxes
from train.road.samples import MASK_DRIVABLE, RoadSample

SCORING_MIN_SCORE = 0.02
SCORED_GROUPS = {"vehicle": ("car", "truck", "bus"), "person": ("person", "rider")}
CONDITIONS = ("day", "night", "rain")


@dataclass(frozen=True)
class Answer:
    """What a method makes of one picture. It is not scored on what it leaves None."""

    objects: Objects | None = None
    lanes: Lanes | None = None
    scene: RoadScene | None = None


Method = Callable[[np.ndarray], Answer]


@dataclass
class Marks:
    sample: RoadSample
    milliseconds: float
    boxes: dict[str, BoxMarks] = field(default_factory=dict)
    wrong_tags: int | None = None
    drivable_confusion: np.ndarray | None = None
    lines: tuple[int, int] | None = None
    """Right ones, and guessed and labelled ones together."""

    @property
    def mistakes(self) -> int:
        right, all_lines = self.lines or (0, 0)
        return sum(marks.mistakes(CONFIDENT_SCORE) for marks in self.boxes.values()) + all_lines - 2 * right


def network_method(perception: RoadPerception) -> Method:
    def answer(picture: np.ndarray) -> Answer:
        scene = perception.see(picture)
        return Answer(*understand_still(scene, Camera(scene.size_wh)), scene)

    return answer


def mark(method: Method, sample: RoadSample) -> Marks:
    picture = sample.read_picture()
    height, width = picture.shape[:2]
    started = time.process_time()
    answer = method(picture)
    marks = Marks(sample, 1000 * (time.process_time() - started))
    if sample.boxes_xyxy is not None and answer.objects is not None:
        labels = np.array(OBJECT_LABELS)[sample.label_ids]
        for group, members in SCORED_GROUPS.items():
            rows = np.array([(*o.box, o.score) for o in answer.objects.objects if o.label in members]).reshape(-1, 5)
            marks.boxes[group] = mark_boxes(
                rows[:, :4], rows[:, 4], sample.boxes_xyxy[np.isin(labels, members)], height
            )
        if answer.scene:
            marks.wrong_tags = len(set(labels) ^ (set(answer.scene.tags) & set(OBJECT_LABELS)))
    if sample.has_drivable and answer.scene:
        truth = sample.read_mask((width, height)) == MASK_DRIVABLE
        marks.drivable_confusion = np.bincount((2 * truth + drivable_mask(answer.scene)).ravel(), minlength=4)
    if sample.lane_lines is not None and answer.lanes is not None:
        pairs = list(zip((answer.lanes.left, answer.lanes.right), ego_pair(sample.lane_lines), strict=True))
        right = sum(line_is_right(np.array(guess), true, width) for guess, true in pairs if guess and true is not None)
        marks.lines = right, sum(line is not None for pair in pairs for line in pair)
    return marks


def drivable_mask(scene: RoadScene) -> np.ndarray:
    """At the picture's size. Below the view it goes on as in the last row that was seen."""
    surface = scene.surface
    matrix = np.c_[surface.cell_px * np.eye(2), np.subtract(surface.origin_xy, 0.5)]
    return cv2.warpAffine(surface.drivable, matrix, scene.size_wh, borderMode=cv2.BORDER_REPLICATE) > 127


def figures(marked: Sequence[Marks]) -> dict[str, float]:
    """Only those that the labels allow."""
    found = {}
    for group in SCORED_GROUPS:
        if (precision := average_precision([m.boxes[group] for m in marked if m.boxes])) is not None:
            found[f"{group}_ap50"] = precision
    if wrong := [m.wrong_tags for m in marked if m.wrong_tags is not None]:
        found["tag_hamming_loss"] = float(np.mean(wrong)) / len(OBJECT_LABELS)
    if tables := [m.drivable_confusion for m in marked if m.drivable_confusion is not None]:
        neither, only_guessed, only_true, both = np.sum(tables, 0).tolist()
        differing = only_guessed + only_true
        found["drivable_miou"] = (neither / max(neither + differing, 1) + both / max(both + differing, 1)) / 2
    if lines := [m.lines for m in marked if m.lines and m.lines[1]]:
        found["ego_line_f1"] = 2 * sum(right for right, _ in lines) / sum(count for _, count in lines)
    return found


def figures_by_condition(marked: Sequence[Marks]) -> dict[str, dict[str, float]]:
    parts = {"all": list(marked)} | {name: [m for m in marked if name in m.sample.conditions] for name in CONDITIONS}
    return {
        name: {"pictures": len(part), **figures(part), "cpu_ms": float(np.median([m.milliseconds for m in part]))}
        for name, part in parts.items()
        if part
    }


def score_network(perception: RoadPerception, samples: Iterable[RoadSample]) -> dict[str, float]:
    method = network_method(perception)
    return figures([mark(method, sample) for sample in samples])
