"""The road's surface seen from above: asphalt, wear, paint and verges, as one long tile."""

from functools import cache

import cv2
import numpy as np

from edge.sim.lighting import Lighting, fractal_noise
from edge.sim.script import Road

LENGTH_M, WIDTH_M = 144.0, 32.0
ROWS, COLUMNS = 2304, 1280
ROWS_PER_M, COLUMNS_PER_M = ROWS / LENGTH_M, COLUMNS / WIDTH_M
GRAIN_CONTRAST = 0.075
VERGES = ((58, 104, 84), (72, 118, 116), (92, 128, 142), (50, 88, 62))
WHITE, YELLOW = (226, 228, 228), (62, 178, 218)


def left_edge_m(road: Road) -> float:
    return (sum(road.edges_m) - WIDTH_M) / 2


def paint_surface(road: Road, lighting: Lighting, random: np.random.Generator) -> np.ndarray:
    """Rows run along the road and repeat after LENGTH_M; columns start at `left_edge_m`."""
    across_m = left_edge_m(road) + (np.arange(COLUMNS) + 0.5) / COLUMNS_PER_M
    asphalt = random.uniform(88, 150) * random.normal(1, 0.015, 3)
    # At night the headlights are applied to the picture, since they move with the camera.
    light = np.ones(3) if lighting.dark else lighting.on_ground
    profile = (_cross_section(road, across_m, asphalt, random) * light).clip(0, 255).astype(np.uint8)
    tile = np.repeat(profile[None], ROWS, axis=0)
    _add_repairs(tile, np.searchsorted(across_m, road.edges_m), asphalt * light, random)
    _add_lines(tile, road, across_m, light, random)
    cv2.multiply(tile, _grain()[::-1] if random.random() < 0.5 else _grain(), dst=tile, scale=1 / 128)
    # The outermost columns stand for all the land beyond them.
    tile[:, :40], tile[:, -40:] = profile[0], profile[-1]
    return tile


@cache
def _grain() -> np.ndarray:
    noise = fractal_noise(np.random.default_rng(0), (COLUMNS, ROWS), octaves=8, growth=0.85)
    return cv2.cvtColor((128 * (1 + GRAIN_CONTRAST * noise)).clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR)


def _cross_section(road: Road, across_m: np.ndarray, asphalt: np.ndarray, random: np.random.Generator) -> np.ndarray:
    left, right = road.edges_m
    from_lane_middle = np.abs((across_m / road.lane_width_m + 0.5) % 1 - 0.5) * road.lane_width_m
    wheel_tracks = np.exp(-(((from_lane_middle - 0.8) / 0.3) ** 2)) * random.uniform(-0.1, 0.08)
    oil = np.exp(-((from_lane_middle / 0.3) ** 2)) * random.uniform(-0.1, 0)
    streaks = fractal_noise(random, (COLUMNS, 2), octaves=6, growth=1.2)[0] * 0.02
    in_lanes = (across_m > road.lines_m[0]) & (across_m < road.lines_m[-1])
    profile = (1 + streaks + np.where(in_lanes, wheel_tracks + oil, random.uniform(-0.1, 0.12)))[:, None] * asphalt
    outside_m = np.maximum(left - across_m, across_m - right)
    verge = np.array(VERGES[random.integers(len(VERGES))]) * random.uniform(0.8, 1.1)
    if road.setting == "town":
        profile[outside_m > 0] = np.array([150, 156, 160]) * random.uniform(0.8, 1.1)
        profile[np.abs(outside_m) < 0.08] *= 0.55
        profile[outside_m > 3] = verge
    else:
        grassed = (outside_m / 1.2 + streaks * 8).clip(0, 1)[:, None]
        profile[outside_m > 0] = (grassed * verge + (1 - grassed) * (112, 128, 138))[outside_m > 0]
    return profile


def _add_repairs(tile: np.ndarray, columns: np.ndarray, asphalt: np.ndarray, random: np.random.Generator) -> None:
    for _ in range(random.integers(2, 12)):
        row, column = random.integers(ROWS), random.integers(*columns)
        patch = tile[row : row + random.integers(15, 160), column : min(columns[1], column + random.integers(20, 110))]
        patch[:] = cv2.convertScaleAbs(patch, alpha=random.uniform(0.84, 1.1))
    for _ in range(random.integers(10, 70)):
        steps = random.normal(0, 3, (12, 2)) + ((0, 5) if random.random() < 0.5 else (10, 0))
        crack = steps.cumsum(0) + (random.integers(*columns), random.integers(ROWS))
        crack[:, 0] = crack[:, 0].clip(*columns)
        cv2.polylines(tile, [crack.astype(np.int32)], False, (asphalt * random.uniform(0.55, 0.85)).tolist())


def _add_lines(
    tile: np.ndarray, road: Road, across_m: np.ndarray, light: np.ndarray, random: np.random.Generator
) -> None:
    half_width_m, freshness = random.uniform(0.055, 0.09), random.uniform(0.65, 1.0)
    period_m = 9.0 if road.setting == "town" else 12.0
    dash_rows = round(random.uniform(3, 4.5) * ROWS_PER_M)
    left_paint = YELLOW if random.random() < 0.55 else WHITE
    for index, line_m in enumerate(road.lines_m):
        cover = ((half_width_m - np.abs(across_m - line_m)) * COLUMNS_PER_M + 0.5).clip(0, 1) * freshness
        (columns,) = cover.nonzero()
        if not len(columns):
            continue
        strip = tile[:, columns[0] : columns[-1] + 1]
        paint = np.multiply(left_paint if index == road.oncoming_lanes else WHITE, light).clip(0, 255)
        painted = strip[0] + cover[columns, None] * (paint - strip[0])
        solid = index in (0, road.oncoming_lanes, len(road.lines_m) - 1)
        rows = (np.arange(ROWS) + random.integers(ROWS)) % round(period_m * ROWS_PER_M) < dash_rows
        strip[slice(None) if solid else rows] = painted
