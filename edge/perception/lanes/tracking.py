"""The ego lane over time, on the ground plane."""

import math
from dataclasses import dataclass, replace

from edge.perception.camera import Camera
from edge.perception.lanes.finding import MAX_EGO_LEAN, MIN_LANE_WIDTH, find_lane, line_pixels
from edge.perception.road.scene import LaneSighting, RoadScene
from edge.results import GroundLine, Lanes, Speed

SEARCH_EVERY_S = 0.7
LOST_SEARCH_EVERY_S = 0.18
HORIZON_STD_RAD = 0.03
SAME_LINE_M = 0.5
# No car moves sideways in a jump: beyond this and its top drift, the line was seen in the wrong place.
JITTER_M = 0.06
POSITION_S = 0.1
DRIFT_S = 0.3
SHAPE_S = 0.15
TRUST_RISE_S, TRUST_FALL_S = 0.2, 0.7
SHOWN_TRUST, FORGOTTEN_TRUST = 0.35, 0.1
MAX_DRIFT_MPS = 2.5


@dataclass(eq=False)
class _Line:
    lean: float
    """In camera heights, so that a new estimate of the height does not read as a swerve."""
    trust: float = 0.0


class LaneTracker:
    """Lines keep their identity as they pass under the car, so a lane change needs no case of its own."""

    def __init__(self) -> None:
        self.sighting: LaneSighting | None = None
        """The latest frame's own measurement."""
        self._shape: LaneSighting | None = None
        self._lines: list[_Line] = []
        self._lean_rate = 0.0
        self._previous: LaneSighting | None = None
        self._t = self._measured_t = self._searched_t = -math.inf

    def update(self, t: float, scene: RoadScene | None, camera: Camera, speed: Speed) -> Lanes:
        """Without a scene, the lines are carried on at the present drift."""
        elapsed, self._t = min(t - self._t, 1.0), t
        for line in self._lines:
            line.lean += self._lean_rate * elapsed
        self.sighting = None if scene is None else self._look(t, scene, camera)
        if scene is not None or t - self._measured_t > TRUST_FALL_S:
            self._correct(max(min(t - self._measured_t, 0.5), 1e-3), camera)
            self._measured_t = t
        if speed.valid and abs(speed.mps) < 0.5:
            self._lean_rate = 0.0
        if self._shape is None:
            return Lanes()
        shown = [line for line in self._lines if line.trust >= SHOWN_TRUST and abs(line.lean) < MAX_EGO_LEAN]
        left = max((line for line in shown if line.lean < 0), key=lambda line: line.lean, default=None)
        right = min((line for line in shown if line.lean >= 0), key=lambda line: line.lean, default=None)
        shape = replace(
            self._shape,
            left_lean=left.lean if left else None,
            right_lean=right.lean if right else None,
            left_confidence=left.trust if left else 0.0,
            right_confidence=right.trust if right else 0.0,
        )
        return lanes_on_ground(shape, camera, -self._lean_rate * camera.height_m)

    def _look(self, t: float, scene: RoadScene, camera: Camera) -> LaneSighting | None:
        # A fit that follows on from the last can stay wrong, so now and then it starts afresh.
        search = t - self._searched_t >= (SEARCH_EVERY_S if self._previous else LOST_SEARCH_EVERY_S)
        if search:
            self._searched_t, self._previous = t, None
        if search or self._previous:
            self._previous = find_lane(scene, camera.vanishing_xy, HORIZON_STD_RAD * camera.focal_px, self._previous)
        return self._previous

    def _correct(self, elapsed: float, camera: Camera) -> None:
        def share(time_constant_s: float) -> float:
            return 1 - math.exp(-elapsed / time_constant_s)

        seen, unseen, surprises = self.sighting, list(self._lines), []
        sides = ((seen.left_lean, seen.left_confidence), (seen.right_lean, seen.right_confidence)) if seen else ()
        for lean, confidence in sides:
            if lean is None:
                continue
            line = min(unseen, key=lambda line: abs(line.lean - lean), default=None)
            if line is not None and abs(line.lean - lean) * camera.height_m < SAME_LINE_M:
                unseen.remove(line)
                reach = (JITTER_M + elapsed * MAX_DRIFT_MPS / 2) / camera.height_m
                surprise = min(max(lean - line.lean, -reach), reach)
                surprises.append((surprise, confidence * line.trust))
                line.lean += share(POSITION_S) * surprise
            else:
                self._lines.append(line := _Line(lean))
            gain = min(share(TRUST_RISE_S), 0.3) if confidence > line.trust else share(TRUST_FALL_S)
            line.trust += gain * (confidence - line.trust)
        sure = [line.lean for line in self._lines if line not in unseen and line.trust >= SHOWN_TRUST]
        for line in unseen:
            # Beside a line that is in sight, it is an earlier mistake about that line.
            superseded = any(abs(line.lean - lean) < MIN_LANE_WIDTH for lean in sure)
            line.trust *= 0 if superseded else 1 - share(TRUST_FALL_S)
        self._lines = [line for line in self._lines if line.trust > FORGOTTEN_TRUST or line not in unseen]

        if surprises:
            surprise = _shared(surprises)
            limit = MAX_DRIFT_MPS / camera.height_m
            rate = self._lean_rate + surprise * share(POSITION_S) * share(DRIFT_S) / elapsed
            self._lean_rate = min(max(rate, -limit), limit)
        else:
            self._lean_rate *= 1 - share(TRUST_FALL_S)
        if seen and (self._shape is None or all(line.trust < SHOWN_TRUST for line in self._lines)):
            self._shape = seen
        elif seen and self._shape and surprises:
            old, gain = self._shape, share(SHAPE_S)
            # The horizon is taken as it comes: the car really does pitch that fast.
            towards_x = old.vanishing_xy[0] + gain * (seen.vanishing_xy[0] - old.vanishing_xy[0])
            self._shape = replace(
                seen,
                vanishing_xy=(towards_x, seen.vanishing_xy[1]),
                bend=old.bend + gain * (seen.bend - old.bend),
                bottom_row=max(seen.bottom_row, old.bottom_row + gain * (seen.bottom_row - old.bottom_row)),
            )


def _shared(surprises: list[tuple[float, float]]) -> float:
    """When the car drifts both lines move. One that moves alone is a seam, or a lane that widens."""
    if len(surprises) == 2 and min(weight for _, weight in surprises) > SHOWN_TRUST**2:
        (one, _), (other, _) = surprises
        return min(one, other, key=abs) if one * other > 0 else 0.0
    return sum(size * weight for size, weight in surprises) / max(sum(weight for _, weight in surprises), 1.0)


def lanes_on_ground(sighting: LaneSighting, camera: Camera, drift_mps: float | None = None) -> Lanes:
    """A row `drop` below the horizon is focal * height / drop metres ahead, which turns the fit into a parabola."""
    height, focal = camera.height_m, camera.focal_px
    heading = (sighting.vanishing_xy[0] - camera.vanishing_xy[0]) / focal
    half_curvature = sighting.bend / (focal * focal * height)
    # A pitched camera's rows are foreshortened.
    metres_a_lean = height / math.cos(camera.pitch_rad)

    def side(lean: float | None, confidence: float) -> tuple[tuple | None, GroundLine | None]:
        pixels = None if lean is None else line_pixels(sighting, lean, camera.size_wh)
        if lean is None or pixels is None:
            return None, None
        return pixels, GroundLine(lean * metres_a_lean, heading, half_curvature, confidence)

    left, left_ground = side(sighting.left_lean, sighting.left_confidence)
    right, right_ground = side(sighting.right_lean, sighting.right_confidence)
    if not (left or right):
        return Lanes()
    offset = width = None
    if left_ground and right_ground:
        offset, width = -(left_ground.c0 + right_ground.c0) / 2, right_ground.c0 - left_ground.c0
    return Lanes(left, right, left_ground, right_ground, offset, width, 2 * half_curvature, drift_mps)
