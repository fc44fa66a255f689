"""One pass of the road network over a picture."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from edge.perception.camera import Camera
from edge.perception.road.decoding import Outputs, decode_objects, decode_surface, decode_tags
from edge.perception.road.scene import Detections, RoadScene
from edge.perception.road.view import View

# Low enough for the tracker's second pass, which holds on to half-hidden vehicles.
TRACKING_MIN_SCORE = 0.2
# A box at least this sure is worth showing in a still, and may start a track.
CONFIDENT_SCORE = 0.4


class RoadModel(Outputs, Protocol):
    @property
    def size_wh(self) -> tuple[int, int]: ...

    def run(self, picture_bgr: np.ndarray) -> None: ...


class RoadPerception:
    """A user's own `detector` or `tagger` replaces the network's boxes or tags; the lanes are always its own."""

    def __init__(
        self,
        model: RoadModel,
        detector: Callable[[np.ndarray], Detections] | None = None,
        tagger: Callable[[np.ndarray], tuple[str, ...]] | None = None,
        min_score: float = TRACKING_MIN_SCORE,
    ) -> None:
        self._model, self._detector, self._tagger = model, detector, tagger
        self._min_score = min(max(min_score, 1e-3), 1 - 1e-3)

    def see(self, picture: np.ndarray, camera: Camera | None = None) -> RoadScene:
        size_wh = picture.shape[1], picture.shape[0]
        view = View.of(size_wh, self._model.size_wh, camera)
        seen_xyxy = view.seen_xyxy(size_wh)
        shown = view.cut(picture)
        self._model.run(shown)
        if self._detector is None:
            detections = decode_objects(self._model, view, seen_xyxy, self._min_score)
        else:
            detections, seen_xyxy = self._detector(picture), (0, 0, *size_wh)
            detections = detections[detections.scores >= self._min_score]
        tags = decode_tags(self._model) if self._tagger is None else self._tagger(picture)
        return RoadScene(size_wh, detections, decode_surface(self._model, view, shown), tags, seen_xyxy)
