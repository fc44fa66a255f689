"""What stands beside the road: trees, buildings, street lamps and barriers."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from edge.sim import trees
from edge.sim.lighting import Lighting
from edge.sim.mesh import Mesh, MeshBuilder, patch
from edge.sim.painter import FRACTION_BITS, Placed, fixed_point, paint, paint_halos
from edge.sim.script import Drive
from edge.sim.view import View

BLOCK_M = 24.0
SEEN_M, FADE_M = 170.0, 40.0
WALLS = ((84, 98, 150), (150, 172, 190), (170, 172, 174), (108, 124, 148), (196, 204, 208), (96, 96, 104))
STEEL = np.array([150, 150, 148])
BARRIER_AHEAD_M = np.r_[0:60:4.0, 60:220:10.0]


class Prop(NamedTuple):
    place: complex
    direction: complex
    shape: Mesh | int
    """A mesh, or a kind of tree."""
    size_m: float = 0.0


class Scenery:
    def __init__(self, drive: Drive, lighting: Lighting, random: np.random.Generator) -> None:
        self._drive, self._lighting = drive, lighting
        self._trees = trees.Trees(lighting, random)
        self._wooded = random.uniform(0.3, 1.0, 2)
        setting = drive.road.setting
        self._lamps = setting == "town" or (setting == "motorway" and random.random() < 0.5)
        self._barriers = random.random(2) < {"motorway": 0.75, "country": 0.2, "town": 0}[setting]
        self._barrier_foot_m = random.choice([0.0, 0.42])
        self._block = lru_cache(maxsize=16)(self._build_block)

    def draw(self, picture: np.ndarray, view: View) -> None:
        blocks = range(max(0, int(view.along_m // BLOCK_M) - 1), int((view.along_m + SEEN_M) // BLOCK_M) + 1)
        props = [prop for block in blocks for prop in self._block(block)]
        feet = view.relative(np.array([prop.place for prop in props], complex))
        # A building counts by its far end, so that the trees along its front are painted over it.
        far_ends_m = feet.real + [prop.size_m * isinstance(prop.shape, Mesh) for prop in props]
        for index in np.argsort(-far_ends_m):
            prop, foot = props[index], feet[index]
            if isinstance(prop.shape, Mesh):
                if far_ends_m[index] > 0:
                    placed = Placed.at(prop.shape, prop.place, prop.direction, view)
                    paint(picture, placed, self._lighting, exact=False)
                    if self._lighting.dark:
                        paint_halos(picture, placed, view)
            elif abs(foot.imag) * 0.3 < foot.real < SEEN_M:
                self._trees.paint(picture, prop.shape, foot, prop.size_m, (SEEN_M - foot.real) / FADE_M, view)
        for edge_m in np.add(self._drive.road.edges_m, (-0.3, 0.3))[self._barriers]:
            self._draw_barrier(picture, edge_m, view)

    def _draw_barrier(self, picture: np.ndarray, across_m: float, view: View) -> None:
        road, foot_m = self._drive.road, self._barrier_foot_m
        steel = STEEL * self._lighting.on_ground * (1.6 if self._lighting.dark else 1)
        posts = view.relative(road.place(view.along_m // 4 * 4 + BARRIER_AHEAD_M[1:15], across_m))
        post_ends = view.project(np.repeat(posts[:, None], 2, axis=1), np.array([0.0, 0.6]))
        cv2.polylines(picture, fixed_point(post_ends), False, (steel * 0.45).tolist(), 1, cv2.LINE_AA, FRACTION_BITS)
        run = view.relative(road.place(view.along_m + BARRIER_AHEAD_M, across_m))
        for low_m, high_m, shade in ((foot_m, 0.76, 1.0), (0.54, 0.62, 0.72)):
            outline = fixed_point(np.r_[view.project(run, low_m), view.project(run[::-1], high_m)])
            cv2.fillPoly(picture, [outline], (steel * shade).tolist(), cv2.LINE_AA, FRACTION_BITS)

    def _build_block(self, block: int) -> list[Prop]:
        road, random = self._drive.road, self._drive.random(2, block)
        start_m, props = block * BLOCK_M, []

        def add(along_m: float, across_m: float, shape: Mesh | int, size_m: float) -> None:
            direction = np.exp(1j * road.heading_rad(along_m))
            props.append(Prop(complex(road.place(along_m, across_m)), direction, shape, size_m))

        for side, edge_m, wooded in zip((-1, 1), road.edges_m, self._wooded, strict=True):
            town = road.setting == "town"
            if random.random() < (0.85 if town else 0.04):
                add(start_m, edge_m + side * (5 if town else 16), _building(side, random).build(self._lighting), 22)
            for _ in range(random.binomial(1 if town else 2, wooded)):
                size_m = random.uniform(5, 8 if town else 14)
                out_m = 2.5 if town else size_m * 0.4 + random.uniform(1, 12)
                kind = int(random.integers(trees.KINDS))
                add(start_m + random.uniform(0, BLOCK_M), edge_m + side * out_m, kind - kind % 2 * town, size_m)
            if self._lamps and block % 4 == side + 1:
                add(start_m, edge_m + side * 0.8, _street_lamp(side).build(self._lighting), 0)
        return props


def _building(side: int, random: np.random.Generator) -> MeshBuilder:
    mesh, floors = MeshBuilder(), random.integers(1, 5)
    depth, length, top = side * random.uniform(8, 14), random.uniform(14, 22), 3.2 * floors + 0.8
    wall = np.array(WALLS[random.integers(len(WALLS))]) * random.uniform(0.8, 1.1)
    inside = depth / 2, top / 2, length / 2
    for (x, z), bays in (((depth, 0), 2), ((0, length), 4)):
        front = np.array([(0, 0, 0), (x, 0, z), (x, top, z), (0, top, 0)])
        mesh.face(front, inside, wall)
        mesh.face(patch(front, 0, 1, 1 - 0.35 / top, 1), inside, wall * 0.6)
        for floor, bay in np.ndindex(floors, bays):
            window = patch(front, (bay + 0.25) / bays, (bay + 0.75) / bays, *(3.2 * floor + np.array([1, 2.6])) / top)
            glow = np.array([90, 150, 180]) * random.uniform(0.4, 1) * (random.random() < 0.25)
            mesh.face(window, inside, np.array([62, 54, 48]) * random.uniform(0.6, 1.4), 0.5, glow)
    return mesh


def _street_lamp(side: int) -> MeshBuilder:
    mesh, reach = MeshBuilder(), -side * 2.2
    inside = 0, 4, 1
    mesh.face([(-0.07, 0, 0), (0.07, 0, 0), (0.04, 8, 0), (-0.04, 8, 0)], inside, STEEL * 0.75)
    mesh.face([(0, 7.95, 0), (reach, 8.5, 0), (reach, 8.55, 0), (0, 8, 0)], inside, STEEL * 0.75)
    head = [(reach - 0.35, 8.4, 0), (reach + 0.35, 8.4, 0), (reach + 0.3, 8.58, 0), (reach - 0.3, 8.58, 0)]
    mesh.face(head, inside, STEEL, glow=(170, 225, 255))
    return mesh
