"""Moves lines onto their paint. The network finds a line to within a few pixels, and sees a double line as one."""

from dataclasses import replace

import cv2
import numpy as np

from edge.perception.lanes.fitting import Line, Shape

ROWS = 24
# Sideways, in camera heights: about half a metre to each side, in steps of 3 cm.
REACH, STEP = 0.45, 0.025
DASH_REACH, SOLID_ROWS = 0.15, 8
WIDEST_PAINT_STEPS = 9
MIN_DROP_CELLS = 4.0
# In grey levels, as a root mean square along the line, so that one dash is enough.
MIN_CONTRAST, MAX_CONTRAST = 4.0, 70
SECOND_STRIPE_SHARE = 0.35
# How many rows of bright paint the network's own vanishing point is worth.
STIFFNESS = 0.05

_MARGIN = WIDEST_PAINT_STEPS // 2
_OFFSETS = np.arange(-round(REACH / STEP) - _MARGIN, round(REACH / STEP) + _MARGIN + 1, dtype=np.float32) * STEP
_ALONG = np.linspace(0, 1, ROWS, dtype=np.float32)[:, None]
_SMOOTHING = np.array([0.25, 0.5, 0.25], np.float32)
_KERNEL = np.ones((1, WIDEST_PAINT_STEPS), np.uint8)
# Squared, a bright dash outweighs a faint seam that runs the whole way.
_ENERGY = np.square(np.minimum(np.arange(256), MAX_CONTRAST), dtype=np.float32)


def on_paint(
    shape: Shape, left: Line | None, right: Line | None, picture: np.ndarray, pixels_a_cell: float
) -> tuple[Shape, Line | None, Line | None]:
    """A kerb or a worn line has no paint, and stays where it is."""
    (left, left_shift), (right, right_shift) = (
        _follow_paint(line, shape, picture, pixels_a_cell) if line else (None, 0.0) for line in (left, right)
    )
    if not (left and right and right.lean > left.lean):
        return replace(shape, x=shape.x + left_shift + right_shift), left, right
    lower = (left_shift - right_shift) / (right.lean - left.lean)
    return Shape(shape.x + left_shift + left.lean * lower, shape.y + lower, shape.bend), left, right


def _follow_paint(line: Line, shape: Shape, picture: np.ndarray, pixels_a_cell: float) -> tuple[Line, float]:
    """The line with its paint's lean, and how far to the right of the vanishing point the paint aims."""
    first, last = max(line.top - shape.y, MIN_DROP_CELLS), line.bottom - shape.y
    if last <= first:
        return line, 0.0
    drop = first + (last - first) * _ALONG
    outwards = _OFFSETS if line.lean >= 0 else -_OFFSETS
    x = (shape.x + 0.5 + shape.bend / drop + (line.lean + outwards) * drop) * pixels_a_cell - 0.5
    y = ((shape.y + 0.5 + drop) * pixels_a_cell - 0.5).repeat(len(outwards), 1)
    strip = cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    # In the red channel, yellow paint is as bright as white.
    energy = cv2.LUT(cv2.morphologyEx(strip[..., 2], cv2.MORPH_TOPHAT, _KERNEL), _ENERGY)
    column = _nearest_stripe(energy)
    if column is None:
        return line, 0.0
    near = slice(column - _MARGIN, column + _MARGIN + 1)
    drop, mass = drop[:, 0], energy[:, near].sum(1) + 1e-6
    aside = energy[:, near] @ outwards[near] / mass * drop
    weight = np.square(mass / mass.max())
    # Weighted least squares for aside = shift + turn * drop.
    total, moment, spread = float(weight.sum()) + STIFFNESS, float(weight @ drop), float(weight @ (drop * drop))
    pull, twist = float(weight @ aside), float(weight @ (aside * drop))
    shift = (pull * spread - twist * moment) / (total * spread - moment * moment)
    return replace(line, lean=line.lean + (twist - shift * moment) / spread), shift


def _nearest_stripe(energy: np.ndarray) -> int | None:
    """Of a double line's two stripes, the lane ends at the nearer."""
    profile = np.correlate(np.sqrt(energy.sum(0) / ROWS), _SMOOTHING, "same").tolist()
    inner = profile[_MARGIN:-_MARGIN]
    floor = sorted(inner)[len(inner) // 3]
    least = floor + max(MIN_CONTRAST, SECOND_STRIPE_SHARE * (max(inner) - floor))
    for column, here in enumerate(inner, _MARGIN):
        if here >= least and profile[column - 1] <= here > profile[column + 1]:
            if abs(_OFFSETS[column]) <= DASH_REACH:
                return column
            # Further from the network's line, a short bright spot is more likely a tail light than a dash.
            along = energy[:, column - 1 : column + 2].max(1)
            if np.count_nonzero(along > here * here / 2) >= SOLID_ROWS:
                return column
    return None
