"""The camera's rotation and heading from the flow of corners.

Driving moves every still point straight away from the heading (the focus of expansion), by an amount that
depends on its unknown distance. What is left across that direction is rotation. Vehicles that drive our way
obey the same rule.
"""

from dataclasses import dataclass
from statistics import median

import cv2
import numpy as np

from edge.perception.odometry.corners import Flow

TRACKING_NOISE_PX = 0.12
STRETCH_NOISE_PX = 0.25
# Tracking slips by this share of a point's own movement; on the road its patch is distorted too.
SLIP, GROUND_SLIP = 0.02, 0.15
TYPICAL_DISTANCE_HEIGHTS = 50
# How far yaw, pitch and roll rates stray from those expected, in rad/s.
RATE_SPREAD = np.array([0.2, 0.05, 0.02])
RATE_PRIOR = np.diag(RATE_SPREAD**-2 / 2)
HEADING_SPREAD = 0.1
STILL_PX = 0.2


@dataclass(frozen=True)
class Heading:
    direction: complex
    variance_xy: tuple[float, float]
    expansion_per_s: float


def rotation(flow: Flow, heading: complex, heights_per_s: float, yaw_rate_rps: float, focal_px: float) -> np.ndarray:
    """Radians of yaw (to the right), pitch (downwards) and roll (the picture turns clockwise)."""
    outwards = flow.points - heading
    radii = np.abs(outwards) + 1e-6
    # Two equations a point: along its radius, where driving adds an unknown amount, and across it.
    # Each row of the system is a rotation's field, and the last is the flow that the expected yaw leaves.
    system = np.empty((4, len(radii)), complex)
    _rotation_fields(flow.points, system)
    expected_yaw = yaw_rate_rps * flow.seconds
    system[3] = flow.moves - expected_yaw * system[0]
    rows = (system * (outwards.conj() / radii)).view(float)
    noise = (TRACKING_NOISE_PX / focal_px) ** 2
    variances = np.zeros(rows.shape[1])
    variances[::2] = 2 * np.square(radii * ((abs(heights_per_s) + 1) * flow.seconds / TYPICAL_DISTANCE_HEIGHTS))
    fields, misfit, prior = rows[:3], rows[3], RATE_PRIOR / flow.seconds**2
    for leeway in (100, 10, 2):
        normal = (fields / (misfit * misfit + (variances + leeway * noise))) @ rows.T
        angles = cv2.solve(normal[:, :3] + prior, normal[:, 3:])[1][:, 0]
        misfit = rows[3] - angles @ fields
    angles[0] += expected_yaw
    return angles


def heading_of(flow: Flow, guess: complex, angles: np.ndarray, focal_px: float) -> Heading | None:
    """Fits heading and rotation together over a stretch. None when the flow does not expand enough to say."""
    points, moves = flow.points, flow.moves
    fields = _rotation_fields(points, np.empty((3, len(points)), complex))
    prior = np.concatenate([RATE_SPREAD * flow.seconds / (1, 2, 1), [HEADING_SPREAD] * 2]) ** -2
    state = np.array([*angles, guess.real, guess.imag])
    start, prior_matrix = state * (1, 0, 1, 1, 1), np.diag(prior)
    slips = np.where(points.imag > guess.imag + 0.02, GROUND_SLIP, SLIP)
    slopes = np.empty((5, len(points)))
    for leeway in (30, 8, 2, 1, 1):
        outwards = points - complex(state[3], state[4])
        radii = np.abs(outwards) + 0.01
        onto_radius = outwards.conj() / radii
        rest = (moves - state[:3] @ fields) * onto_radius
        slopes[:3] = (fields * onto_radius).imag
        growth = rest.real / radii
        slopes[3], slopes[4] = -growth * onto_radius.imag, -growth * onto_radius.real
        variances = (STRETCH_NOISE_PX / focal_px) ** 2 + (slips * rest.real) ** 2
        weighted = slopes / (variances * leeway + rest.imag**2 / 2)
        covariance = cv2.invert(weighted @ slopes.T + prior_matrix)[1]
        state += covariance @ (weighted @ rest.imag + prior * (start - state))
    agreeing = rest.imag**2 < 4 * variances
    expanding = agreeing & (rest.real * focal_px > 1)
    if np.count_nonzero(expanding) < 4 or np.count_nonzero(agreeing) < 0.4 * len(points):
        return None
    expansion = median(growth[expanding].tolist()) / flow.seconds
    return Heading(complex(state[3], state[4]), (covariance[3, 3], covariance[4, 4]), expansion)


def still_share(flow: Flow, focal_px: float) -> float:
    """Of the corners, those that have not moved at all."""
    return np.count_nonzero(np.abs(flow.moves) < STILL_PX / focal_px) / len(flow.moves)


def _rotation_fields(points: np.ndarray, out: np.ndarray) -> np.ndarray:
    """How a radian of each rotation moves each point."""
    out[0], out[1], out[2] = -1 - points * points.real, -1j - points * points.imag, 1j * points
    return out
