"""MediaPipe's networks, each of which looks at a square of the picture."""

import math

import cv2
import numpy as np
from msgspec import Struct

from edge.perception.driver.region import Region
from edge.perception.model import Model
from edge.results import Point

# (cells along a side, anchors in a cell) for each layer, by the number of anchors in all.
ANCHOR_LAYERS = {896: ((16, 2), (8, 6)), 2304: ((48, 1),), 2016: ((24, 2), (12, 6))}


class Network:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.size = model.size_wh[0]
        self.runs = 0

    def look(self, picture: np.ndarray, region: Region) -> None:
        self.runs += 1
        self.model.run(region.cut(picture, self.size))

    def points(self, name: str) -> np.ndarray:
        """An output as rows of x, y and depth, in the pixels of the cut."""
        return self.model.raw(name).reshape(-1, 3)


class Sighting(Struct, frozen=True):
    """In the picture's pixels."""

    score: float
    centre_xy: Point
    side: float
    keypoints_xy: list[Point]


class Detector(Network):
    """A single-shot detector, for faces or for palms."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._scores, self._boxes = sorted(model.manifest.outputs, key=lambda output: output.shape[-1])
        layers = []
        for cells, anchors in ANCHOR_LAYERS[self._scores.shape[-2]]:
            middles = (np.arange(cells) + 0.5) * self.size / cells
            layers.append(np.stack(np.meshgrid(middles, middles), -1).reshape(-1, 2).repeat(anchors, 0))
        self._anchors_xy = np.concatenate(layers)

    def find(self, picture: np.ndarray, region: Region, min_score: float) -> list[Sighting]:
        """Best first. Anchors that fire on the same thing are averaged, which steadies its keypoints."""
        self.look(picture, region)
        logits = self.model.raw(self._scores.name)[:, 0]
        fired = np.flatnonzero(logits > math.log(min_score / (1 - min_score)))
        if not len(fired):
            return []
        scores = 1 / (1 + np.exp(-logits[fired]))
        pairs = self.model.raw(self._boxes.name)[fired].reshape(len(fired), -1, 2)  # centre, size, keypoints
        sides = np.abs(pairs[:, 1]).max(1) * region.side / self.size
        points = cv2.transform(pairs + self._anchors_xy[fired, None], np.array(region.to_picture(self.size)))
        sightings = []
        while scores.any():
            best = scores.argmax()
            weights = scores * (np.abs(points[:, 0] - points[best, 0]).max(1) <= sides[best] / 2)
            centre, _, *keypoints = ((x, y) for x, y in np.average(points, 0, weights).tolist())
            sightings.append(Sighting(float(scores[best]), centre, float(np.average(sides, 0, weights)), keypoints))
            scores[weights > 0] = 0
        return sightings
