"""Objects and lanes in a single picture, which has no calibration but what it shows."""

import math
from dataclasses import replace

from msgspec import structs

from edge.labels import OBJECT_LABELS, VEHICLES
from edge.perception.camera import Camera
from edge.perception.lanes.finding import find_lane
from edge.perception.lanes.tracking import lanes_on_ground
from edge.perception.road.perception import CONFIDENT_SCORE
from edge.perception.road.scene import RoadScene
from edge.perception.tracking.path import Path
from edge.perception.tracking.ranging import SIZES, Viewpoint, distance_of, horizon_from_size
from edge.results import Lanes, Objects, RoadObject, Speed

# Of the picture's height: how far from its middle people put the horizon.
MOUNT_STD_SHARE = 0.1
LANE_HORIZON_STD_RAD = 0.008


def understand_still(scene: RoadScene, camera: Camera) -> tuple[Objects, Lanes]:
    """`camera` gives the lens and the height; its pitch and yaw are worked out here."""
    found = scene.detections
    objects = [
        RoadObject(index + 1, OBJECT_LABELS[label_id], score, tuple(box))
        for index, (box, score, label_id) in enumerate(
            zip(found.boxes_xyxy.tolist(), found.scores.tolist(), found.label_ids.tolist(), strict=True)
        )
    ]
    width, height = scene.size_wh
    viewpoint = Viewpoint(camera, height / 2, MOUNT_STD_SHARE * height, scene.seen_xyxy)
    horizons = [(viewpoint.horizon_row, viewpoint.horizon_std_px)] + [
        horizon_from_size(thing.label, thing.box, camera)
        for thing in objects
        if thing.label in ("car", "person") and thing.score >= CONFIDENT_SCORE and all(viewpoint.whole_sides(thing.box))
    ]
    row, std = _combined(horizons)
    # Looser than the vehicles make it, since the camera's height may be a guess.
    sighting = find_lane(scene, (width / 2, row), math.hypot(std, 0.03 * height))
    heading_x = width / 2
    if sighting and sighting.vanishing_measured:
        heading_x = sighting.vanishing_xy[0]
        row, std = _combined([*horizons, (sighting.vanishing_xy[1], LANE_HORIZON_STD_RAD * camera.focal_px)])
    pitch, yaw = camera.angles_towards((heading_x, row))
    viewpoint = Viewpoint(replace(camera, pitch_rad=pitch, yaw_rad=yaw), row, std, scene.seen_xyxy)
    lanes = lanes_on_ground(sighting, viewpoint.camera) if sighting else Lanes()
    path = Path.ahead(lanes, Speed(0.0, math.inf, valid=False))
    objects = [_placed(thing, viewpoint, path) if thing.label in SIZES else thing for thing in objects]
    ahead = (thing for thing in objects if thing.in_path and thing.label in VEHICLES and thing.score >= CONFIDENT_SCORE)
    lead = min(ahead, key=lambda thing: thing.distance_m or math.inf, default=None)
    return Objects(tuple(structs.replace(thing, lead=True) if thing is lead else thing for thing in objects)), lanes


def _placed(thing: RoadObject, viewpoint: Viewpoint, path: Path) -> RoadObject:
    distance_m = distance_of(thing.label, thing.box, viewpoint)
    lateral_m, gap_m = path.place(thing.label, thing.box, distance_m, viewpoint)
    return structs.replace(thing, distance_m=distance_m, lateral_m=lateral_m, in_path=gap_m < 0)


def _combined(estimates: list[tuple[float, float]]) -> tuple[float, float]:
    precision = sum(std**-2 for _, std in estimates)
    return sum(value / std**2 for value, std in estimates) / precision, precision**-0.5
