"""Solid things as flat, shaded faces. Corners are (right_m, up_m, ahead_m) from the thing's own origin."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.sim.lighting import Lighting

Colour = Sequence[float] | np.ndarray
Corners = Sequence[Sequence[float]] | np.ndarray
DARK = (0.0, 0.0, 0.0)
RING = np.exp(2j * np.pi * np.arange(12) / 12)


@dataclass(frozen=True)
class Mesh:
    """Faces are painted in order, or from far to near when `tangled`. Flat places are ahead + 1j * right."""

    corners: np.ndarray
    corners_up_m: np.ndarray
    spans: list[slice]
    """Each face's corners."""
    middles: np.ndarray
    middles_up_m: np.ndarray
    normals: np.ndarray
    normals_up: np.ndarray
    paints: np.ndarray
    """Each face's own colour."""
    shaded: np.ndarray
    """As the sun and the sky light it."""
    glows: np.ndarray
    brake_glows: np.ndarray
    parts: dict[str, slice]
    """The corners that each label's box encloses."""
    tangled: bool


class MeshBuilder:
    def __init__(self) -> None:
        self._corners: list[np.ndarray] = []
        self._faces: list[tuple[float, ...]] = []
        self._parts: dict[str, slice] = {}
        self._labelled = 0

    def face(
        self,
        corners: Corners,
        inside: Colour,
        paint: Colour,
        gloss: float = 0.0,
        glow: Colour = DARK,
        brake_glow: Colour = DARK,
    ) -> None:
        """A convex face, which can be seen only from the side away from the point `inside`."""
        self._corners.append(np.asarray(corners, float))
        self._faces.append((*inside, *paint, *glow, *brake_glow, gloss))

    def tube(self, start: np.ndarray, end: np.ndarray, inside: Colour, paint: Colour, gloss: float = 0.0) -> None:
        """The faces between two rings of corners."""
        for corners in np.stack([start, np.roll(start, -1, 0), np.roll(end, -1, 0), end], axis=1):
            self.face(corners, inside, paint, gloss)

    def box(self, low: Colour, high: Colour, paint: Colour) -> None:
        (x0, y0, z0), (x1, y1, z1) = low, high
        bottom, top = (np.array([(x0, y, z0), (x1, y, z0), (x1, y, z1), (x0, y, z1)]) for y in (y0, y1))
        inside = (x0 + x1) / 2, (y0 + y1) / 2, (z0 + z1) / 2
        self.tube(bottom, top, inside, paint)
        self.face(top, inside, paint)

    def label(self, name: str | None) -> None:
        """Names the faces added since the last call; None leaves them out of every box."""
        count = sum(map(len, self._corners))
        if name:
            self._parts[name] = slice(self._labelled, count)
        self._labelled = count

    def build(self, lighting: Lighting, turned_round: bool = False, tangled: bool = False) -> Mesh:
        flip = np.array([-1, 1, -1]) if turned_round else np.ones(3)
        corners = np.concatenate(self._corners) * flip
        shift = np.array([0, 0, -corners[:, 2].min() * turned_round])
        corners += shift
        counts = np.array([len(face) for face in self._corners])
        starts = counts.cumsum() - counts
        insides, paints, glows, brake_glows, gloss = np.split(np.array(self._faces), [3, 6, 9, 12], axis=1)
        middles = np.add.reduceat(corners, starts) / counts[:, None]
        normals = np.cross(corners[starts + 2] - corners[starts], corners[starts + counts - 1] - corners[starts + 1])
        outwards = np.sign(((middles - insides * flip - shift) * normals).sum(1, keepdims=True))
        normals *= outwards / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12)
        up = normals[:, 1:2]
        light = lighting.ambient * (0.85 + 0.25 * up) + lighting.sun * (normals @ lighting.to_sun).clip(0)[:, None]
        mirrored = gloss * (0.12 + up).clip(0, 0.7)
        shaded = paints * light * (1 - mirrored) + mirrored * (lighting.horizon + lighting.zenith) / 2
        spans = list(map(slice, starts.tolist(), (starts + counts).tolist()))
        corners_flat, middles_flat, normals_flat = (xyz[:, 2] + 1j * xyz[:, 0] for xyz in (corners, middles, normals))
        return Mesh(
            corners_flat, corners[:, 1], spans, middles_flat, middles[:, 1], normals_flat, normals[:, 1],
            paints, shaded, glows * lighting.lamps_on, brake_glows, self._parts, tangled,
        )  # fmt: skip


def patch(quad: np.ndarray, u0: float, u1: float, v0: float, v1: float) -> np.ndarray:
    """Part of a four-cornered face: u runs from its first corner to its second, v from its first to its last."""
    weights = [
        ((1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v) for u, v in ((u0, v0), (u1, v0), (u1, v1), (u0, v1))
    ]
    return np.array(weights) @ quad


def disc(right_m: float, up_m: float, ahead_m: float, radius_m: float) -> np.ndarray:
    """Facing sideways, as a wheel does."""
    return np.c_[np.full(len(RING), right_m), up_m + radius_m * RING.imag, ahead_m + radius_m * RING.real]
