"""The ego lane in one picture."""

import math

from edge.perception.lanes.fitting import MIN_DROP, Expectation, Family, Line, Shape, fit_family, seed_shapes
from edge.perception.lanes.paint import on_paint
from edge.perception.lanes.points import find_line_points, line_directions
from edge.perception.road.scene import LaneSighting, RoadScene
from edge.results import Point

MIN_POINTS = 5
# In camera heights: a truck's camera sees a narrow lane 1.2 wide, a low car's a wide one 4.2.
MIN_LANE_WIDTH, MAX_LANE_WIDTH = 1.1, 4.4
MAX_EGO_LEAN = 3.3
# This many rows of line make one certain.
FULL_SUPPORT = 12.0
# One far dash makes a line only in a picture that plainly has another.
MIN_CONFIDENCE, MIN_CONFIDENCE_ALONE = 0.15, 0.5
MEASURED_STD_CELLS = 0.8
POINTS_A_LINE = 10


def find_lane(
    scene: RoadScene, expected_xy: Point, horizon_std_px: float, previous: LaneSighting | None = None
) -> LaneSighting | None:
    """Follows on from `previous`, which is quick, or without it searches the whole picture."""
    surface = scene.surface
    points = find_line_points(surface)
    if len(points) < MIN_POINTS:
        return None
    cell, (left_px, top_px) = surface.cell_px, surface.origin_xy

    def in_cells(xy: Point) -> Point:
        return (xy[0] - left_px) / cell, (xy[1] - top_px) / cell

    expected = Expectation(*in_cells(expected_xy), surface.lines.shape[1] / 10, horizon_std_px / cell)
    if previous is None:
        shapes, rounds = seed_shapes(points, line_directions(surface, points), expected), 7
    else:
        shapes, rounds = [Shape(*in_cells(previous.vanishing_xy), previous.bend / cell**2)], 1
    families = [family for shape in shapes if (family := fit_family(points, shape, expected, rounds))]
    if not families:
        return None
    family = max(families, key=lambda family: _merit(family, expected))
    left, right = _ego_lines(family.lines)
    shape = family.shape
    if (shown := surface.picture) is not None:
        shape, left, right = on_paint(shape, left, right, shown, len(shown) / len(surface.lines))
    ego = [line for line in (left, right) if line]
    if not ego:
        return None
    return LaneSighting(
        vanishing_xy=(left_px + shape.x * cell, top_px + shape.y * cell),
        bend=shape.bend * cell**2,
        left_lean=left.lean if left else None,
        right_lean=right.lean if right else None,
        left_confidence=_confidence(left) if left else 0.0,
        right_confidence=_confidence(right) if right else 0.0,
        top_row=top_px + max(min(line.top for line in family.lines), shape.y + MIN_DROP) * cell,
        bottom_row=top_px + max(line.bottom for line in ego) * cell,
        vanishing_measured=family.vanishing_std < MEASURED_STD_CELLS and len(family.lines) > 1,
    )


def line_pixels(sighting: LaneSighting, lean: float, size_wh: tuple[int, int]) -> tuple[Point, ...] | None:
    """A line's points from far to near, closer together where it bends, until it leaves the picture."""
    (x, y), bend = sighting.vanishing_xy, sighting.bend
    first, last = sighting.top_row - y, sighting.bottom_row - y
    if lean:
        last = min(last, ((size_wh[0] if lean > 0 else 0) - x) / lean)
    if not 0 < first < last:
        return None
    low, step = math.sqrt(first), (math.sqrt(last) - math.sqrt(first)) / (POINTS_A_LINE - 1)
    drops = [(low + index * step) ** 2 for index in range(POINTS_A_LINE)]
    return tuple((x + lean * drop + bend / drop, y + drop) for drop in drops)


def _merit(family: Family, expected: Expectation) -> float:
    shape = family.shape
    surprise = ((shape.x - expected.x) / expected.std_x) ** 2 + ((shape.y - expected.y) / expected.std_y) ** 2
    # The wrong vanishing point breaks one long line into many short ones.
    return family.support - 3 * len(family.lines) - surprise


def _confidence(line: Line) -> float:
    return min(1.0, line.support / FULL_SUPPORT)


def _ego_lines(lines: list[Line]) -> tuple[Line | None, Line | None]:
    if max(map(_confidence, lines)) < MIN_CONFIDENCE_ALONE:
        return None, None
    near = [line for line in lines if abs(line.lean) < MAX_EGO_LEAN and _confidence(line) >= MIN_CONFIDENCE]
    # Two lines too close to bound a lane are a line and its kerb, or a line and a mark.
    near = [
        line
        for line in near
        if not any(abs(other.lean - line.lean) < MIN_LANE_WIDTH and other.support > 2 * line.support for other in near)
    ]
    left = max((line for line in near if line.lean < 0), key=lambda line: line.lean, default=None)
    right = min((line for line in near if line.lean >= 0), key=lambda line: line.lean, default=None)
    if left and right and right.lean - left.lean > MAX_LANE_WIDTH:
        return (left, None) if -left.lean < right.lean else (None, right)
    if left and right and right.lean - left.lean < MIN_LANE_WIDTH:
        return (left, None) if left.support > right.support else (None, right)
    return left, right
