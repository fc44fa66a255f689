"""Fits the road's lines as one family: on a flat road, parallel curves share a vanishing point and a bend.

Crosswalks, arrows and stray kerbs do not point at the vanishing point, so they drop out. All in cells of the map.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from edge.perception.lanes.points import LinePoints

MIN_DROP = 2.0
MAX_LEAN = 7.0
LEAN_BIN = 0.1
MIN_LEAN_GAP = 0.45
MIN_SUPPORT = 1.5
POINT_STD = 0.5
# Most roads are nearly straight and a few bend hard, so the prior widens with the bend that is found.
BEND_STD, SEARCHING_BEND_STD = 2.0, 25.0
SETTLING_ROUNDS = 3
SEED_POINTS = 36
RIVAL_SHARE = 0.7
DIRECTION_TOLERANCE_RAD = 0.07
_LEAN_BINS = round(2 * MAX_LEAN / LEAN_BIN)
_SMOOTHING = np.array([0.4, 0.8, 1.0, 0.8, 0.4])


@dataclass(frozen=True)
class Expectation:
    """Where the vanishing point should be, with standard deviations."""

    x: float
    y: float
    std_x: float
    std_y: float


@dataclass(frozen=True)
class Shape:
    """A line runs along x + lean * drop + bend / drop, at `drop` rows below y."""

    x: float
    y: float
    bend: float = 0.0


@dataclass(frozen=True)
class Line:
    lean: float
    support: float
    """The summed weight of its points, one a row."""
    top: float
    bottom: float


@dataclass(frozen=True)
class Family:
    shape: Shape
    lines: list[Line]
    vanishing_std: float

    @property
    def support(self) -> float:
        return sum(line.support for line in self.lines)


def seed_shapes(points: LinePoints, angles: np.ndarray, expected: Expectation) -> list[Shape]:
    """Straight roads worth trying: the crossings of two lines' tangents at which most other points aim."""
    chosen = np.linspace(0, len(points) - 1, min(SEED_POINTS, len(points))).astype(int)
    slopes = np.tan(angles[chosen])
    at_top = points.x[chosen] - slopes * points.y[chosen]
    first, second = np.nonzero(slopes[:, None] - slopes > 0.5)
    # A lone line crosses nothing, so each is also followed up to the expected horizon.
    y = np.r_[(at_top[second] - at_top[first]) / (slopes[first] - slopes[second]), np.full(len(chosen), expected.y)]
    along = np.r_[first, np.arange(len(chosen))]
    x, y = (at_top[along] + slopes[along] * y).astype(np.float32), y.astype(np.float32)
    drop = points.y.astype(np.float32) - y[:, None]
    misses = (np.arctan2(points.x.astype(np.float32) - x[:, None], drop) - angles) / DIRECTION_TOLERANCE_RAD
    votes = np.where(drop > MIN_DROP, 1 / (1 + misses * misses), -1.0 * (drop < -MIN_DROP)) @ points.weight
    votes -= ((x - expected.x) / expected.std_x) ** 2 + ((y - expected.y) / expected.std_y) ** 2
    best = votes.argmax()
    rival = np.where(np.hypot(x - x[best], y - y[best]) < 5, -np.inf, votes).argmax()
    seeds = (best, rival) if votes[rival] > RIVAL_SHARE * votes[best] else (best,)
    return [Shape(float(x[seed]), float(y[seed])) for seed in seeds]


def fit_family(points: LinePoints, shape: Shape, expected: Expectation, rounds: int) -> Family | None:
    """Gauss-Newton from `shape`. Each round sorts the points into lines anew, so a fit can creep round a bend."""
    for rounds_left in reversed(range(rounds)):
        bend_std = BEND_STD + abs(shape.bend) if rounds_left < SETTLING_ROUNDS else SEARCHING_BEND_STD
        prior_weights = (POINT_STD / np.array([expected.std_x, expected.std_y, bend_std])) ** 2
        drop = np.maximum(points.y - shape.y, 0.5)
        sideways = points.x - shape.x - shape.bend / drop
        weight = points.weight * (drop > MIN_DROP)
        leans = _peak_leans(sideways / drop, weight * np.minimum(drop / 8, 1))
        if not len(leans):
            return None
        owner = np.abs((sideways / drop)[:, None] - leans).argmin(1)
        lean = leans[owner]
        residual = sideways - lean * drop
        # Measured square to the line, a flat line's points are no worse than a steep one's.
        slant = 1 + lean * lean
        support = weight * np.maximum(1 - residual * residual / (slant * (1.3 + 0.02 * drop) ** 2), 0) ** 2
        jacobian = np.zeros((len(drop), 3 + len(leans)))
        jacobian[:, 0], jacobian[:, 1], jacobian[:, 2] = 1, shape.bend / (drop * drop) - lean, 1 / drop
        jacobian[np.arange(len(drop)), 3 + owner] = drop
        weighted = jacobian.T * (support / slant)
        normal = weighted @ jacobian
        normal.flat[:: len(normal) + 1] += (*prior_weights.tolist(), *[1e-3] * len(leans))
        _, covariance = cv2.invert(normal, flags=cv2.DECOMP_CHOLESKY)
        pull = weighted @ residual
        pull[:3] += prior_weights * (expected.x - shape.x, expected.y - shape.y, -shape.bend)
        step = covariance @ pull
        shape = Shape(shape.x + float(step[0]), shape.y + float(step[1]), shape.bend + float(step[2]))
    lines = []
    totals = np.bincount(owner, np.minimum(2 * support, weight), len(leans)).tolist()
    owner[support < 0.1] = -1
    for index, (line_lean, total) in enumerate(zip((leans + step[3:]).tolist(), totals, strict=True)):
        rows = points.y[owner == index]
        if total >= MIN_SUPPORT and len(rows):
            lines.append(Line(line_lean, total, float(rows[0]), float(rows[-1])))
    return Family(shape, lines, POINT_STD * float(covariance[1, 1]) ** 0.5) if lines else None


def _peak_leans(leans: np.ndarray, weight: np.ndarray) -> np.ndarray:
    bins = np.minimum(np.maximum((leans + MAX_LEAN) / LEAN_BIN, 0), _LEAN_BINS - 1).astype(int)
    mass = np.correlate(np.bincount(bins, weight, _LEAN_BINS), _SMOOTHING, "same")
    moment = np.correlate(np.bincount(bins, weight * leans, _LEAN_BINS), _SMOOTHING, "same")
    inner = mass[3:-3]
    peaks = np.flatnonzero((inner > 0.6 * MIN_SUPPORT) & (inner >= mass[2:-4]) & (inner > mass[4:-2])) + 3
    found: list[float] = []
    for _, lean in sorted(zip(mass[peaks].tolist(), (moment[peaks] / mass[peaks]).tolist(), strict=True), reverse=True):
        if all(abs(lean - other) > MIN_LEAN_GAP for other in found):
            found.append(lean)
    return np.array(found)
