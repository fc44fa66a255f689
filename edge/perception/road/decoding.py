"""From the road network's outputs to boxes, surface maps and tags."""

import math
from functools import cache
from typing import Protocol

import cv2
import numpy as np

from edge.labels import GROUP_OF_LABEL, GROUPS, SCENE_TAGS
from edge.perception.boxes import iou_matrix
from edge.perception.road.box_coding import STRIDE, centres_and_sizes
from edge.perception.road.scene import Detections, SurfaceMaps
from edge.perception.road.view import View

SUPPRESSION_IOU = 0.5
VOTING_IOU = 0.6
MAX_CANDIDATES = 800
# Added to a cell's class logits, it leaves only the labels of one group in the running.
_OUTSIDE_GROUP = np.where(np.arange(len(GROUPS))[:, None] == GROUP_OF_LABEL, 0, -1e4)


class Outputs(Protocol):
    """A model that has just run. Training scores its float network through this too."""

    def raw(self, name: str) -> np.ndarray: ...

    def quantization(self, name: str) -> tuple[float, int]: ...


def decode_objects(outputs: Outputs, view: View, seen_xyxy: tuple[int, ...], min_score: float) -> Detections:
    raw = outputs.raw("scores")
    step, zero = outputs.quantization("scores")
    flat = raw.ravel()
    least = math.log(min_score / (1 - min_score)) / step + zero
    found = np.flatnonzero(flat > (least if flat.dtype.kind == "f" else min(max(math.floor(least), -128), 127)))
    if len(found) > MAX_CANDIDATES:
        found = found[np.argpartition(flat[found], -MAX_CANDIDATES)[-MAX_CANDIDATES:]]
    if not len(found):
        return Detections(np.zeros((0, 4)), np.zeros(0), np.zeros(0, int))
    scores = 1 / (1 + np.exp((zero - flat[found].astype(float)) * step))
    rows, columns, groups = np.unravel_index(found, raw.shape)

    def at_cells(name: str) -> np.ndarray:
        step, zero = outputs.quantization(name)
        return (outputs.raw(name)[rows, columns].astype(float) - zero) * step

    centres, sizes = centres_and_sizes(np.array((columns, rows)).T, at_cells("offsets"), at_cells("sizes"))
    corners = centres - sizes / 2
    xywh = np.concatenate((corners, sizes), axis=1)
    kept = np.asarray(cv2.dnn.NMSBoxesBatched(xywh, scores, groups.astype(np.int32), 0.0, SUPPRESSION_IOU))
    boxes = np.concatenate((corners, corners + sizes), axis=1)
    # Averaging the cells that agree undoes int8's steps, which would otherwise read as closing speed.
    votes = ((iou_matrix(boxes[kept], boxes) > VOTING_IOU) & (groups[kept, None] == groups)) * scores**2
    boxes = votes @ boxes / (votes.sum(1, keepdims=True) * view.scale) + view.corner_xy * 2
    boxes = np.minimum(np.maximum(boxes, seen_xyxy[:2] * 2), seen_xyxy[2:] * 2)
    labels = (outputs.raw("classes")[rows[kept], columns[kept]] + _OUTSIDE_GROUP[groups[kept]]).argmax(1)
    return Detections(boxes, scores[kept], labels)[(boxes[:, 2:] - boxes[:, :2]).min(1) >= 1]


def decode_surface(outputs: Outputs, view: View, shown: np.ndarray) -> SurfaceMaps:
    cell_px = STRIDE / 2 / view.scale
    origin_xy = view.corner_xy[0] + cell_px / 2, view.corner_xy[1] + cell_px / 2
    return SurfaceMaps(_probabilities(outputs, "lines"), _probabilities(outputs, "drivable"), origin_xy, cell_px, shown)


def decode_tags(outputs: Outputs) -> tuple[str, ...]:
    _, zero = outputs.quantization("tags")
    return tuple(tag for tag, logit in zip(SCENE_TAGS, outputs.raw("tags").tolist(), strict=True) if logit > zero)


def _probabilities(outputs: Outputs, name: str) -> np.ndarray:
    raw = outputs.raw(name)
    if raw.dtype == np.int8:
        quarters = cv2.LUT(raw.view(np.uint8), _sigmoid_table(*outputs.quantization(name)))
    else:
        step, zero = outputs.quantization(name)
        quarters = _sigmoid_bytes((raw.astype(float) - zero) * step)
    # As 16-bit words, a cell's two upper and two lower quarters each move in one piece.
    return np.ascontiguousarray(quarters.view(np.uint16).transpose(0, 2, 1)).view(np.uint8).reshape(2 * len(raw), -1)


@cache
def _sigmoid_table(step: float, zero: int) -> np.ndarray:
    return _sigmoid_bytes((np.arange(256, dtype=np.uint8).view(np.int8).astype(float) - zero) * step)


def _sigmoid_bytes(logits: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray((127.5 + 127.5 * np.tanh(logits / 2)).round(), np.uint8)
