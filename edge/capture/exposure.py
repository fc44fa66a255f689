"""Exposure metered on the road, with a capped shutter.

Left to itself a camera meters the sky by day, and at night opens the shutter until the road is a smear. libcamera
can be told otherwise only through a tuning file, which it reads once for all cameras.
"""

from dataclasses import dataclass

import numpy as np

# Of the picture: below the horizon, above the bonnet, and clear of the verges.
ROAD_ROWS = 0.52, 0.8
ROAD_COLUMNS = 0.25, 0.75
TARGET_LEVEL = 105
# A picture's level goes about as the square root of the light, so a power of 1 makes good half of the error.
CORRECTION_POWER = 1.0
MAX_CORRECTION = 4.0
# Small errors are left alone, since a brightness that never rests disturbs the optical flow.
TOLERANCE = 0.08


@dataclass(frozen=True)
class ExposureLimits:
    shutter_us: tuple[float, float]
    gain: tuple[float, float]


def next_exposure(
    picture: np.ndarray, shutter_us: float, gain: float, limits: ExposureLimits
) -> tuple[int, float] | None:
    """From the settings that this picture was taken with, so the sensor's delay cannot make it swing. None: keep."""
    (top, bottom), (left, right) = (
        (round(share * side) for share in shares)
        for shares, side in zip((ROAD_ROWS, ROAD_COLUMNS), picture.shape, strict=False)
    )
    level = max(float(picture[top:bottom:8, left:right:8, 1].mean()), 1.0)
    if abs(level / TARGET_LEVEL - 1) < TOLERANCE and shutter_us <= limits.shutter_us[1]:
        return None
    light = shutter_us * gain * min((TARGET_LEVEL / level) ** CORRECTION_POWER, MAX_CORRECTION)
    shutter_us = float(np.clip(light / limits.gain[0], *limits.shutter_us))
    return round(shutter_us), float(np.clip(light / shutter_us, *limits.gain))
