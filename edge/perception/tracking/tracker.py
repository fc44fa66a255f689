"""Detections become tracks with stable ids, distances and times to collision."""

import itertools
import math

import numpy as np

from edge.labels import GROUP_OF_LABEL, VEHICLES
from edge.perception.boxes import best_pairs, iou_matrix
from edge.perception.camera import Camera
from edge.perception.road.perception import CONFIDENT_SCORE
from edge.perception.road.scene import Detections, RoadScene
from edge.perception.tracking.path import Path
from edge.perception.tracking.ranging import Viewpoint
from edge.perception.tracking.track import Track
from edge.results import Box, Lanes, Objects, Speed

NESTED_SHARE, NESTED_IOU = 0.5, 0.25
CONFIRMING_HITS = 3
SHOWN_UNSEEN_S = 0.35
KEPT_UNSEEN_S = 1.5
SURE_IOU, UNSURE_IOU = 0.2, 0.4
# Boxes are compared grown by this share of their size, so that small, fast ones still overlap.
MATCH_MARGIN = 0.2
HORIZON_STD_RAD = 0.008
WATCHED_GAP_M, CROSSING_GAP_M, WATCHED_SCORE = 0.8, 3.0, 0.5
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
            self._correct(
                t, picture, scene.detections, viewpoint, Path.ahead(lanes, speed), -speed.yaw_rate_rps * camera.focal_px
            )
            self._detected_t = t
        shown = [
            track
            for track in self._tracks
            if track.id is not None and self._detected_t - track.seen_t <= SHOWN_UNSEEN_S
        ]
        lead = min((track for track in shown if track.in_path and track.label in VEHICLES), key=_metres, default=None)
        return Objects(tuple(track.result(track is lead) for track in shown))

    def _correct(
        self, t: float, picture: np.ndarray, found: Detections, viewpoint: Viewpoint, path: Path, turning_px_s: float
    ) -> None:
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
            if scores[index] >= CONFIDENT_SCORE and not self._is_part_of_a_track(boxes[index], label_ids[index]):
                box = tuple(boxes[index])
                self._tracks.append(Track(t, box, scores[index], label_ids[index], viewpoint, turning_px_s))

    def _is_part_of_a_track(self, box: Box, label_id: int) -> bool:
        """A second box on the same thing would become a rival for its detections. A nearer thing is always new."""
        x0, y0, x1, y1 = box
        for track in self._tracks:
            u0, v0, u1, v1 = track.filter.box
            if (
                u0 < x1
                and x0 < u1
                and track.group == GROUP_OF_LABEL[label_id]
                and not track.misses
                and y1 < v1 + 0.1 * (v1 - v0)
            ):
                shared = (min(x1, u1) - max(x0, u0)) * (min(y1, v1) - max(y0, v0))
                smaller, larger = sorted(((x1 - x0) * (y1 - y0), (u1 - u0) * (v1 - v0)))
                if shared > NESTED_SHARE * smaller and shared > NESTED_IOU * larger:
                    return True
        return False

    def _watched(self) -> list[Track]:
        """Those worth measuring on the pixels: the nearest in our path, and a nearer one that may be cutting in."""
        near = [
            track
            for track in self._tracks
            if track.misses < 3 and track.gap_m < (WATCHED_GAP_M if track.label in VEHICLES else CROSSING_GAP_M)
        ]
        # A weak second box on a vehicle often reads nearer, and must not take the real one's place.
        sure = sorted((track for track in near if track.score >= WATCHED_SCORE), key=_metres)
        near = sure or sorted(near, key=lambda track: -track.score)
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
