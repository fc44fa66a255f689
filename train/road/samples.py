"""One labelled road picture, whichever format it came from."""

from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from edge.capture.still import read_picture

MASK_DRIVABLE, MASK_LINE = 1, 2
LINE_WIDTH_SHARE = 1 / 160


@dataclass(frozen=True)
class RoadSample:
    """What is None was not labelled, and teaches nothing."""

    picture: Path
    ride: str
    boxes_xyxy: np.ndarray | None = None
    label_ids: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    hard_negatives_xyxy: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))
    mask: Path | None = None
    """0 other, 1 drivable, 2 line."""
    lane_lines: list[np.ndarray] | None = None
    drivable_polygons: list[np.ndarray] | None = None
    conditions: frozenset[str] = frozenset()

    @property
    def has_lines(self) -> bool:
        return self.mask is not None or self.lane_lines is not None

    @property
    def has_drivable(self) -> bool:
        return self.mask is not None or self.drivable_polygons is not None

    def read_picture(self) -> np.ndarray:
        return read_picture(self.picture)

    def read_mask(self, size_wh: tuple[int, int]) -> np.ndarray:
        if self.mask is not None:
            return cv2.resize(read_picture(self.mask, cv2.IMREAD_GRAYSCALE), size_wh, interpolation=cv2.INTER_NEAREST)
        mask = np.zeros(size_wh[::-1], np.uint8)
        for polygon in self.drivable_polygons or []:
            cv2.fillPoly(mask, [polygon.round().astype(np.int32)], MASK_DRIVABLE)
        lines = [line.round().astype(np.int32) for line in self.lane_lines or []]
        return cv2.polylines(mask, lines, False, MASK_LINE, max(1, round(size_wh[0] * LINE_WIDTH_SHARE)))
