"""Rendered training stills with exact boxes and masks: `python -m train.scenarios.stills DIR COUNT`."""

import argparse
import json
from pathlib import Path

import cv2
import numpy as np

from edge.labels import OBJECT_LABELS
from edge.sim.painter import FRACTION_BITS, fixed_point
from edge.sim.renderer import NOBODY, Renderer, TrueObject
from edge.sim.script import Actor, Drive, Kind, Motion, Road
from train.road.samples import LINE_WIDTH_SHARE, MASK_DRIVABLE, MASK_LINE
from train.scenarios.variety import random_camera, random_conditions, random_road

SIZE_WH = (640, 360)
# Trials count their seeds from 0, so no still shows a trial's road or car.
FIRST_SEED = 1 << 40
VEHICLES: tuple[Kind, ...] = ("car",) * 11 + ("van", "van", "truck", "truck", "bus")
ROOM_M = {"car": 7.0, "van": 7.5, "truck": 16.0, "bus": 14.5}
MIN_SEEN_SHARE = 0.15
MARKED_ROWS_BELOW_HORIZON = 5
TIME_OF_DAY = {"sun": "daytime", "overcast": "daytime", "dusk": "dawn/dusk", "night": "night"}


def write_stills(folder: Path, count: int) -> None:
    """As images/, masks/ and a COCO labels.json."""
    for name in ("images", "masks"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    images: list[dict] = []
    annotations: list[dict] = []
    for number in range(count):
        renderer, stem = Renderer(random_still(FIRST_SEED + number)), f"rendered-{number:05}"
        occupants = renderer.occupants(0)
        cv2.imwrite(str(folder / "images" / f"{stem}.jpg"), renderer.picture(0), [cv2.IMWRITE_JPEG_QUALITY, 92])
        cv2.imwrite(str(folder / "masks" / f"{stem}.png"), surface_mask(renderer) * (occupants == NOBODY))
        size = dict(zip(("width", "height"), SIZE_WH, strict=True))
        attributes = {"timeofday": TIME_OF_DAY[renderer.drive.conditions.light]}
        images.append({"id": number, "file_name": f"{stem}.jpg", **size, "ride": stem, "attributes": attributes})
        for thing in renderer.truth(0).objects:
            if _seen_share(thing, occupants) >= MIN_SEEN_SHARE:
                x0, y0, x1, y1 = thing.box
                bbox = [round(value, 2) for value in (x0, y0, x1 - x0, y1 - y0)]
                identity = {"id": len(annotations), "image_id": number, "category_id": OBJECT_LABELS.index(thing.label)}
                annotations.append({**identity, "bbox": bbox, "area": round(bbox[2] * bbox[3], 1), "iscrowd": 0})
    categories = [{"id": index, "name": name} for index, name in enumerate(OBJECT_LABELS)]
    coco = {"images": images, "annotations": annotations, "categories": categories}
    (folder / "labels.json").write_text(json.dumps(coco))


def random_still(seed: int) -> Drive:
    random = np.random.default_rng(seed)
    road = random_road(random, random.uniform(-1 / 150, 1 / 150) * random.choice([0, 0.3, 1]))
    camera = random_camera(random, SIZE_WH, random.uniform(40, 110))
    across = Motion.steady(random.uniform(-1.7, 1.7) * random.choice([0.3, 1]), random.normal(0, 0.3))
    actors = (*_traffic(road, random), *_people(road, random))
    return Drive(camera, 1.0, Motion.steady(0, 20), across, road, actors, random_conditions(random), seed)


def surface_mask(renderer: Renderer) -> np.ndarray:
    """Our own carriageway and every line, dashed ones drawn through, as if nothing stood on them."""
    road, view = renderer.drive.road, renderer.view(0)
    farthest_m = min(120.0, view.camera.focal_px * view.camera.height_m / MARKED_ROWS_BELOW_HORIZON)
    along_m = view.along_m + np.geomspace(1, farthest_m, 60)
    lines = [fixed_point(view.project(view.relative(road.place(along_m, line_m)))) for line_m in road.lines_m]
    mask = np.zeros(SIZE_WH[::-1], np.uint8)
    cv2.fillPoly(mask, [np.r_[lines[road.oncoming_lanes], lines[-1][::-1]]], MASK_DRIVABLE, shift=FRACTION_BITS)
    thickness = round(SIZE_WH[0] * LINE_WIDTH_SHARE) - 1  # OpenCV draws a pixel wider than asked
    return cv2.polylines(mask, lines, False, MASK_LINE, thickness, shift=FRACTION_BITS)


def _seen_share(thing: TrueObject, occupants: np.ndarray) -> float:
    x0, y0, x1, y1 = thing.box
    inside = occupants[int(y0) : int(y1) + 1, int(x0) : int(x1) + 1]
    return float((inside == thing.actor + 1).mean()) if min(x1 - x0, y1 - y0) >= 2 else 0.0


def _traffic(road: Road, random: np.random.Generator) -> list[Actor]:
    actors, spacing_m = [], random.choice([12, 35, 70])
    middles_m = [*(road.lines_m[1:] - road.lane_width_m / 2)]
    if road.shoulder_m > 2:
        middles_m.append(road.lines_m[-1] + 1.2)
    for lane, middle_m in enumerate(middles_m):
        oncoming = lane < road.oncoming_lanes
        ahead_m = (
            random.uniform(3, random.choice([20, 70, 90])) if abs(middle_m) < 1 else random.exponential(spacing_m) + 2
        )
        while ahead_m < 90:
            kind = VEHICLES[random.integers(len(VEHICLES))]
            rates = ((0.0, 15.0), (1.0, random.choice([15.0, 15.0, 12.0])))
            across = Motion.steady(middle_m + random.normal(0, 0.25), random.normal(0, 0.3))
            actors.append(Actor(kind, Motion(ahead_m, rates), across, oncoming))
            ahead_m += ROOM_M[kind] + random.exponential(spacing_m)
    return actors


def _people(road: Road, random: np.random.Generator) -> list[Actor]:
    actors = []
    for _ in range(random.integers(4) if road.setting != "motorway" else random.random() < 0.2):
        ahead_m, across_m = random.uniform(5, 45), random.uniform(road.edges_m[0] - 1, road.edges_m[1] + 1)
        kind: Kind = "cyclist" if random.random() < 0.35 else "person"
        bearing = random.normal(0, 0.2) if kind == "cyclist" and random.random() < 0.7 else random.uniform(-1.6, 1.6)
        motions = Motion.steady(ahead_m, np.cos(bearing)), Motion.steady(across_m, np.sin(bearing))
        actors.append(Actor(kind, *motions, oncoming=random.random() < 0.25))
    return actors


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write rendered training stills.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("count", type=int)
    arguments = parser.parse_args()
    cv2.setNumThreads(0)
    write_stills(arguments.folder, arguments.count)
