"""Training crops: any lens, mount and light, cut where there is most to learn."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import IterableDataset

from edge.labels import OBJECT_LABELS, SCENE_TAGS
from train.road.samples import MASK_DRIVABLE, MASK_LINE, RoadSample

REFERENCE_WIDTH = 640
MASK_STRIDE = 4
MIN_VISIBLE_SHARE = 0.25
MIN_SIDE_PX = 2.5
# How much more often a crop is cut around each label than around a car.
FOCUS = {"person": 7, "rider": 10, "bike": 4, "motor": 8, "truck": 2.5, "bus": 3, "train": 3, "car": 1}
FOCUS_OF_LABEL = np.array([FOCUS.get(label, 0.25) for label in OBJECT_LABELS])
HARD_NEGATIVE_FOCUS = 6.0
LINE_CROP_SHARE = 0.25


class Batch(NamedTuple):
    pictures: Tensor
    boxes: Tensor
    """Rows of crop index, label id, x0, y0, x1, y1."""
    surface: Tensor
    """The share of each 4x4 pixels that is line, and that is drivable."""
    tags: Tensor
    known: Tensor
    """Per crop: whether boxes, lines and drivable area were labelled."""


class Crop(NamedTuple):
    picture: np.ndarray
    boxes: np.ndarray
    surface: np.ndarray
    tags: np.ndarray
    known: np.ndarray


class CropBatches(IterableDataset[Batch]):
    """Endless batches. With `whole`, a crop is nearly the daemon's own view of the picture."""

    def __init__(
        self, samples: Sequence[RoadSample], size_wh: tuple[int, int], batch_size: int, seed: int, whole: bool
    ) -> None:
        self.samples, self.size_wh, self.batch_size, self.seed, self.whole = samples, size_wh, batch_size, seed, whole
        interest = np.array([_focus_weights(sample).sum() for sample in samples])
        # Whole pictures teach the tags, which need each label as common as it really is.
        weights = np.ones(len(samples)) if whole else np.sqrt(interest + 4)
        self.chances = weights / weights.sum()

    def __iter__(self) -> Iterator[Batch]:
        worker = torch.utils.data.get_worker_info()
        random = np.random.default_rng([self.seed, worker.id if worker else 0])
        while True:
            crops: list[Crop] = []
            while len(crops) < self.batch_size:
                sample = self.samples[random.choice(len(self.samples), p=self.chances)]
                picture = sample.read_picture()
                mask = sample.read_mask((picture.shape[1], picture.shape[0]))
                # Decoding costs more than cutting, and two small crops of one picture seldom overlap.
                for _ in range(1 if self.whole else min(2, self.batch_size - len(crops))):
                    crops.append(cut_crop(sample, picture, mask, self.size_wh, self.whole, random))
            pictures, boxes, *others = zip(*crops, strict=True)
            rows = np.concatenate([np.insert(found, 0, index, axis=1) for index, found in enumerate(boxes)])
            yield Batch._make(map(torch.from_numpy, (np.stack(pictures), rows, *map(np.stack, others))))


def _focus_weights(sample: RoadSample) -> np.ndarray:
    return np.r_[FOCUS_OF_LABEL[sample.label_ids], np.full(len(sample.hard_negatives_xyxy), HARD_NEGATIVE_FOCUS)]


def cut_crop(
    sample: RoadSample,
    source: np.ndarray,
    mask: np.ndarray,
    size_wh: tuple[int, int],
    whole: bool,
    random: np.random.Generator,
) -> Crop:
    source_wh = source.shape[1], source.shape[0]
    boxes = np.zeros((0, 4)) if sample.boxes_xyxy is None else sample.boxes_xyxy
    scale_xy, shift_xy = _placement(sample, boxes, source_wh, size_wh, whole, random)
    # warpAffine counts from pixel centres, boxes from pixel edges.
    matrix = np.c_[np.diag(scale_xy), shift_xy + (scale_xy - 1) / 2]
    sheared = _on_a_line(mask, scale_xy, size_wh, random) if not whole and random.random() < LINE_CROP_SHARE else None
    boxes_known = sample.boxes_xyxy is not None and sheared is None
    if sheared is not None:
        matrix = sheared
    if abs(scale_xy[0]) < 0.6:
        source = cv2.GaussianBlur(source, (0, 0), 0.35 / abs(scale_xy[0]))
    picture = _relit(cv2.warpAffine(source, matrix, size_wh), random, strength=0.5 if whole else 1.0)

    mask = cv2.warpAffine(mask, matrix, size_wh, flags=cv2.INTER_NEAREST)
    small_wh = size_wh[0] // MASK_STRIDE, size_wh[1] // MASK_STRIDE
    layers = [(mask == value).view(np.uint8) * 255 for value in (MASK_LINE, MASK_DRIVABLE)]
    # Widened, a steep line fills a cell as a flat one does.
    layers[0] = cv2.dilate(layers[0], np.ones((1, 3), np.uint8))
    surface = np.stack([cv2.resize(layer, small_wh, interpolation=cv2.INTER_AREA) for layer in layers]) / 255

    corners = np.sort(boxes.reshape(-1, 2, 2) * scale_xy + shift_xy, axis=1)
    clipped = corners.clip(0, size_wh)
    sides, full_sides = clipped[:, 1] - clipped[:, 0], corners[:, 1] - corners[:, 0]
    kept = (sides.min(1) >= MIN_SIDE_PX) & (sides.prod(1) >= MIN_VISIBLE_SHARE * full_sides.prod(1)) & boxes_known
    tags = np.zeros(len(SCENE_TAGS), np.float32)
    tags[sample.label_ids if whole else sample.label_ids[kept]] = 1
    tags[-2:] = surface.mean((1, 2)) > 0.002
    rows = np.c_[sample.label_ids[kept], clipped[kept].reshape(-1, 4)].astype(np.float32)
    known = np.array([boxes_known, sample.has_lines, sample.has_drivable], np.float32)
    return Crop(picture, rows, surface.astype(np.float32), tags, known)


def _placement(
    sample: RoadSample,
    boxes: np.ndarray,
    source_wh: tuple[int, int],
    size_wh: tuple[int, int],
    whole: bool,
    random: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Scale (negative to mirror) and shift from the source's pixels to the crop's."""
    zoom = np.exp(random.normal(0.03, 0.1) if whole else random.triangular(-0.5, 0.05, 0.75))
    scale_xy = REFERENCE_WIDTH / source_wh[0] * zoom * np.exp(random.normal(0, 0.04, 2))
    weights = _focus_weights(sample)
    if whole:
        centre = random.normal((0.5, 0.56), 0.03) * source_wh
    elif len(weights) and random.random() < 0.8:
        focus = np.r_[boxes, sample.hard_negatives_xyxy][random.choice(len(weights), p=weights / weights.sum())]
        centre = (focus[:2] + focus[2:]) / 2 + random.uniform((-0.4, -0.25), (0.4, 0.4)) * size_wh / scale_xy
    else:
        centre = random.uniform((0.2, 0.3), (0.8, 0.85)) * source_wh
    if not whole:
        margin = np.minimum(np.divide(size_wh, 2.1 * scale_xy), np.divide(source_wh, 2))
        centre = centre.clip(margin, source_wh - margin)
    scale_xy[0] *= random.choice((-1, 1))
    return scale_xy, np.divide(size_wh, 2) - centre * scale_xy


def _on_a_line(
    mask: np.ndarray, scale_xy: np.ndarray, size_wh: tuple[int, int], random: np.random.Generator
) -> np.ndarray | None:
    """A crop around a lane line, sheared as the road is when the camera moves sideways.

    Drivers keep to the middle of their lane, so real pictures seldom show a line as a lane departure does.
    """
    line = mask[::2, ::2] == MASK_LINE
    rows, columns = np.nonzero(line[:, 1:] > line[:, :-1])
    if len(rows) < 20:
        return None
    chances = np.exp(-np.square(4 * columns / line.shape[1] - 2))
    chosen = random.choice(len(rows), p=chances / chances.sum())
    focus = 2.0 * np.array([columns[chosen], rows[chosen]])
    linear = np.diag(scale_xy * np.exp(random.uniform(-0.35, 0.05))) @ [[1, random.uniform(-1.2, 1.2)], [0, 1]]
    return np.c_[linear, random.uniform((0.3, 0.45), (0.7, 0.8)) * size_wh - linear @ focus]


def _relit(picture: np.ndarray, random: np.random.Generator, strength: float) -> np.ndarray:
    """Another camera's colour, tone curve and sharpness."""
    saturation = 0.0 if random.random() < 0.08 * strength else np.exp(random.normal(0, 0.3 * strength))
    mixing = saturation * np.eye(3) + (1 - saturation) * np.array([0.114, 0.587, 0.299])
    gains = np.exp(random.normal(0, 0.2 * strength) + random.normal(0, 0.05 * strength, (3, 1)) * (saturation > 0))
    picture = cv2.transform(picture, gains * mixing)
    haze = max(0.0, random.normal(0, 0.08 * strength))
    curve = haze + (1 - haze) * np.linspace(0, 1, 256) ** np.exp(random.normal(0, 0.2 * strength))
    picture = cv2.LUT(picture, (255 * curve).round().astype(np.uint8))
    if random.random() < 0.15 * strength:
        picture = cv2.GaussianBlur(picture, (5, 5), random.uniform(0.5, 1.2))
    return picture
