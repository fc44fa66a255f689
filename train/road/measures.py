"""How boxes, lines and tracks are scored."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.perception.boxes import best_pairs, iou_matrix

MATCH_IOU = 0.5
# Of the picture's height: a car about 60 m away. Smaller boxes count neither way.
MIN_HEIGHT_SHARE = 1 / 30
LINE_TOLERANCE_SHARE = 20 / 1280
LINE_POINTS_SHARE = 0.85


@dataclass(frozen=True)
class BoxMarks:
    """One picture's detections, marked."""

    scores: np.ndarray
    hits: np.ndarray
    wanted: int

    def mistakes(self, min_score: float) -> int:
        sure = self.hits[self.scores >= min_score]
        return int(self.wanted - sure.sum() + (~sure).sum())


def mark_boxes(boxes: np.ndarray, scores: np.ndarray, truth: np.ndarray, picture_height: int) -> BoxMarks:
    least = picture_height * MIN_HEIGHT_SHARE
    counts = truth[:, 3] - truth[:, 1] >= least
    overlaps = iou_matrix(boxes, truth)
    marks = []
    for index in np.argsort(-scores, kind="stable"):
        if overlaps[index].max(initial=0) >= MATCH_IOU:
            match = overlaps[index].argmax()
            overlaps[:, match] = 0
            if counts[match]:
                marks.append((scores[index], True))
        elif boxes[index, 3] - boxes[index, 1] >= least:
            marks.append((scores[index], False))
    marked = np.array(marks, float).reshape(-1, 2)
    return BoxMarks(marked[:, 0], marked[:, 1] > 0, int(counts.sum()))


def average_precision(pictures: Sequence[BoxMarks]) -> float | None:
    wanted = sum(marks.wanted for marks in pictures)
    if not wanted:
        return None
    order = np.argsort(-np.concatenate([marks.scores for marks in pictures]), kind="stable")
    hits = np.concatenate([marks.hits for marks in pictures])[order]
    precision = np.maximum.accumulate((hits.cumsum() / np.arange(1, len(hits) + 1))[::-1])[::-1]
    return float(precision @ hits / wanted)


def ego_pair(lines: Sequence[np.ndarray]) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Of labelled lines, the steepest on the left and on the right."""
    steepest: dict[bool, tuple[float, np.ndarray]] = {}
    for line in (line[line[:, 1].argsort()] for line in lines if len(line) >= 4 and np.ptp(line[:, 1]) > 0):
        near = line[len(line) // 2 :]
        lean = np.polyfit(near[:, 1], near[:, 0], 1)[0]
        if abs(lean) < steepest.get(lean >= 0, (np.inf,))[0]:
            steepest[lean >= 0] = abs(lean), line
    left, right = (steepest[side][1] if side in steepest else None for side in (False, True))
    return left, right


def line_is_right(guess: np.ndarray, truth: np.ndarray, picture_width: int) -> bool:
    """TuSimple's rule on the nearer three quarters. Labels run over the bonnet, so the guess is continued straight."""
    x, y = truth[truth[:, 1] >= np.quantile(truth[:, 1], 0.25)].T
    guess = guess[guess[:, 1].argsort()]
    end = guess[-max(2, len(guess) // 3) :]
    continued = np.polyval(np.polyfit(end[:, 1], end[:, 0], 1), y)
    guessed = np.where(y > guess[-1, 1], continued, np.interp(y, guess[:, 1], guess[:, 0], left=np.inf))
    tolerance = LINE_TOLERANCE_SHARE * picture_width * np.hypot(1, np.polyfit(y, x, 1)[0])
    return bool(np.mean(np.abs(guessed - x) < tolerance) >= LINE_POINTS_SHARE)


class SwitchCounter:
    """Identity switches as CLEAR MOT counts them: a pairing stands for as long as its boxes still overlap."""

    def __init__(self) -> None:
        self.switches = self.matched = self.wanted = 0
        self._track_of: dict[int, int] = {}

    def update(self, true_ids: Sequence[int], truth: np.ndarray, ids: Sequence[int], boxes: np.ndarray) -> None:
        overlaps = iou_matrix(truth, boxes)
        standing = np.array([self._track_of.get(true_id, -1) for true_id in true_ids])[:, None] == np.array(ids)
        pairs = best_pairs((overlaps >= MATCH_IOU) * (overlaps + standing), MATCH_IOU)
        for row, column in pairs:
            self.switches += self._track_of.get(true_ids[row], ids[column]) != ids[column]
            self._track_of[true_ids[row]] = ids[column]
        self.matched, self.wanted = self.matched + len(pairs), self.wanted + len(true_ids)
