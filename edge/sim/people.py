"""People on foot and on bicycles. `phase` is how far through a stride, or a turn of the pedals, they are."""

import math

import numpy as np

from edge.sim.mesh import RING, Colour, MeshBuilder, disc

TOPS = (
    (36, 34, 34), (70, 50, 36), (210, 210, 208), (44, 42, 165), (150, 100, 50), (110, 110, 112), (60, 92, 70),
    (50, 190, 215), (120, 150, 175),
)  # fmt: skip
TROUSERS = ((32, 30, 30), (96, 66, 46), (64, 46, 34), (110, 135, 150), (72, 72, 74))
SKINS = ((150, 176, 218), (116, 150, 196), (80, 112, 158), (52, 72, 104))
BLACK = (26, 25, 25)
SECTION = RING[::2]


class _Outfit:
    def __init__(self, random: np.random.Generator) -> None:
        self.top, self.trousers, self.skin = (kinds[random.integers(len(kinds))] for kinds in (TOPS, TROUSERS, SKINS))
        self.hair = np.array([30, 38, 50]) * random.uniform(0.5, 2.0)
        self.sleeve = self.top if random.random() < 0.65 else self.skin
        self.size, self.girth = random.normal(1, 0.045), random.uniform(0.95, 1.25)


def build_person(random: np.random.Generator, phase: float) -> MeshBuilder:
    mesh, outfit = MeshBuilder(), _Outfit(random)
    hip, neck = np.array([0, 0.9, 0]) * outfit.size, np.array([0, 1.47, 0.02]) * outfit.size
    for side in (-1, 1):
        swing = side * math.sin(math.tau * phase)
        lift = max(0.0, side * math.cos(math.tau * phase))
        knee = np.array([side * 0.1, hip[1] * 0.54, 0.2 * swing + 0.1 * lift])
        _leg(mesh, outfit, hip + (side * 0.09, 0, 0), knee, np.array([side * 0.11, 0.05 + 0.08 * lift, 0.33 * swing]))
        hand = np.array([side * 0.26, hip[1] - 0.08, 0.06 - 0.22 * swing])
        _arm(mesh, outfit, neck + (side * 0.2, -0.05, 0), hand)
    _trunk(mesh, outfit, hip, neck)
    mesh.label("person")
    return mesh


def build_cyclist(random: np.random.Generator, phase: float) -> MeshBuilder:
    mesh, outfit = MeshBuilder(), _Outfit(random)
    frame = TOPS[random.integers(len(TOPS))]
    rear_hub, crank, saddle, stem, front_hub = (
        np.array([0, up, ahead]) for up, ahead in ((0.34, 0.34), (0.3, 0.78), (0.95, 0.6), (1.0, 1.25), (0.34, 1.42))
    )
    for hub in (rear_hub, front_hub):
        rim = disc(0, hub[1], hub[2], 0.32)
        for start, end in zip(rim, np.roll(rim, 1, 0), strict=True):
            _limb(mesh, start, end, 0.028, 0.028, BLACK)
    for start, end in ((rear_hub, saddle), (rear_hub, crank), (crank, saddle), (crank, stem), (front_hub, stem)):
        _limb(mesh, start, end, 0.022, 0.022, frame)
    _limb(mesh, stem - (0.29, 0, 0), stem + (0.29, 0, 0), 0.018, 0.018, BLACK)
    mesh.label("bike")
    neck = saddle + (0, 0.52 * outfit.size, 0.28)
    for side in (-1, 1):
        turn = side * 0.17 * np.exp(1j * math.tau * phase)
        knee = np.array([side * 0.17, 0.72 + 0.7 * turn.imag, 0.95])
        _leg(mesh, outfit, saddle + (side * 0.1, 0.03, 0), knee, crank + (side * 0.15, turn.imag, turn.real))
        _arm(mesh, outfit, neck + (side * 0.2, -0.05, 0), stem + (side * 0.27, 0.02, 0))
    _trunk(mesh, outfit, saddle, neck)
    mesh.label("rider")
    return mesh


def _leg(mesh: MeshBuilder, outfit: _Outfit, hip: np.ndarray, knee: np.ndarray, ankle: np.ndarray) -> None:
    _limb(mesh, hip, knee, 0.1 * outfit.girth, 0.07, outfit.trousers)
    _limb(mesh, knee, ankle, 0.07, 0.05, outfit.trousers)
    mesh.box(ankle - (0.05, 0.05, 0.07), ankle + (0.05, 0.03, 0.17), BLACK)


def _arm(mesh: MeshBuilder, outfit: _Outfit, shoulder: np.ndarray, hand: np.ndarray) -> None:
    elbow = (shoulder + hand) / 2 + (0.15 * shoulder[0], 0, -0.05)
    wrist = hand + (elbow - hand) * 0.25
    _limb(mesh, shoulder, elbow, 0.06, 0.05, outfit.top)
    _limb(mesh, elbow, wrist, 0.048, 0.038, outfit.sleeve)
    _limb(mesh, wrist, hand, 0.038, 0.03, outfit.skin)


def _trunk(mesh: MeshBuilder, outfit: _Outfit, hip: np.ndarray, neck: np.ndarray) -> None:
    chest = neck + (hip - neck) * 0.12
    _limb(mesh, hip - (0, 0.03, 0), chest, 0.18 * outfit.girth, 0.2 * outfit.girth, outfit.top, depth_share=0.72)
    _limb(mesh, chest, neck + (0, 0.02, 0), 0.2 * outfit.girth, 0.06, outfit.top, depth_share=0.72)
    for low, high, start_m, end_m, colour in (
        (0.01, 0.1, 0.05, 0.088, outfit.skin),
        (0.1, 0.17, 0.088, 0.098, outfit.skin),
        (0.17, 0.24, 0.102, 0.088, outfit.hair),
        (0.24, 0.28, 0.088, 0.02, outfit.hair),
    ):
        _limb(mesh, neck + (0, low, 0.01), neck + (0, high, 0.01), start_m, end_m, colour)


def _limb(
    mesh: MeshBuilder,
    start: np.ndarray,
    end: np.ndarray,
    start_radius_m: float,
    end_radius_m: float,
    colour: Colour,
    depth_share: float = 1.0,
) -> None:
    x, y, z = end - start
    length = math.hypot(y, z)
    first, second = ((1, 0, 0), (0, -z / length, y / length)) if length > abs(x) else ((0, 1, 0), (0, 0, 1))
    section = np.outer(SECTION.real, first) + np.outer(SECTION.imag * depth_share, second)
    mesh.tube(start + section * start_radius_m, end + section * end_radius_m, (start + end) / 2, colour)
