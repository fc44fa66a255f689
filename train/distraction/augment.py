"""Changes that keep the activity and lose the person. No mirroring: a side camera never sees that."""

import math

import cv2
import numpy as np
import torch
from torch import Tensor

GREY_SHARE = 0.2
SPLICE_SHARE = 0.7


def varied(picture: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Another mount and another light, sometimes grey as under infrared."""
    size = len(picture)
    move = cv2.getRotationMatrix2D((size / 2, size / 2), random.uniform(-12, 12), math.exp(random.uniform(-0.12, 0.25)))
    move[:, 2] += random.uniform(-0.1, 0.1, 2) * size
    picture = cv2.warpAffine(picture, move, (size, size))
    if random.random() < GREY_SHARE:
        picture = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    curve = np.linspace(0, 1, 256)[:, None, None] ** math.exp(random.uniform(-0.55, 0.3))
    gains = random.uniform(0.75, 1.2) * random.uniform(0.88, 1.12, 3)
    return cv2.LUT(picture, (255 * curve * gains).clip(0, 255).astype(np.uint8))


def spliced(features: Tensor, labels: np.ndarray, random: np.random.Generator) -> Tensor:
    """Most samples get their right or lower part from another that shows the same activity."""
    mixed = torch.clone(features)
    for index, label in enumerate(labels):
        others = [other for other in np.flatnonzero(labels == label) if other != index]
        if others and random.random() < SPLICE_SHARE:
            cut = slice(int(features.shape[-1] * random.uniform(0.3, 0.7)), None)
            part = (..., cut) if random.random() < 0.5 else (..., cut, slice(None))
            mixed[index][part] = features[random.choice(others)][part]
    return mixed
