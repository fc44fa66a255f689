"""One thing on the road, followed over time."""

import math

import numpy as np

from edge.labels import GROUP_OF_LABEL, OBJECT_LABELS
from edge.perception.tracking.filters import BoxFilter, RangeFilter
from edge.perception.tracking.growth import GrowthMeter
from edge.perception.tracking.path import Path
from edge.perception.tracking.ranging import SIZES, Viewpoint, distance_of
from edge.results import Box, RoadObject

PIXEL_GROWTH_STD = 0.006
BOX_GROWTH_STD = 0.06
MIN_CLOSING_MPS = 0.3
MAX_CLOSING_STD_MPS = 4.0
LATERAL_S, LATERAL_SPEED_S = 0.12, 0.5
# Once in our path, an object has to clear it by this much to leave.
PATH_HYSTERESIS_M = 0.2
LABEL_MEMORY = 0.95


class Track:
    def __init__(
        self, t: float, box: Box, score: float, label_id: int, viewpoint: Viewpoint, sideways_px_s: float
    ) -> None:
        self.id: int | None = None
        """Given when it is confirmed."""
        self.group = GROUP_OF_LABEL[label_id]
        self.label, self.score = OBJECT_LABELS[label_id], score
        self.hits, self.misses, self.seen_t = 1, 0, t
        self.filter = BoxFilter(box, sideways_px_s)
        self.range = RangeFilter(distance_of(self.label, box, viewpoint)) if self.label in SIZES else None
        self.gap_m = math.inf
        """Between its side and our path's."""
        self.in_path = False
        self._label_votes = {label_id: score}
        self._seen_box = box
        self._growth: GrowthMeter | None = None
        self._lateral_m: float | None = None
        self._lateral_mps = 0.0

    def predict(self, elapsed: float) -> None:
        self.filter.predict(elapsed)
        if self.range:
            self.range.predict(elapsed)
        if self._lateral_m is not None:
            self._lateral_m += self._lateral_mps * elapsed

    def correct(
        self,
        t: float,
        box: Box,
        score: float,
        label_id: int,
        viewpoint: Viewpoint,
        path: Path,
        picture: np.ndarray | None,
    ) -> None:
        """With `picture`, growth is measured on its pixels, which is precise but too dear for every track."""
        elapsed = max(t - self.seen_t, 1e-3)
        self.hits, self.misses, self.seen_t = self.hits + 1, 0, t
        self.score += 0.3 * (score - self.score)
        self.filter.correct(box)
        self._vote(label_id, score)
        if self.range:
            growth, std = self._pixel_growth(t, box, picture) or _box_growth(self._seen_box, box, viewpoint)
            self.range.correct(growth, std, distance_of(self.label, box, viewpoint), elapsed)
            self._place(*path.place(self.label, box, self.range.distance_m, viewpoint), elapsed)
        self._seen_box = box

    def result(self, lead: bool) -> RoadObject:
        assert self.id is not None
        motion = self.range
        if motion is None:
            return RoadObject(self.id, self.label, self.score, self.filter.box)
        closing, std = motion.closing_mps, motion.closing_std_mps
        known = std < MAX_CLOSING_STD_MPS
        return RoadObject(
            self.id,
            self.label,
            self.score,
            self.filter.box,
            distance_m=motion.distance_m,
            lateral_m=self._lateral_m,
            lateral_mps=self._lateral_mps,
            closing_mps=closing if known else None,
            closing_mps2=motion.closing_mps2 if known and self._growth else None,
            ttc_s=motion.distance_m / closing if known and closing > max(MIN_CLOSING_MPS, 2.5 * std) else None,
            in_path=self.in_path,
            lead=lead,
        )

    def _vote(self, label_id: int, score: float) -> None:
        votes = self._label_votes
        if len(votes) > 1:
            votes = self._label_votes = {label: weight * LABEL_MEMORY for label, weight in votes.items()}
        votes[label_id] = min(votes.get(label_id, 0.0) + score, 1 / (1 - LABEL_MEMORY))
        self.label = OBJECT_LABELS[max(votes, key=votes.__getitem__)]

    def _pixel_growth(self, t: float, box: Box, picture: np.ndarray | None) -> tuple[float, float] | None:
        if picture is None or self.range is None:
            self._growth = None
        elif self._growth is None:
            self._growth = GrowthMeter(t, picture, box)
        elif (growth := self._growth.update(t, picture, box, self.range.expected_growth)) is not None:
            return growth, PIXEL_GROWTH_STD + 0.06 / (box[2] - box[0])
        return None

    def _place(self, lateral_m: float, gap_m: float, elapsed: float) -> None:
        if self._lateral_m is None:
            self._lateral_m = lateral_m
        surprise, gain = lateral_m - self._lateral_m, 1 - math.exp(-elapsed / LATERAL_S)
        self._lateral_m += gain * surprise
        self._lateral_mps += gain * surprise * (1 - math.exp(-elapsed / LATERAL_SPEED_S)) / elapsed
        self.gap_m = gap_m + abs(self._lateral_m) - abs(lateral_m)
        self.in_path = self.gap_m < (PATH_HYSTERESIS_M if self.in_path else 0.0)


def _box_growth(old: Box, box: Box, viewpoint: Viewpoint) -> tuple[float, float]:
    """Its logarithm and standard deviation. Width also changes as a thing turns, strides or comes out of hiding."""
    wide, top, bottom = viewpoint.whole_sides(box)
    std = BOX_GROWTH_STD + 0.7 / (box[3] - box[1])
    if top and bottom:
        return math.log((box[3] - box[1]) / (old[3] - old[1])), std
    return math.log((box[2] - box[0]) / (old[2] - old[0])) * wide, std if wide else 5 * std
