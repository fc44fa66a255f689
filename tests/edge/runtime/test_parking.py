import numpy as np
import pytest

from edge.config import ParkingConfig
from edge.results import Speed
from edge.runtime.parking import Parking

STANDING, CREEPING, UNKNOWN = Speed(0.05, 0.1, True), Speed(-0.8, 0.1, True), Speed(0, 9, False)
random = np.random.default_rng(0)


def dark_garage():
    return random.integers(0, 30, (288, 512, 3), np.uint8)


def passing_lights():
    return random.integers(0, 200, (4, 4, 3), np.uint8).repeat(32, 0).repeat(32, 1)


def parked_after(parking, start_s, end_s, picture, speed):
    return [parking.update(t, picture(), speed) for t in np.arange(start_s, end_s, 0.2)][-1]


@pytest.mark.parametrize(
    ("picture", "speed", "parks"),
    [
        (passing_lights, STANDING, True),
        (dark_garage, UNKNOWN, True),
        (passing_lights, UNKNOWN, False),
        (dark_garage, CREEPING, False),
    ],
)
def test_only_a_standstill_parks(picture, speed, parks):
    parking = Parking(ParkingConfig(after_minutes=0.1))
    assert not parked_after(parking, 0, 5.5, picture, speed)
    assert parked_after(parking, 5.6, 7, picture, speed) == parks


def test_a_passer_by_does_not_wake_it_and_driving_off_does():
    parking = Parking(ParkingConfig(after_minutes=0.1))
    parked_after(parking, 0, 7, passing_lights, STANDING)
    assert parked_after(parking, 7, 7.3, passing_lights, CREEPING)
    assert parked_after(parking, 7.4, 8, passing_lights, STANDING)
    assert not parked_after(parking, 8, 8.9, passing_lights, CREEPING)


def test_a_covered_lens_does_not_park_while_someone_is_at_the_wheel():
    parking = Parking(ParkingConfig(after_minutes=0.1))
    parking.saw_face(0)
    assert not parked_after(parking, 0, 9, dark_garage, UNKNOWN)


def test_it_can_be_switched_off():
    assert not parked_after(Parking(ParkingConfig(False, 0.1)), 0, 9, passing_lights, STANDING)
