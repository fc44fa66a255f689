import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.results import Alert, Driver, Lanes, Objects, RoadObject, Scene, Speed
from edge.review.overlay import BLUE, RED, draw_cabin, draw_overlay
from edge.review.words import driver_state

LEAD = RoadObject(1, "car", 0.9, (1000, 800, 1400, 1100), 20, lead=True)
LANES = Lanes(((1100, 800), (400, 1400)), ((1300, 800), (2000, 1400)))


def drawn(*results, **options):
    picture = np.full((360, 640, 3), 100, np.uint8)
    draw_overlay(picture, results, (2560, 1440), **options)
    return picture


def test_no_results_draw_nothing():
    assert (drawn(Objects(()), Lanes(), Scene(())) == 100).all()


def test_results_land_in_the_pictures_own_pixels():
    picture = drawn(Objects((LEAD,)), LANES)
    assert tuple(picture[275, 350]) == BLUE
    assert picture[310, 300, 1] > 130 > 100 > picture[310, 300, 2], "the lane is green"
    assert (picture[240, 300] == 100).all(), "and passes under the lead"
    assert (picture[320, 40] == 100).all()


def test_the_most_urgent_alert_shows_and_colours_its_cause():
    picture = drawn(Alert("collision", 3, "car"), Alert("headway", 1, "close"), Objects((LEAD,)))
    assert tuple(picture[1, 100]) == tuple(picture[275, 350]) == RED


def test_the_speed_is_in_the_chosen_units_and_hidden_when_invalid():
    assert (drawn(Speed(50 / 3.6, 1, True)) == drawn(Speed(50.2 / 3.6, 1, True))).all()
    assert (drawn(Speed(20, 1, True)) != drawn(Speed(20, 1, True), units="mph"))[:50].any()
    assert (drawn(Speed(20, 1, False)) == drawn(Speed(30, 1, False))).all()


@pytest.mark.parametrize(
    "driver, words",
    [
        (Driver(False), "No face seen"),
        (Driver(True, eyes="closed", attentive=True), "Attentive"),
        (Driver(True, eyes="closed", attentive=False), "Eyes closed"),
        (Driver(True, looking_away=True, attentive=False), "Looking away"),
        (Driver(False, phone=True), "Phone in use"),
    ],
)
def test_the_drivers_state(driver, words):
    assert driver_state(driver)[0] == words


pixels = st.floats(-1e6, 1e6)


@given(st.integers(8, 300), st.integers(8, 300), st.tuples(*[pixels] * 4), st.text(max_size=300))
def test_anything_can_be_drawn_on_any_picture(width, height, box, text):
    picture = np.zeros((height, width, 3), np.uint8)
    lanes, driver = Lanes((box[:2], box[2:]), (box[1:3], box[::3])), Driver(True, box, 10, 10)
    draw_cabin(picture, driver)
    draw_overlay(picture, [Objects((RoadObject(1, "bus", 1, box),)), lanes, Alert("degraded", 3, text)])
    assert picture.any()
