import math
from dataclasses import replace

import cv2
import msgspec
import numpy as np
import pytest

from edge.perception.odometry import CameraFacts, Odometry
from edge.sim.script import Actor, Conditions, Motion, Road
from tests.edge.perception.odometry.driving import CAMERA, CRUISE, FACTS, column, drive_through, frames_of


def assert_reads(readings, mps, share=0.1):
    errors = np.abs(column(readings, "mps") - mps)
    assert column(readings, "valid").all()
    assert errors.max() < share * mps
    assert np.mean(errors < 2 * column(readings, "std")) > 0.9


@pytest.mark.parametrize(
    "drive",
    [
        CRUISE,
        replace(CRUISE, fps=60, duration_s=3),
        replace(CRUISE, fps=10, along=Motion.steady(0, 36), road=Road()),
        replace(CRUISE, conditions=Conditions("night", shutter_s=0.01), along=Motion.steady(0, 30), road=Road()),
        replace(CRUISE, camera=replace(CAMERA, fov_deg=110, size_wh=(640, 360)), duration_s=3.5),
        replace(CRUISE, camera=replace(CAMERA, height_m=2.5, pitch_rad=0.17), duration_s=3.5),
    ],
    ids=["day", "60 fps", "10 fps", "night and blur", "wide lens", "lorry"],
)
def test_speed_and_horizon_are_found_from_the_picture(drive):
    odometry, readings = drive_through(frames_of(drive), CameraFacts(drive.camera.fov_deg, drive.camera.height_m))
    assert_reads(readings, drive.speed_mps(0), share=0.13)
    assert odometry.calibration.pitch_deg == pytest.approx(math.degrees(drive.camera.pitch_rad), abs=0.6)
    assert odometry.calibration.yaw_deg == pytest.approx(math.degrees(drive.camera.yaw_rad), abs=1)


def test_no_reading_is_valid_and_far_off_while_the_horizon_is_unknown():
    _, readings = drive_through(frames_of(CRUISE))
    assert not readings[0][1].valid
    assert all(abs(speed.mps - 15) < 2 * speed.std for _, speed in readings if speed.valid)
    assert readings[-1][1].distance_m == pytest.approx(15 * 0.05 * column(readings, "valid", 0).sum(), rel=0.08)


def with_wiper(frames):
    for t, picture in frames:
        angle = np.pi * (1 - abs(2 * min(t % 1.2 / 0.7, 1) - 1))
        tip = round(200 + 400 * np.cos(angle)), round(300 - 400 * np.sin(angle))
        yield t, cv2.line(picture.copy(), (200, 300), tip, (10, 10, 10), 30)


def with_reflection(frames):
    reflection = cv2.resize(np.random.default_rng(0).integers(60, size=(20, 30, 3), dtype=np.uint8), CAMERA.size_wh)
    return [(t, cv2.add(picture, reflection)) for t, picture in frames]


def with_drops(frames):
    random = np.random.default_rng(0)
    return [frame for frame in frames if random.random() > 0.35]


def with_repeats(frames):
    return [(t, frames[index // 2 * 2][1]) for index, (t, _) in enumerate(frames)]


@pytest.mark.parametrize("spoil", [with_wiper, with_reflection, with_drops, with_repeats])
def test_spoilt_footage_reads_the_same(spoil):
    assert_reads(drive_through(spoil(frames_of(CRUISE)))[1], 15, share=0.13)


def test_standstill_reads_zero_while_a_van_crosses_and_reversing_is_negative():
    along = Motion(0, ((2.5, 12), (4.5, 0), (7, 0), (8, -2)))
    crossing = Actor("van", Motion(52), Motion.steady(-30, 5))
    drive = replace(CRUISE, duration_s=9.5, along=along, road=Road("town"), actors=(crossing,))
    _, readings = drive_through(frames_of(drive))
    assert column(readings, "valid", 5.5).all()
    assert (column(readings, "mps", 5.8, 7) == 0).all()
    assert column(readings, "mps", 8.8) == pytest.approx(-2, abs=0.4)


def test_yaw_rate_in_a_bend():
    _, readings = drive_through(frames_of(replace(CRUISE, road=Road("country", curvatures=((0, 1 / 80),)))))
    assert np.median(column(readings, "yaw_rate_rps")) == pytest.approx(15 / 80, rel=0.08)
    assert_reads(readings, 15)


@pytest.mark.parametrize("fault", ["black", "noise", "frozen"])
def test_a_useless_picture_is_not_valid(fault):
    frames, random = frames_of(CRUISE), np.random.default_rng(0)
    useless = {
        "black": lambda: frames[0][1] * 0,
        "noise": lambda: random.normal(20, 4, frames[0][1].shape).astype(np.uint8),
        "frozen": lambda: frames[39][1],
    }[fault]
    _, readings = drive_through([(t, picture if t < 2 else useless()) for t, picture in frames])
    assert column(readings, "valid", 1.5, 2).all()
    assert not column(readings, "valid", 4).any()


def test_an_assumed_lens_widens_the_error_bar():
    odometry, readings = drive_through(frames_of(CRUISE), CameraFacts(height_m=CAMERA.height_m))
    speed = readings[-1][1]
    assert odometry.calibration.lens_source == "assumed"
    assert speed.std > 0.3 * speed.mps > abs(speed.mps - 15)


def test_a_saved_calibration_is_used_at_once_and_a_moved_mount_is_noticed():
    saved = msgspec.structs.replace(drive_through(frames_of(CRUISE))[0].calibration, progress=1.0)
    assert Odometry(replace(FACTS, saved=saved)).calibration.pitch_deg == pytest.approx(saved.pitch_deg)
    assert not drive_through(frames_of(CRUISE), replace(FACTS, saved=saved))[0].calibration.mount_moved

    knocked = msgspec.structs.replace(saved, pitch_deg=saved.pitch_deg + 3)
    laps = [(t + 6 * lap, picture) for lap in range(3) for t, picture in frames_of(CRUISE)]
    found = drive_through(laps, replace(FACTS, saved=knocked))[0].calibration
    assert found.mount_moved
    assert found.pitch_deg == pytest.approx(saved.pitch_deg, abs=0.6)


@pytest.mark.parametrize("size_wh", [(32, 32), (33, 400), (1279, 41)])
@pytest.mark.parametrize("fov_deg", [20, 170])
def test_odd_pictures_and_times_give_finite_readings_that_can_be_stored(size_wh, fov_deg):
    random = np.random.default_rng(0)
    times = [0, 0, 0.05, 0.1, 0.08, *np.arange(0.2, 1, 0.05).tolist(), 100]
    frames = [(t, random.integers(255, size=(*size_wh[::-1], 3), dtype=np.uint8)) for t in times]
    odometry, readings = drive_through(frames, CameraFacts(fov_deg))
    assert b"null" not in msgspec.json.encode([odometry.calibration, readings])
