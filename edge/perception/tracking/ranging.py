"""Distance from a box in one picture: where it meets the road, and how large such things are."""

import math
from dataclasses import dataclass

from edge.perception.camera import Camera
from edge.results import Box

EDGE_PX = 2.0
BOX_STD_PX = 1.0
# Slopes, and boxes that end at a shadow.
GROUND_STD = 0.04


@dataclass(frozen=True)
class Size:
    """In metres, with standard deviations as shares."""

    width: float
    width_std: float
    height: float
    height_std: float
    length: float


SIZES = {
    "car": Size(1.85, 0.07, 1.58, 0.13, 4.4),
    "truck": Size(2.3, 0.15, 2.8, 0.3, 7.0),
    "bus": Size(2.6, 0.08, 3.1, 0.15, 11.0),
    "train": Size(2.8, 0.15, 3.6, 0.2, 25.0),
    "person": Size(0.6, 0.4, 1.7, 0.12, 0.3),
    "rider": Size(0.65, 0.4, 1.55, 0.16, 0.5),
    "bike": Size(0.6, 0.7, 1.1, 0.2, 1.7),
    "motor": Size(0.8, 0.5, 1.25, 0.2, 2.0),
}


@dataclass(frozen=True)
class Viewpoint:
    """The camera in this frame. Its horizon may differ from the calibrated one, as the car pitches."""

    camera: Camera
    horizon_row: float
    horizon_std_px: float
    seen_xyxy: Box

    def whole_sides(self, box: Box) -> tuple[bool, bool, bool]:
        """Whether the box's width, its top and its bottom are the object's own, not cut by an edge or the bonnet."""
        x0, y0, x1, y1 = self.seen_xyxy
        margin = EDGE_PX + 0.02 * (box[3] - box[1])
        return (
            box[0] > x0 + margin and box[2] < x1 - margin,
            box[1] > y0 + margin,
            box[3] < min(y1, self.camera.bonnet_row) - margin,
        )


def distance_of(label: str, box: Box, viewpoint: Viewpoint) -> float:
    """Each cue that the box allows counts by its precision."""
    size, camera = SIZES[label], viewpoint.camera
    focal = camera.focal_px
    x0, y0, x1, y1 = box
    width, height = max(x1 - x0, 1.0), max(y1 - y0, 1.0)
    whole_width, top_seen, bottom_seen = viewpoint.whole_sides(box)
    by_height = focal * size.height / height
    # Off to one side, the box takes in the flank as well.
    bearing = max(x0 - camera.vanishing_xy[0], camera.vanishing_xy[0] - x1, 0.0) / focal
    flank = size.length * bearing
    by_width = focal * (size.width + flank) / width
    drop = y1 - viewpoint.horizon_row
    by_ground = focal * camera.height_m / (max(drop, 1.0) * math.cos(camera.pitch_rad) ** 2)

    cues = []
    if top_seen and bottom_seen:
        cues.append((by_height, math.hypot(size.height_std, BOX_STD_PX / height)))
    if bottom_seen and drop > 2:
        cues.append((by_ground, math.hypot(GROUND_STD, (viewpoint.horizon_std_px + BOX_STD_PX) / drop)))
    # Much wider than its height allows, it is side-on; much narrower, half hidden.
    end_on = not cues or 0.75 < by_width / by_height < 1.3
    if whole_width and end_on:
        cues.append((by_width, math.hypot(size.width_std, BOX_STD_PX / width, 0.5 * flank / size.width)))
    # What is cut off is nearer than it looks, by every cue.
    limit = min(by_height, by_ground) * 1.1 if not bottom_seen else math.inf
    if not cues:
        return min(by_height, by_width, limit)
    return min(limit, math.exp(sum(math.log(metres) / std**2 for metres, std in cues) / sum(s**-2 for _, s in cues)))


def horizon_from_size(label: str, box: Box, camera: Camera) -> tuple[float, float]:
    """The horizon's row, and its standard deviation: it cuts a standing thing at the camera's height."""
    size = SIZES[label]
    drop = (box[3] - box[1]) * camera.height_m / size.height
    return box[3] - drop, math.hypot(drop * size.height_std, 0.008 * camera.focal_px)
