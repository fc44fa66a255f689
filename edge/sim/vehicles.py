"""Cars, vans, trucks and buses, no two alike. The origin is under the middle of the rear."""

from typing import NamedTuple

import numpy as np

from edge.sim.mesh import Colour, MeshBuilder, disc, patch

PAINTS = (
    (232, 232, 230), (222, 224, 226), (178, 176, 172), (150, 148, 146), (96, 92, 90), (58, 56, 56), (30, 28, 28),
    (34, 30, 28), (40, 36, 150), (36, 30, 96), (128, 72, 36), (72, 46, 30), (140, 164, 180), (56, 72, 44),
    (36, 176, 228),
)  # fmt: skip
TYRE, TRIM, UNDERSIDE = (24, 24, 25), (38, 38, 40), (13, 12, 12)
TAIL_GLOW, BRAKE_GLOW, HEAD_GLOW = (52, 64, 235), (96, 116, 255), (240, 250, 255)
REAR, FRONT, SIDES = 0, 4, (2, 6)


class Shape(NamedTuple):
    width_m: float
    length_m: float
    height_m: float
    belt_m: float
    """The height at which the windows begin."""
    boot_m: float
    rear_rake_m: float
    bonnet_m: float
    front_rake_m: float
    roof_share: float
    """Of the width."""
    wheel_m: float


CARS = (
    Shape(1.80, 4.65, 1.45, 0.99, 0.55, 0.75, 1.10, 0.85, 0.70, 0.32),  # saloon
    Shape(1.76, 4.15, 1.48, 0.98, 0.08, 0.45, 0.95, 0.85, 0.73, 0.31),  # hatchback
    Shape(1.86, 4.65, 1.70, 1.12, 0.06, 0.35, 1.10, 0.75, 0.76, 0.36),  # sport utility
)
SHAPES = {
    "car": CARS,
    "van": (Shape(1.95, 5.1, 2.0, 1.22, 0.03, 0.08, 0.8, 0.65, 0.85, 0.35),),
    "bus": (Shape(2.5, 11.5, 3.1, 1.6, 0.02, 0.04, 0.03, 0.2, 0.96, 0.48),),
}
TRUCK_CAB = Shape(2.25, 2.2, 2.6, 1.6, 0.02, 0.02, 0.15, 0.25, 0.92, 0.48)


def build_vehicle(kind: str, oncoming: bool, random: np.random.Generator) -> MeshBuilder:
    mesh = MeshBuilder()
    paint = np.array(PAINTS[random.integers(len(PAINTS))]) * random.uniform(0.88, 1.04)
    if kind == "truck":
        _truck(mesh, paint, oncoming, random)
    else:
        typical = SHAPES[kind][random.integers(len(SHAPES[kind]))]
        shape = Shape(*np.multiply(typical, random.normal(1, 0.025, len(typical))))
        axles_m = 0.19 * shape.length_m, 0.81 * shape.length_m
        _running_gear(mesh, shape, axles_m)
        _body(mesh, shape, 0.0, paint, random)
        _wheel_sides(mesh, shape, axles_m, random)
    mesh.label("car" if kind == "van" else kind)
    return mesh


def _running_gear(mesh: MeshBuilder, shape: Shape, axles_m: tuple[float, ...]) -> None:
    half, radius, length = shape.width_m / 2 - 0.03, shape.wheel_m, shape.length_m
    mesh.face([(-half, 0, 0.05), (half, 0, 0.05), (half, 0, length), (-half, 0, length)], (0, -1, 0), (26, 24, 23))
    mesh.box((0.25 - half, radius * 0.6, 0.3), (half - 0.25, radius * 1.6, length - 0.3), UNDERSIDE)
    for axle_m in axles_m:
        for outer, inner in ((half, half - 0.75 * radius), (-half, 0.75 * radius - half)):
            for z in (axle_m - 0.7 * radius, axle_m + 0.7 * radius):
                tread = [(outer, 0, z), (inner, 0, z), (inner, 2 * radius, z), (outer, 2 * radius, z)]
                mesh.face(tread, (outer, radius, axle_m), UNDERSIDE)


def _wheel_sides(mesh: MeshBuilder, shape: Shape, axles_m: tuple[float, ...], random: np.random.Generator) -> None:
    radius, rim = shape.wheel_m, np.full(3, random.uniform(70, 185))
    for right_m in (-shape.width_m / 2, shape.width_m / 2):
        for axle_m in axles_m:
            for lift, share, colour in ((1.16, 1.1, UNDERSIDE), (1, 1, TYRE), (1, 0.62, rim), (1, 0.2, TRIM)):
                mesh.face(disc(right_m, radius * lift, axle_m, radius * share), (0, radius, axle_m), colour)


def _ring(up_m: float, half_m: float, rear_m: float, front_m: float) -> np.ndarray:
    """A level slice through the body, its corners cut off. It starts at the rear's left end."""
    x, cut = half_m - 0.14, 0.2
    right = [(x, rear_m), (half_m, rear_m + cut), (half_m, front_m - cut), (x, front_m)]
    outline = [(-x, rear_m), *right, *((-across, z) for across, z in right[:0:-1])]
    return np.array([(across, up_m, z) for across, z in outline])


def _body(mesh: MeshBuilder, shape: Shape, rear_m: float, paint: np.ndarray, random: np.random.Generator) -> None:
    half, belt, front_m = shape.width_m / 2, shape.belt_m, rear_m + shape.length_m
    sill, roof_half = shape.wheel_m * 0.85, half * shape.roof_share
    cabin_rear, cabin_front = rear_m + shape.boot_m + 0.06, front_m - shape.bonnet_m
    roof_rear, roof_front = cabin_rear + shape.rear_rake_m, cabin_front - shape.front_rake_m
    rings = [
        _ring(sill, half - 0.05, rear_m + 0.1, front_m - 0.1),
        _ring(sill + 0.14, half - 0.005, rear_m + 0.01, front_m - 0.01),
        _ring(belt * 0.6, half, rear_m, front_m),
        _ring(belt * 0.65, half - 0.01, rear_m + 0.05, front_m - 0.04),
        _ring(belt * 0.94, half - 0.035, rear_m + 0.06, front_m - 0.12),
        _ring(belt + 0.03, half - 0.09, cabin_rear, cabin_front),
        _ring(shape.height_m - 0.06, roof_half, roof_rear, roof_front),
        _ring(shape.height_m, roof_half - 0.14, roof_rear + 0.2, roof_front - 0.2),
    ]
    inside = (0, belt * 0.7, (roof_rear + roof_front) / 2)
    valance = TRIM if random.random() < 0.6 else paint * 0.55
    for band, colour in enumerate((valance, paint * 0.82, paint, paint * 0.95, paint, paint, paint)):
        mesh.tube(rings[band], rings[band + 1], inside, colour, gloss=0.45 * (band > 0))
    mesh.face(rings[-1], inside, paint, gloss=0.45)

    def panel(band: int, side: int) -> np.ndarray:
        return np.concatenate([rings[band][[side, (side + 1) % 8]], rings[band + 1][[(side + 1) % 8, side]]])

    glass, glass_gloss = np.array([34, 31, 27]) * random.uniform(0.6, 1.5), random.uniform(0.08, 0.5)
    for end in (REAR, FRONT):
        mesh.face(patch(panel(5, end), -0.02, 1.02, 0.1, 0.93), inside, glass, glass_gloss * 0.6)
        mesh.face(patch(panel(5, end), -0.02, 1.02, 0.62, 0.93), inside, glass, glass_gloss)
    panes = np.linspace(0.03, 0.99, 8 if shape.length_m > 7 else 3 if shape.boot_m > 0.3 else 4)
    for side in SIDES:
        for start, stop in zip(panes, panes[1:], strict=False):
            mesh.face(patch(panel(5, side), start, stop - 0.03, 0.06, 0.9), inside, glass, glass_gloss)
            mesh.face(patch(panel(3, side), start * 0.7 + 0.15, start * 0.7 + 0.155, -1, 1), inside, paint * 0.5)
    for sign in (-1, 1):
        x, z = sign * half, cabin_front - 0.35
        mesh.box((x - 0.08, belt + 0.02, z), (x + 0.08, belt + 0.14, z + 0.08), paint * 0.6)

    lamp_share, lamp_low, red = random.uniform(0.1, 0.27), random.uniform(0.15, 0.55), (26, 22, random.uniform(95, 170))
    for start, stop in ((-0.05, lamp_share), (1 - lamp_share, 1.05)):
        mesh.face(patch(panel(3, REAR), start, stop, lamp_low, 0.97), inside, red, 0.1, TAIL_GLOW, BRAKE_GLOW)
        mesh.face(patch(panel(3, FRONT), start, stop, 0.45, 0.97), inside, (205, 205, 200), 0.3, HEAD_GLOW)
    for corner in (1, 7):
        mesh.face(patch(panel(3, corner), 0, 1, lamp_low, 0.97), inside, red, 0.1, np.multiply(TAIL_GLOW, 0.6))
    mesh.face(patch(panel(5, REAR), 0.4, 0.6, 0.93, 1), inside, (24, 20, 70), brake_glow=BRAKE_GLOW)
    mesh.face(patch(panel(3, FRONT), 0.28, 0.72, 0.1, 0.85), inside, TYRE)
    mesh.face(patch(panel(1, FRONT), 0.15, 0.85, 0, 0.6), inside, TYRE)
    mesh.face(patch(panel(3, REAR), 0.33, 0.67, 0.62, 0.72), inside, (150, 150, 150) if paint[1] < 90 else paint * 0.5)
    plate = panel(3, REAR) if random.random() < 0.65 else panel(1, REAR)
    if shape is not TRUCK_CAB:
        _number_plate(mesh, patch(plate, 0.38, 0.62, 0.08, 0.55), inside, random)


def _number_plate(mesh: MeshBuilder, corners: np.ndarray, inside: Colour, random: np.random.Generator) -> None:
    colour = np.array((215, 215, 212) if random.random() < 0.65 else (60, 180, 220))
    mesh.face(corners, inside, colour, glow=colour * 0.5)
    for start in (0.1, 0.54):
        mesh.face(patch(corners, start, start + 0.36, 0.3, 0.7), inside, colour * 0.45)


def _truck(mesh: MeshBuilder, paint: np.ndarray, oncoming: bool, random: np.random.Generator) -> None:
    half, length, top = random.uniform(1.15, 1.27), random.uniform(5, 11), random.uniform(3.1, 3.9)
    whole = TRUCK_CAB._replace(width_m=2 * half, length_m=length + TRUCK_CAB.length_m)
    axles_m = 1.3, 2.4, length + 1.1
    load = np.array(PAINTS[random.integers(3)]) if random.random() < 0.7 else paint
    _running_gear(mesh, whole, axles_m)
    # Whichever of cab and load is nearer is painted last.
    if oncoming:
        _load(mesh, half, length, top, load, random)
    _body(mesh, TRUCK_CAB, length, paint, random)
    _wheel_sides(mesh, whole, axles_m, random)
    if not oncoming:
        _load(mesh, half, length, top, load, random)


def _load(
    mesh: MeshBuilder, half: float, length: float, top: float, load: np.ndarray, random: np.random.Generator
) -> None:
    mesh.box((-half, 1.0, 0), (half, top, length), load)
    inside = (0, 2, length / 2)
    rear = np.array([(-half, 1.0, 0), (half, 1.0, 0), (half, top, 0), (-half, top, 0)])
    for start in (0.0, 0.3, 0.49, 0.68, 0.98):
        mesh.face(patch(rear, start, start + 0.02, 0, 1), inside, load * 0.6)
    mesh.face(patch(rear, 0, 1, 0.97, 1), inside, load * 0.65)
    mesh.face(patch(rear, 0, 1, -0.09, 0.02), inside, TRIM)
    mesh.face(patch(rear, 0.04, 0.96, -0.22, -0.18), inside, (90, 90, 130))
    for start in (0.03, 0.85):
        mesh.face(patch(rear, start, start + 0.12, -0.07, -0.01), inside, (26, 22, 150), 0, TAIL_GLOW, BRAKE_GLOW)
    _number_plate(mesh, patch(rear, 0.42, 0.58, -0.07, -0.01), inside, random)
    livery = PAINTS[random.integers(8, len(PAINTS))]
    for x in (-half, half):
        side = np.array([(x, 1.0, 0), (x, 1.0, length), (x, top, length), (x, top, 0)])
        mesh.face(patch(side, 0.2, 0.75, 0.45, 0.7), inside, livery)
