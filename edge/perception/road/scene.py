"""What the road network sees in one picture."""

from dataclasses import dataclass

import numpy as np

from edge.results import Point


@dataclass(frozen=True)
class Detections:
    """Parallel arrays, best score first. `label_ids` index `edge.labels.OBJECT_LABELS`."""

    boxes_xyxy: np.ndarray
    scores: np.ndarray
    label_ids: np.ndarray

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, chosen: np.ndarray) -> "Detections":
        return Detections(self.boxes_xyxy[chosen], self.scores[chosen], self.label_ids[chosen])


@dataclass(frozen=True)
class SurfaceMaps:
    """Probabilities as 0..255. The middle of cell (row, column) is at origin_xy + (column, row) * cell_px."""

    lines: np.ndarray
    drivable: np.ndarray
    origin_xy: Point
    cell_px: float
    picture: np.ndarray | None = None
    """What the network was shown, which covers the same area as the maps."""


@dataclass(frozen=True)
class RoadScene:
    """In the pixels of the picture that was given."""

    size_wh: tuple[int, int]
    detections: Detections
    surface: SurfaceMaps
    tags: tuple[str, ...]
    seen_xyxy: tuple[int, int, int, int] = (0, 0, 1 << 30, 1 << 30)
    """The part that was searched. A box that touches its edge may be cut off."""


@dataclass(frozen=True)
class LaneSighting:
    """The ego lane in one picture, needing no calibration.

    With `drop` = y - vanishing y, a line runs along x = vanishing x + lean * drop + bend / drop.
    A lean is the line's distance to the right of the camera, in camera heights.
    """

    vanishing_xy: Point
    bend: float
    left_lean: float | None
    right_lean: float | None
    left_confidence: float
    right_confidence: float
    top_row: float
    bottom_row: float
    vanishing_measured: bool
    """False when too few lines were seen to fix the vanishing point, so that it is only the one expected."""
