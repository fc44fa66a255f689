"""Readers of label formats. Each returns nothing for a folder that is in another format."""

import json
import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
import yaml
from PIL import Image

from edge.errors import UserError
from edge.labels import OBJECT_LABELS
from train.road.samples import RoadSample

PICTURE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp"}
HARD_NEGATIVE = "hard negative"
# Other data sets' names for our labels: BDD100K's of 2020, COCO's and KITTI's.
SYNONYMS = {
    "pedestrian": "person", "bicycle": "bike", "motorcycle": "motor", "motorbike": "motor", "cyclist": "rider",
    "van": "car", "tram": "train", "stop sign": "traffic sign", "people": "person", "lorry": "truck",
}  # fmt: skip


Pixels = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]


class _CocoCategory(msgspec.Struct):
    id: int | str
    name: str


class _CocoImage(msgspec.Struct):
    id: int | str
    file_name: str
    ride: int | str | None = None
    attributes: dict[str, Any] = {}
    lanes: list[list[tuple[Pixels, Pixels]]] | None = None


class _CocoBox(msgspec.Struct):
    image_id: int | str
    category_id: int | str
    bbox: tuple[Pixels, Pixels, Pixels, Pixels]
    iscrowd: bool | None = False


class _Coco(msgspec.Struct):
    categories: list[_CocoCategory]
    images: list[_CocoImage]
    annotations: list[_CocoBox]


def read_coco(folder: Path, split: str) -> list[RoadSample]:
    """Also reads `masks/` beside `images/`, and an image's `ride`, `attributes` and `lanes`."""
    files = sorted([*folder.glob("*.json"), *folder.glob("annotations/*.json")])
    files = [path for path in files if not path.name.startswith(("captions_", "person_keypoints_"))]
    named = [path for path in files if _split_of(path) == split] + sorted(folder.glob(f"{split}*/*.json"))
    for path in [*named, *(path for path in files if _split_of(path) is None)]:
        text = path.read_bytes()
        if b'"annotations"' not in text:
            continue
        try:
            coco = msgspec.convert(_parsed(text, path), _Coco, strict=False)
        except msgspec.ValidationError as error:
            raise UserError(f"{path} is malformed: {error}") from error
        # Tools write an id as a number in one place and as text in another.
        names = {str(category.id): category.name for category in coco.categories}
        _require_known(names.values(), path)
        boxes = defaultdict(list)
        for box in coco.annotations:
            x, y, width, height = box.bbox
            if not box.iscrowd:
                boxes[str(box.image_id)].append((names[str(box.category_id)], (x, y, x + width, y + height)))
        part = path.stem.removeprefix("instances_")
        places = (folder / "images" / split, folder / part, folder / "images" / part, path.parent / "images")
        unsplit = folder / "images" if path.parent.name == "annotations" else path.parent
        pictures = next((place for place in places if place.is_dir()), unsplit)
        return [_coco_sample(image, pictures, boxes[str(image.id)]) for image in coco.images]
    return []


def _split_of(path: Path) -> str | None:
    match = re.search(r"(?<![a-z])(train|val|test)(ing|id|idation)?(?![a-z])", path.stem.lower())
    return match[1] if match else None


def _coco_sample(image: _CocoImage, pictures: Path, boxes: Sequence[tuple[str, Sequence[float]]]) -> RoadSample:
    picture = pictures / image.file_name.replace("\\", "/")
    mask = pictures.parent / "masks" / f"{picture.stem}.png"
    return _sample(
        picture,
        boxes,
        ride=str(image.ride or ride_of(picture)),
        mask=mask if mask.exists() else None,
        lane_lines=None if image.lanes is None else [np.array(line, float) for line in image.lanes],
        conditions=_conditions(image.attributes),
    )


def read_bdd100k(folder: Path, split: str) -> list[RoadSample]:
    """The 2018 release's one label file, or the 2020 release's three."""
    labels = folder / "labels"
    paths = [
        labels / f"det_20/det_{split}.json",
        labels / f"lane/polygons/lane_{split}.json",
        labels / f"drivable/polygons/drivable_{split}.json",
    ]
    has_boxes, has_lanes, has_drivable = (path.exists() for path in paths)
    if not has_boxes:
        paths, has_lanes, has_drivable = [labels / f"bdd100k_labels_images_{split}.json"], True, True
    frames: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for path in filter(Path.exists, paths):
        for frame in _parsed(path.read_bytes(), path):
            frames[frame["name"]].append(frame)
    samples = []
    for name, parts in frames.items():
        marks = [mark for part in parts for mark in part.get("labels") or []]
        corners = ("x1", "y1", "x2", "y2")
        boxes = [(mark["category"], [mark["box2d"][key] for key in corners]) for mark in marks if mark.get("box2d")]
        lines, areas = [], []
        for mark in marks:
            shapes = [_flattened(shape) for shape in mark.get("poly2d") or []]
            if mark["category"] in ("drivable area", "direct", "alternative"):
                areas += shapes
            # "vertical" marks, crosswalks among them, lie across the road.
            elif (mark.get("attributes") or {}).get("laneDirection") == "parallel":
                lines += shapes
        samples.append(
            _sample(
                folder / "images/100k" / split / name,
                boxes,
                ride=name.split("-")[0],
                lane_lines=lines if has_lanes else None,
                drivable_polygons=areas if has_drivable else None,
                conditions=_conditions(parts[0].get("attributes") or {}),
            )
        )
    return samples


def _flattened(shape: dict[str, Any]) -> np.ndarray:
    """Scalabel's path as a polyline. Two "C" vertices in a row are the control points of a cubic curve."""
    vertices, kinds = np.array(shape["vertices"], float), shape["types"]
    share = np.linspace(0, 1, 9)[1:, None]
    blend = np.hstack([(1 - share) ** 3, 3 * share * (1 - share) ** 2, 3 * share**2 * (1 - share), share**3])
    points, index = [vertices[:1]], 1
    while index < len(vertices):
        curved = kinds[index : index + 2] == "CC"
        points.append(
            blend @ vertices.take(range(index - 1, index + 3), 0, mode="wrap") if curved else vertices[[index]]
        )
        index += 3 if curved else 1
    return np.concatenate(points)


def read_yolo(folder: Path, split: str) -> list[RoadSample]:
    """images/SPLIT or SPLIT/images, labels/ beside them, and the class names in a .yaml file or classes.txt."""
    settings = [yaml.safe_load(path.read_bytes()) for path in sorted(folder.glob("*.y*ml"))]
    names = next((found["names"] for found in settings if isinstance(found, dict) and "names" in found), None)
    # labelImg saves the list among the labels.
    if names is None and (listed := [*folder.glob("classes.txt"), *folder.glob("labels/classes.txt")]):
        names = [name for name in listed[0].read_text("utf-8-sig").splitlines() if name.strip()]
    if names is None:
        return []
    names = {int(number): name for number, name in (names.items() if isinstance(names, dict) else enumerate(names))}
    _require_known(names.values(), folder)
    places = [*folder.glob(f"images/{split}*"), *folder.glob(f"{split}*/images")]
    pictures = next((place for place in places if place.is_dir()), folder / "images")
    labels = folder.joinpath(*("labels" if part == "images" else part for part in pictures.relative_to(folder).parts))
    samples, labelled = [], False
    for picture in sorted(path for path in pictures.rglob("*") if path.suffix.lower() in PICTURE_SUFFIXES):
        path = labels / picture.relative_to(pictures).with_suffix(".txt")
        with Image.open(picture) as opened:
            size_wh = opened.size
        labelled |= path.exists()
        rows = path.read_text("utf-8-sig").splitlines() if path.exists() else []
        boxes = [_yolo_box(row, names, size_wh, f"{path}:{n}") for n, row in enumerate(rows, 1) if row.strip()]
        samples.append(_sample(picture, boxes, ride=ride_of(picture)))
    # One picture without a file shows nothing. If all lack one, the labels are elsewhere.
    if samples and not labelled:
        raise UserError(f"no picture in {pictures} has a .txt file of its name in {labels}")
    return samples


def _yolo_box(row: str, names: dict[int, str], size_wh: tuple[int, int], where: str) -> tuple[str, Sequence[float]]:
    try:
        number, x, y, width, height = map(float, re.split(r"[\s,;]+", row.strip()))
        if all(0 <= share <= 1.01 for share in (x, y, width, height)):
            corners = np.array([x - width / 2, y - height / 2, x + width / 2, y + height / 2])
            return names[int(number)], (corners * (size_wh * 2)).tolist()
    except (ValueError, KeyError, OverflowError):
        pass
    raise UserError(f"{where}: expected a known class number, then centre x, y, width and height in 0..1: {row!r}")


def read_tusimple(folder: Path, split: str) -> list[RoadSample]:
    samples = []
    for path in sorted(folder.glob("*.json")):
        text = path.read_bytes()
        for row in (_parsed(line, path) for line in text.splitlines() if b'"h_samples"' in line):
            lines = [
                np.array([(x, y) for x, y in zip(xs, row["h_samples"], strict=True) if x >= 0], float)
                for xs in row["lanes"]
            ]
            parts = Path(row["raw_file"]).parts
            # The benchmark's own paths are clips/DAY/CLIP/20.jpg, and one day's clips follow each other.
            ride = parts[1] if parts[0] == "clips" else ride_of(folder / row["raw_file"])
            samples.append(
                RoadSample(folder / row["raw_file"], ride, lane_lines=[line for line in lines if len(line) > 1])
            )
    return samples


def ride_of(picture: Path) -> str:
    """With no ride named, pictures whose paths differ only in a last number are taken to be one video's frames."""
    stem = re.sub(r"_[a-z]+\.rf\.\w+$", "", picture.stem)  # Roboflow's export appends a hash
    return str(picture.parent / re.sub(r"\d+\D*$", "", stem))


def _parsed(text: bytes, path: Path) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise UserError(f"{path} is not valid JSON: {error}") from error


@cache
def our_label(name: str) -> str:
    name = " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).lower()))
    forms = (SYNONYMS.get(form, form) for form in (name, name.removesuffix("s"), name.removesuffix("es")))
    return next((form for form in forms if form in OBJECT_LABELS), name)


def _require_known(names: Iterable[str], source: Path) -> None:
    written = [str(name) for name in names]
    if not any(our_label(name) in OBJECT_LABELS for name in written):
        raise UserError(f"{source} has none of the classes {', '.join(OBJECT_LABELS)}")
    if others := [name for name in written if our_label(name) not in (*OBJECT_LABELS, HARD_NEGATIVE)]:
        logging.getLogger(__name__).warning("%s: these classes count as background: %s", source, ", ".join(others))


def _sample(picture: Path, boxes: Sequence[tuple[str, Sequence[float]]], **fields: Any) -> RoadSample:
    labelled = [(our_label(str(name)), box) for name, box in boxes]
    known = [(OBJECT_LABELS.index(name), box) for name, box in labelled if name in OBJECT_LABELS]
    return RoadSample(
        picture,
        boxes_xyxy=np.array([box for _, box in known], float).reshape(-1, 4),
        label_ids=np.array([label_id for label_id, _ in known], int),
        hard_negatives_xyxy=np.array([box for name, box in labelled if name == HARD_NEGATIVE], float).reshape(-1, 4),
        **fields,
    )


def _conditions(attributes: dict[str, str]) -> frozenset[str]:
    names = {"daytime": "day", "night": "night", "rainy": "rain"}
    return frozenset(names[value] for key in ("timeofday", "weather") if (value := attributes.get(key)) in names)
