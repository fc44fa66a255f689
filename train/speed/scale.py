"""The lens or the height that makes the measured speeds agree with reference speeds.

Speed is in proportion to focal length times height, so one drive fixes one of them.
"""

import math
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from edge.errors import UserError
from edge.perception.camera import ASSUMED_HEIGHT_M, focal_px
from edge.results import Calibration
from train.speed.drives import Drive
from train.speed.scores import MOVING_MPS, fitted_scale
from train.speed.trace import Trace, trace_of

PLAUSIBLE_HEIGHT_M, PLAUSIBLE_FOV_DEG = (0.5, 3.5), (20.0, 150.0)
MOST_ERROR_SHARE = 0.15


@dataclass(frozen=True)
class ScaleFit:
    calibration: Calibration
    median_error_share: float
    seconds: float


def fit_scale(drive: Drive) -> ScaleFit:
    if drive.fov_deg:
        trace = trace_of(replace(drive, height_m=drive.height_m or ASSUMED_HEIGHT_M))
    else:
        # Lanes and cars give the height whatever the lens, which leaves the lens to the speeds.
        first = trace_of(drive)
        scale = fitted_scale(*_usable(first))
        fov_deg = math.degrees(2 * math.atan(1 / (focal_px(2, first.calibration.fov_deg) * scale)))
        _check("a lens", fov_deg, PLAUSIBLE_FOV_DEG, "degrees wide")
        trace = trace_of(replace(drive, fov_deg=fov_deg, height_m=first.calibration.height_m))
    mps, truth = _usable(trace)
    scale, found = fitted_scale(mps, truth), trace.calibration
    error = float(np.median(np.abs(mps * scale / truth - 1)))
    if error > MOST_ERROR_SHARE:
        raise UserError(
            f"at the best scale the picture is still {error:.0%} off {drive.reference.name}: is it this drive's?"
        )
    if drive.fov_deg:
        found = msgspec.structs.replace(found, height_m=found.height_m * scale)
        _check("a camera", found.height_m, PLAUSIBLE_HEIGHT_M, "m high")
    else:
        fov_deg = math.degrees(2 * math.atan(1 / (focal_px(2, found.fov_deg) * scale)))
        found = msgspec.structs.replace(found, fov_deg=fov_deg)
    found = msgspec.structs.replace(found, lens_source="calibrated", height_source="calibrated")
    return ScaleFit(found, error, len(mps) * float(np.median(np.diff(trace.t))))


def _usable(trace: Trace) -> tuple[np.ndarray, np.ndarray]:
    usable = trace.scored & trace.valid & (trace.truth > MOVING_MPS)
    return trace.mps[usable], trace.truth[usable]


def _check(what: str, value: float, limits: tuple[float, float], unit: str) -> None:
    if not limits[0] <= value <= limits[1]:
        raise UserError(
            f"these speeds would need {what} {value:.1f} {unit}: check their --unit, and --fov and --height"
        )
