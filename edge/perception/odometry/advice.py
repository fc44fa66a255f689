"""What to tell the user about a scale that rests on assumptions."""

from edge.perception.odometry.lenses import OFTEN_COPIED_FOV_DEG
from edge.results import Calibration


def scale_advice(calibration: Calibration) -> str | None:
    if calibration.height_source == "calibrated":
        return None
    if calibration.lens_source == "assumed":
        return (
            f"The lens is assumed to be {calibration.fov_deg:.0f} degrees wide, so speeds and distances may be far off:"
            " give --fov, or measure it with `dashwatch calibrate`."
        )
    if calibration.lens_source == "camera_model" and calibration.fov_deg in OFTEN_COPIED_FOV_DEG:
        return (
            f"The lens is taken to be the official module's, {calibration.fov_deg:g} degrees wide:"
            " set fov_deg to confirm it, or if yours is a wide-angle version."
        )
    if calibration.height_source == "assumed":
        return f"The camera is assumed to be {calibration.height_m:.2f} m over the road: measure it and give --height."
    return None
