"""Detections become tracks with stable ids, distances and times to collision."""

import itertools
import math

import numpy as np

from edge.labels import GROUP_OF_LABEL, VEHICLES
from edge.perception.boxes import best_pairs, iou_matrix
from edge.perception.camera import Camera
from edge.perception.ranging import Viewpoint
from edge.perception.road import CONFIDENT_SCORE
from edge.perception.road_scene import Detections, RoadScene
from edge.perception.tracking_path import Path
from edge.perception.tracking_track import Track
from edge.results import Lanes, Objects, Speed

CONFIRMING_HITS = 3
SHOWN_UNSEEN_S = 0.35
KEPT_UNSEEN_S = 1.5
SURE_IOU, UNSURE_IOU = 0.2, 0.4
# Boxes are compared grown by this share of their size, so that small, fast ones still overlap.
MATCH_MARGIN = 0.2
HORIZON_STD_RAD = 0.008
WATCHED_GAP_M = 0.8
_GROUP_OF_LABEL = np.array(GROUP_OF_LABEL)
_GROWN = np.eye(4) + MATCH_MARGIN * np.array([[1, 0, -1, 0], [0, 1, 0, -1], [-1, 0, 1, 0], [0, -1, 0, 1]])


class Tracker:
    def __init__(self) -> None:
        self._tracks: list[Track] = []
        self._ids = itertools.count(1)
        self._t = self._detected_t = -math.inf

    def update(
        self, t: float, picture: np.ndarray, scene: RoadScene | None, camera: Camera, lanes: Lanes, speed: Speed
    ) -> Objects:
        """Without a scene, the tracks are only carried forward."""
        elapsed, self._t = max(t - self._t, 0.0), t
        self._tracks = [track for track in self._tracks if t - track.seen_t <= KEPT_UNSEEN_S]
        for track in self._tracks:
            track.predict(elapsed)
        if scene is not None:
            viewpoint = Viewpoint(camera, camera.vanishing_xy[1], HORIZON_STD_RAD * camera.focal_px, scene.seen_xyxy)
            self._correct(t, picture, scene.detections, viewpoint, Path.ahead(lanes, speed))
            self._detected_t = t
        shown = [
            track
            for track in self._tracks
            if track.id is not None and self._detected_t - track.seen_t <= SHOWN_UNSEEN_S
        ]
        lead = min((track for track in shown if track.in_path and track.label in VEHICLES), key=_metres, default=None)
        return Objects(tuple(track.result(track is lead) for track in shown))

    def _correct(self, t: float, picture: np.ndarray, found: Detections, viewpoint: Viewpoint, path: Path) -> None:
        boxes, scores, label_ids = found.boxes_xyxy.tolist(), found.scores.tolist(), found.label_ids.tolist()
        watched = self._watched()
        matches = dict(self._associate(found))
        for row, track in enumerate(self._tracks):
            if (index := matches.get(row)) is None:
                track.misses += 1
                continue
            pixels = picture if track in watched else None
            track.correct(t, tuple(boxes[index]), scores[index], label_ids[index], viewpoint, path, pixels)
            if track.id is None and track.hits >= CONFIRMING_HITS:
                track.id = next(self._ids)
        self._tracks = [track for track in self._tracks if track.id is not None or track.misses < 2]
        for index in sorted(set(range(len(scores))) - set(matches.values())):
            if scores[index] >= CONFIDENT_SCORE:
                self._tracks.append(Track(t, tuple(boxes[index]), scores[index], label_ids[index], viewpoint))

    def _watched(self) -> list[Track]:
        """Those worth measuring on the pixels: the nearest in our path, and a nearer one that may be cutting in."""
        near = sorted((t for t in self._tracks if t.gap_m < WATCHED_GAP_M and t.misses < 3), key=_metres)
        return near[:1] + [track for track in near if track.in_path][:1]

    def _associate(self, found: Detections) -> list[tuple[int, int]]:
        """Sure boxes choose first. Unsure ones may then carry on a track that they fit closely, but start none."""
        if not self._tracks or not len(found):
            return []
        state = np.array([(*track.filter.box, track.group, track.misses, track.id is None) for track in self._tracks])
        overlap = iou_matrix(state[:, :4] @ _GROWN, found.boxes_xyxy @ _GROWN)
        sure = found.scores >= CONFIDENT_SCORE
        allowed = (state[:, 4:5] == _GROUP_OF_LABEL[found.label_ids]) & (
            overlap >= np.where(sure, SURE_IOU, UNSURE_IOU)
        )
        # Between equals, an established track that was just seen goes first.
        standing = 1 - 0.03 * np.minimum(state[:, 5:6], 8) - 0.25 * state[:, 6:7]
        return best_pairs(allowed * (overlap * standing + sure), 1e-3)


def _metres(track: Track) -> float:
    return track.range.distance_m if track.range else math.inf
