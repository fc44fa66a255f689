"""A YOLOv8- or YOLO11-style detector in place of the road network's own boxes."""

import cv2
import numpy as np

from edge.errors import UserError
from edge.labels import GROUP_OF_LABEL, OBJECT_LABELS
from edge.perception.manifest import Manifest
from edge.perception.model import Model
from edge.perception.model_input import fit_picture, letterbox_placement
from edge.perception.road.scene import Detections

COCO_CLASS_COUNT = 80
# COCO's classes begin with those of the street.
COCO_STREET_CLASSES = (
    "person", "bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck", "boat", "traffic light",
    "fire hydrant", "stop sign",
)  # fmt: skip
LABEL_OF_COCO_NAME = {"bicycle": "bike", "motorcycle": "motor", "stop sign": "traffic sign"}
BOX_VALUES = 4
MIN_SCORE = 0.05
MAX_OVERLAP = 0.6
MAX_DETECTIONS = 100


def road_classes(manifest: Manifest) -> dict[int, int]:
    """From the model's class to its place in OBJECT_LABELS. Without labels in the manifest, the classes are COCO's."""
    names = [LABEL_OF_COCO_NAME.get(name, name) for name in manifest.labels or COCO_STREET_CLASSES]
    return {index: OBJECT_LABELS.index(name) for index, name in enumerate(names) if name in OBJECT_LABELS}


class YoloDetector:
    """The model has one output: for each anchor, a box's middle and size, then a probability for each class."""

    def __init__(self, model: Model, min_score: float = MIN_SCORE) -> None:
        self.model = model
        self._min_score = min_score
        (output,) = model.manifest.outputs
        self._name = output.name
        self._anchors_first = output.shape[1] != BOX_VALUES + (len(model.manifest.labels) or COCO_CLASS_COUNT)
        classes = road_classes(model.manifest)
        self._score_rows = BOX_VALUES + np.array(list(classes))
        self._label_ids = np.array(list(classes.values()))
        self._step, self._zero = model.quantization(self._name)

    def __call__(self, picture_bgr: np.ndarray) -> Detections:
        rows = self._rows(picture_bgr)
        class_scores = rows[self._score_rows]
        best = class_scores.max(axis=0)
        (anchors,) = np.nonzero(best >= self._min_score / self._step + self._zero)
        scores, label_ids = self._values(best[anchors]), self._label_ids[class_scores[:, anchors].argmax(axis=0)]
        middles, sizes = np.split(self._values(rows[:BOX_VALUES, anchors].T), 2, axis=1)
        corners = np.stack([middles - sizes / 2, middles + sizes / 2], axis=1)
        # Ultralytics' TFLite export gives shares of the input; its other exports give pixels.
        if self._values(rows[0].max()) < 2:
            corners *= self.model.size_wh
        boxes = self._in_picture(corners, (picture_bgr.shape[1], picture_bgr.shape[0])).reshape(-1, 4)
        found = Detections(boxes, scores, label_ids)
        return _suppressed(found[(boxes[:, 2] > boxes[:, 0]) & (boxes[:, 3] > boxes[:, 1])])

    def check_scores(self) -> None:
        """Refuse a model that would load and then find nothing, or everything."""
        if self.model.raw(self._name).dtype.kind != "f" and self._step > MIN_SCORE:
            raise UserError(f"its scores move in steps of {self._step:.2g}, as they share a scale with its boxes")
        scores = self._values(self._rows(np.full((64, 64, 3), 128, np.uint8))[BOX_VALUES:])
        if scores.min() < -MIN_SCORE or scores.max() > 1 + MIN_SCORE:
            raise UserError("its class scores are not probabilities")

    def _rows(self, picture_bgr: np.ndarray) -> np.ndarray:
        self.model.run(fit_picture(picture_bgr, self.model.manifest.input))
        raw = self.model.raw(self._name)
        return raw.T if self._anchors_first else raw

    def _values(self, raw: np.ndarray) -> np.ndarray:
        return (raw.astype(np.float32) - self._zero) * self._step

    def _in_picture(self, corners: np.ndarray, picture_wh: tuple[int, int]) -> np.ndarray:
        left, top, width, height = 0, 0, *self.model.size_wh
        if self.model.manifest.input.resize == "letterbox":
            left, top, width, height = letterbox_placement(picture_wh, self.model.size_wh)
        return (((corners - (left, top)) / (width, height)).clip(0, 1) * picture_wh).astype(np.float32)


def _suppressed(found: Detections) -> Detections:
    boxes_xywh = np.hstack([found.boxes_xyxy[:, :2], found.boxes_xyxy[:, 2:] - found.boxes_xyxy[:, :2]])
    groups = np.take(GROUP_OF_LABEL, found.label_ids)
    kept = cv2.dnn.NMSBoxesBatched(boxes_xywh.tolist(), found.scores.tolist(), groups.tolist(), 0.0, MAX_OVERLAP)
    return found[np.array(kept, int).ravel()[:MAX_DETECTIONS]]
