"""Puts meshes, shadows and lamps on the picture."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from edge.sim.lighting import Lighting
from edge.sim.mesh import Mesh
from edge.sim.view import View

FRACTION_BITS = 4
# Small things are drawn enlarged to about this size, so that they grow smoothly as they come nearer.
SUPERSAMPLED_PX, MAX_SUPERSAMPLING = 150, 8
HAZE_M = 900.0
HALO_M = 0.55


@dataclass(frozen=True)
class Placed:
    """A mesh in front of the camera."""

    mesh: Mesh
    origin: complex
    direction: complex
    corners: np.ndarray
    pixels_xy: np.ndarray
    faces: np.ndarray
    """Those turned towards the camera, in painting order."""

    @classmethod
    def at(cls, mesh: Mesh, place: complex, direction: complex, view: View) -> "Placed":
        origin, direction = complex(view.relative(place)), direction / view.direction
        corners = origin + mesh.corners * direction
        sight, sight_up = mesh.middles + origin / direction, mesh.middles_up_m - view.camera.height_m
        (faces,) = np.nonzero((sight * mesh.normals.conj()).real + sight_up * mesh.normals_up < 0)
        if mesh.tangled:
            faces = faces[np.argsort(-np.abs(sight[faces]))]
        return cls(mesh, origin, direction, corners, view.project(corners, mesh.corners_up_m), faces)

    def fill(self, canvas: np.ndarray, pixels_xy: np.ndarray, colours: list, line_type: int = cv2.LINE_8) -> None:
        points, spans = fixed_point(pixels_xy), self.mesh.spans
        for face, colour in zip(self.faces.tolist(), colours, strict=True):
            cv2.fillConvexPoly(canvas, points[spans[face]], colour, line_type, FRACTION_BITS)


def paint(picture: np.ndarray, placed: Placed, lighting: Lighting, braking: bool = False, exact: bool = True) -> None:
    """Without `exact`, edges are smoothed more cheaply and may be half a pixel out."""
    region, corner_xy = region_around(picture, placed.pixels_xy)
    if not region.size:
        return
    mesh, faces = placed.mesh, placed.faces
    colours = mesh.shaded[faces]
    if lighting.dark:
        colours = colours + mesh.paints[faces] * 0.6 * lighting.beam(np.asarray(placed.origin))
    glows = np.maximum(mesh.glows[faces], mesh.brake_glows[faces] * braking)
    colours = np.maximum(colours + (lighting.horizon - colours) * min(1.0, abs(placed.origin) / HAZE_M), glows)
    height, width = region.shape[:2]
    scale = min(MAX_SUPERSAMPLING, math.ceil(SUPERSAMPLED_PX / max(width, height))) if exact else 1
    if scale == 1:
        placed.fill(region, placed.pixels_xy - corner_xy, colours.tolist(), cv2.LINE_AA)
    else:
        canvas = cv2.resize(region, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST)
        placed.fill(canvas, (placed.pixels_xy - corner_xy) * scale, colours.tolist())
        region[:] = cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA)


def paint_halos(picture: np.ndarray, placed: Placed, view: View, braking: bool = False) -> None:
    """The bloom that a lens puts around each lamp in the dark."""
    mesh = placed.mesh
    glows = np.maximum(mesh.glows, mesh.brake_glows * braking)
    for face in placed.faces[glows[placed.faces].max(1) > 200]:
        ahead_m = (placed.origin + mesh.middles[face] * placed.direction).real
        radius = min(40.0, 3 + HALO_M * view.camera.focal_px / max(ahead_m, 1.0))
        middle = placed.pixels_xy[mesh.spans[face]].mean(0)
        region, corner_xy = region_around(picture, np.array([middle - radius, middle + radius]), 0)
        if region.size:
            x, y = middle - corner_xy - 0.5
            spread = np.hypot(np.arange(region.shape[1]) - x, np.arange(region.shape[0])[:, None] - y) / radius
            cv2.add(region, ((1 - spread).clip(0)[..., None] ** 2.5 * (0.8 * glows[face])).astype(np.uint8), dst=region)


def paint_shadow(picture: np.ndarray, placed: Placed, lighting: Lighting, view: View) -> None:
    if lighting.sun < 0.2:
        return
    right, up, ahead = lighting.to_sun
    cast = placed.corners - placed.mesh.corners_up_m * complex(ahead, right) / up * placed.direction
    outline = cv2.convexHull(view.project(cast).astype(np.float32))[:, 0]
    region, corner_xy = region_around(picture, outline)
    if region.size:
        kept = np.full_like(region, 255)
        share = 255 * 0.72 * lighting.ambient / lighting.on_ground * (1.08, 1, 0.95)
        cv2.fillConvexPoly(kept, fixed_point(outline - corner_xy), share.tolist(), cv2.LINE_AA, FRACTION_BITS)
        cv2.multiply(region, kept, dst=region, scale=1 / 255)


def region_around(picture: np.ndarray, pixels_xy: np.ndarray, margin: int = 1) -> tuple[np.ndarray, tuple[int, int]]:
    """The part of the picture that holds these points, which may be empty, and its top left corner."""
    x, y, width, height = cv2.boundingRect(pixels_xy.astype(np.float32))
    left, top = max(0, x - margin), max(0, y - margin)
    return picture[top : max(0, y + height + margin), left : max(0, x + width + margin)], (left, top)


def fixed_point(pixels_xy: np.ndarray) -> np.ndarray:
    # OpenCV counts from the middle of the first pixel, the camera from its corner.
    return np.rint((pixels_xy - 0.5) * (1 << FRACTION_BITS)).astype(np.int32)
