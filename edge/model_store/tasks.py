"""What each task needs of a model."""

import math
from collections.abc import Callable, Sequence

from edge.errors import UserError
from edge.labels import GROUPS, OBJECT_LABELS, SCENE_TAGS
from edge.perception import yolo
from edge.perception.manifest import Manifest
from edge.perception.odometry.dense import FLOW_SHAPE
from edge.perception.road.box_coding import STRIDE

ACTIVITIES = tuple(f"c{number}" for number in range(10))
ROAD_MAP_DEPTHS = {
    "scores": len(GROUPS), "classes": len(OBJECT_LABELS), "offsets": 2, "sizes": 2, "lines": 4, "drivable": 4,
}  # fmt: skip


def check_task(manifest: Manifest, task: str) -> None:
    if task not in TASKS:
        raise UserError(f"there is no task {task!r}: choose from {', '.join(TASKS)}")
    if manifest.task not in ("", task):
        raise UserError(f"it was made for the task {manifest.task}")
    if task != "speed" and not manifest.input.is_picture:
        raise UserError("it does not take pictures")
    TASKS[task](manifest)


def _check_road(manifest: Manifest) -> None:
    width, height = manifest.input.size_wh
    needed = {name: (1, height // STRIDE, width // STRIDE, depth) for name, depth in ROAD_MAP_DEPTHS.items()}
    given = {output.name: output.shape for output in manifest.outputs}
    for name, shape in {**needed, "tags": (1, len(SCENE_TAGS))}.items():
        if given.get(name) != shape:
            raise UserError(f"it needs an output {name} of shape {shape}, and has {given}")


def _check_speed(manifest: Manifest) -> None:
    sizes = {output.name: math.prod(output.shape) for output in manifest.outputs}
    if manifest.input.shape[1:] != FLOW_SHAPE or manifest.input.is_picture or sizes != {"speed": 1, "log_std": 1}:
        raise UserError(
            f"it must turn flow {FLOW_SHAPE} into speed and log_std, as those of `dashwatch train speed` do"
        )


def _check_activity(manifest: Manifest) -> None:
    _check_classifier(manifest, ACTIVITIES)
    if missing := [label for label in ACTIVITIES if label not in manifest.labels]:
        raise UserError(f"it has no score for {', '.join(missing)}")


def _check_tags(manifest: Manifest) -> None:
    _check_classifier(manifest, SCENE_TAGS)


def _check_classifier(manifest: Manifest, known: Sequence[str]) -> None:
    count, labels = math.prod(_only_shape(manifest)), manifest.labels
    if len(set(labels)) != count or len(labels) != count:
        raise UserError(f"it gives {count} scores and names {len(set(labels))}: name each, in order, with --labels")
    if unknown := [label for label in labels if label not in known]:
        raise UserError(f"its label {unknown[0]!r} is not one of {', '.join(known)}")


def _check_detector(manifest: Manifest) -> None:
    shape, rows = _only_shape(manifest), yolo.BOX_VALUES + (len(manifest.labels) or yolo.COCO_CLASS_COUNT)
    if len(shape) != 3 or rows not in shape[1:]:
        raise UserError(f"it needs an output (1, {rows}, anchors), a box and a score for each class, not {shape}")
    if not yolo.road_classes(manifest):
        raise UserError(f"none of its labels is one of {', '.join(OBJECT_LABELS)}")
    if manifest.input.resize == "crop":
        raise UserError("a crop would hide the road's sides from it: convert it with --resize letterbox")


def _only_shape(manifest: Manifest) -> tuple[int, ...]:
    if len(manifest.outputs) != 1:
        raise UserError(f"it needs one output, and has {len(manifest.outputs)}")
    return manifest.outputs[0].shape


TASKS: dict[str, Callable[[Manifest], None]] = {
    "road": _check_road,
    "detector": _check_detector,
    "tags": _check_tags,
    "speed": _check_speed,
    "activity": _check_activity,
}
