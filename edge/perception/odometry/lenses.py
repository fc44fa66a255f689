"""Horizontal fields of view of the Raspberry Pi's cameras over the whole sensor, by libcamera's name for each."""

# The HQ (imx477) and Global Shutter (imx296) cameras take any lens, so they are not here.
FOV_DEG = {"ov5647": 53.5, "imx219": 62.2, "imx708": 66.0, "imx708_wide": 102.0, "imx500": 66.3}
# Other makers sell these sensors behind far wider lenses, which software cannot tell apart.
OFTEN_COPIED_FOV_DEG = (FOV_DEG["ov5647"], FOV_DEG["imx219"])


def fov_of_camera_model(model: str) -> float | None:
    return FOV_DEG.get(model.lower().removesuffix("_noir"))
