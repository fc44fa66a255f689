import math
from dataclasses import replace

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.labels import OBJECT_LABELS
from edge.perception.camera import Camera
from edge.perception.odometry import CameraFacts
from edge.perception.odometry.advice import scale_advice
from edge.perception.odometry.bonnet import Bonnet
from edge.perception.odometry.height import Height
from edge.perception.odometry.lenses import fov_of_camera_model
from edge.perception.odometry.mount import Axis
from edge.perception.odometry.self_calibration import SelfCalibration
from edge.perception.road.scene import Detections, LaneSighting, RoadScene, SurfaceMaps
from edge.results import Calibration

CAMERA = Camera((640, 360), 60)
SAVED = Calibration(55.0, 1.6, 3.0, -1.0, 0.2, 1.0, "calibrated", "calibrated")


def scene(boxes=(), road_rows=(25, 45)):
    drivable = np.zeros((45, 80), np.uint8)
    drivable[slice(*road_rows)] = 255
    found = Detections(np.reshape(boxes, (-1, 4)), np.ones(len(boxes)), np.full(len(boxes), OBJECT_LABELS.index("car")))
    return RoadScene(CAMERA.size_wh, found, SurfaceMaps(drivable * 0, drivable, (4, 4), 8), ())


def test_height_from_the_lane_width():
    height, lean = Height(None), 3.6 / 2 / 1.9
    assert not height.estimated
    for _ in range(100):
        height.observe(scene(), LaneSighting((320, 180), 0, -lean, lean, 1, 1, 200, 360, True), CAMERA)
    assert height.estimated
    assert height.metres == pytest.approx(1.9, rel=0.05)


def test_height_from_a_car_ahead():
    height, px_per_m = Height(None), CAMERA.focal_px / 20
    box = np.array([-0.92, 0.35, 0.92, 1.9]) * px_per_m + (320, 180, 320, 180)
    for _ in range(100):
        height.observe(scene([box]), None, CAMERA)
    assert height.metres == pytest.approx(1.9, rel=0.08)


@pytest.mark.parametrize(("last_road_row", "share"), [(45, 0), (36, 0.2)])
def test_the_bonnet_is_where_the_road_ends_when_nothing_hides_it(last_road_row, share):
    bonnet = Bonnet(0.0)
    for row in [last_road_row, 31] * 10:
        bonnet.observe(scene(road_rows=(25, row)), horizon_row=180)
    assert bonnet.share == pytest.approx(share, abs=0.01)


@given(st.lists(st.floats(-0.3, 0.3), max_size=8), st.floats(-0.15, 0.15))
def test_a_few_wild_sightings_do_not_decide_the_heading(wild, true):
    axis = Axis(None, 0.0015)
    for value in [*wild, *[true] * 80]:
        axis.observe(value, 0.007**2)
    assert axis.value == pytest.approx(true, abs=0.015)


def test_what_was_saved_survives_a_boot_without_driving():
    again = SelfCalibration(CameraFacts(model_fov_deg=66, saved=SAVED)).result()
    assert msgspec.structs.astuple(again) == pytest.approx(msgspec.structs.astuple(SAVED))


def test_a_newly_given_lens_keeps_the_horizon_and_drops_the_fitted_height():
    before, after = (SelfCalibration(CameraFacts(fov, saved=SAVED)) for fov in (None, 80))
    assert after.camera((640, 360)).vanishing_xy == pytest.approx(before.camera((640, 360)).vanishing_xy)
    assert (after.result().lens_source, after.result().height_source) == ("given", "assumed")


def test_advice_is_given_only_for_what_is_assumed():
    def advice(facts):
        return scale_advice(SelfCalibration(facts).result())

    known = CameraFacts(model_fov_deg=fov_of_camera_model("imx708_wide_noir"), height_m=1.2)
    assert advice(known) is None
    assert "--fov" in advice(replace(known, model_fov_deg=fov_of_camera_model("imx477")))
    assert "wide-angle" in advice(replace(known, model_fov_deg=fov_of_camera_model("imx219")))
    assert "--height" in advice(replace(known, height_m=None))
    assert math.isclose(known.lens()[0], 102)
