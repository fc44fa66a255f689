"""Points along the middle of every line in the network's line map."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge.perception.road.scene import SurfaceMaps

MIN_PROBABILITY = 45
# A longer run in one row lies across the road: a crosswalk or a stop line.
MAX_RUN_CELLS = 16


@dataclass(frozen=True)
class LinePoints:
    """Parallel arrays, in cells of the map."""

    x: np.ndarray
    y: np.ndarray
    weight: np.ndarray

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, chosen: np.ndarray) -> "LinePoints":
        return LinePoints(self.x[chosen], self.y[chosen], self.weight[chosen])


def find_line_points(surface: SurfaceMaps) -> LinePoints:
    """The centre of mass of each row's runs. Runs that touch the map's side have lost theirs."""
    width = surface.lines.shape[1]
    flat = surface.lines.ravel()
    cells = np.flatnonzero(flat > MIN_PROBABILITY)
    if not len(cells):
        return LinePoints(np.zeros(0), np.zeros(0), np.zeros(0))
    mass = flat[cells] - (MIN_PROBABILITY - 1.0)
    breaks = np.flatnonzero(cells[1:] - cells[:-1] > 1) + 1
    starts = np.concatenate(((0,), breaks))
    lengths = np.concatenate((breaks, (len(cells),))) - starts
    rows, first_columns = np.divmod(cells[starts], width)
    x = np.add.reduceat(mass * cells, starts) / np.add.reduceat(mass, starts) - rows * width
    weight = np.minimum((np.maximum.reduceat(mass, starts) + MIN_PROBABILITY) / 160, 1)
    whole = (lengths <= MAX_RUN_CELLS) & (first_columns > 0) & (first_columns + lengths < width)
    return LinePoints(x[whole], rows[whole].astype(float), weight[whole])


def line_directions(surface: SurfaceMaps, points: LinePoints) -> np.ndarray:
    """The angle of the line through each point from straight down, positive towards the right."""
    smooth = cv2.GaussianBlur(surface.lines.astype(np.float32), (5, 5), 1.0)
    across, down = cv2.Scharr(smooth, -1, 1, 0), cv2.Scharr(smooth, -1, 0, 1)
    tensor = cv2.blur(cv2.merge([-2 * across * down, across * across - down * down]), (7, 5))
    sine, cosine = tensor[points.y.astype(int), points.x.round().astype(int)].T
    return np.arctan2(sine, cosine) / 2
