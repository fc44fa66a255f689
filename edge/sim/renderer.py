"""Turns a scripted drive into pictures, and says what is truly in them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from edge.perception.camera import Camera
from edge.results import Box
from edge.sim.backdrop import Backdrop
from edge.sim.ground import Ground
from edge.sim.lighting import Lighting
from edge.sim.mesh import Mesh
from edge.sim.painter import Placed, paint, paint_halos, paint_shadow
from edge.sim.people import build_cyclist, build_person
from edge.sim.scenery import Scenery
from edge.sim.script import Drive
from edge.sim.sensor import Sensor
from edge.sim.vehicles import build_vehicle
from edge.sim.view import View, pose

SEEN_M = 260.0
LONGEST_M = 14.0
BRAKE_LIGHTS_MPS2 = -0.8
POSTURES = 8
# The builder, and the metres covered in one round of postures.
ARTICULATED = {"person": (build_person, 1.5), "cyclist": (build_cyclist, 5.0)}
BONNET, NOBODY = 255, 0


@dataclass(frozen=True)
class TrueObject:
    actor: int
    """Its index in the drive's actors. A cyclist is two objects, rider and bike."""
    label: str
    box: Box
    """Cut to the picture, but whole where something hides it."""
    distance_m: float
    lateral_m: float
    closing_mps: float


@dataclass(frozen=True)
class Truth:
    camera: Camera
    """With this frame's pitching."""
    speed_mps: float
    offset_m: float
    """From the middle of the lane that the camera is over."""
    drift_mps: float
    curvature: float
    objects: tuple[TrueObject, ...]


class Renderer:
    """Frames can be asked for in any order, and are the same each time."""

    def __init__(self, drive: Drive) -> None:
        self.drive = drive
        random = drive.random(1)
        self._lighting = Lighting.of(drive.conditions.light, random)
        self._backdrop = Backdrop(drive.camera, self._lighting, random)
        self._ground = Ground(drive, self._lighting, random)
        self._scenery = Scenery(drive, self._lighting, random)
        self._sensor = Sensor(drive, self._lighting, random)
        self._meshes: dict[tuple[int, int], Mesh] = {}

    def pictures(self) -> Iterator[np.ndarray]:
        return map(self.picture, range(self.drive.frame_count))

    def view(self, frame: int) -> View:
        return View(self.drive, frame / self.drive.fps)

    def picture(self, frame: int) -> np.ndarray:
        view = self.view(frame)
        picture = self._backdrop.picture(view)
        self._ground.draw(picture, view)
        self._scenery.draw(picture, view)
        actors = self._placed_actors(view)
        for placed in actors.values():
            paint_shadow(picture, placed, self._lighting, view)
        for index, placed in actors.items():
            braking = self.drive.actors[index].along.acceleration(view.t) < BRAKE_LIGHTS_MPS2
            paint(picture, placed, self._lighting, braking)
            if self._lighting.dark:
                paint_halos(picture, placed, view, braking)
        return self._sensor.capture(picture, frame)

    def occupants(self, frame: int) -> np.ndarray:
        """For each pixel: NOBODY, BONNET, or 1 + the index of the actor seen there."""
        occupants = np.full(self.drive.camera.size_wh[::-1], NOBODY, np.uint8)
        for index, placed in self._placed_actors(self.view(frame)).items():
            placed.fill(occupants, placed.pixels_xy, [index + 1] * len(placed.faces))
        self._sensor.cover(occupants, BONNET)
        return occupants

    def truth(self, frame: int) -> Truth:
        drive, view = self.drive, self.view(frame)
        across_m, lane_m = drive.across.position(view.t), drive.road.lane_width_m
        objects = []
        for index, placed in self._placed_actors(view).items():
            actor = drive.actors[index]
            for label, corners in placed.mesh.parts.items():
                pixels = placed.pixels_xy[corners].clip(0, drive.camera.size_wh)
                (x0, y0), (x1, y1) = pixels.min(0).tolist(), pixels.max(0).tolist()
                if x1 > x0 and y1 > y0:
                    distance_m = float(placed.corners[corners].real.min())
                    lateral_m = actor.across.position(view.t) - across_m
                    closing_mps = drive.along.rate(view.t) - actor.along.rate(view.t)
                    objects.append(TrueObject(index, label, (x0, y0, x1, y1), distance_m, lateral_m, closing_mps))
        offset_m = across_m - round(across_m / lane_m) * lane_m
        curvature = float(drive.road.curvature(view.along_m))
        drift_mps = drive.across.rate(view.t)
        return Truth(view.camera, drive.speed_mps(view.t), offset_m, drift_mps, curvature, tuple(objects))

    def _placed_actors(self, view: View) -> dict[int, Placed]:
        """Those that may be in sight, by index, farthest first."""
        placed = {}
        for index, actor in enumerate(self.drive.actors):
            if -LONGEST_M < actor.along.position(view.t) - view.along_m < SEEN_M:
                place, direction = pose(self.drive.road, actor.along, actor.across, view.t)
                placed[index] = Placed.at(self._mesh(index, view.t), place, direction, view)
        in_front = [item for item in placed.items() if item[1].corners.real.max() > 1]
        # Of two that are alongside each other, the one farther to the side is behind.
        return dict(sorted(in_front, key=lambda item: -item[1].origin.real - 4 * abs(item[1].origin.imag)))

    def _mesh(self, index: int, t: float) -> Mesh:
        actor, posture = self.drive.actors[index], 0
        if actor.kind in ARTICULATED:
            travelled_m = actor.along.position(t) + actor.across.position(t)
            posture = int(travelled_m / ARTICULATED[actor.kind][1] * POSTURES) % POSTURES
        if (index, posture) not in self._meshes:
            random = self.drive.random(4, index)
            if actor.kind in ARTICULATED:
                builder = ARTICULATED[actor.kind][0](random, posture / POSTURES)
            else:
                builder = build_vehicle(actor.kind, actor.oncoming, random)
            self._meshes[index, posture] = builder.build(self._lighting, actor.oncoming, actor.kind in ARTICULATED)
        return self._meshes[index, posture]
