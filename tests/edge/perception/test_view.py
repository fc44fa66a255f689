import cv2
import numpy as np
import pytest

from edge.perception.view import ViewCheck, view_of

NOISE = np.random.default_rng(0).normal(0, 5, (360, 640, 3))


def noisy(picture):
    return (picture + NOISE).clip(0, 255).astype(np.uint8)


def night_road():
    picture = np.full((360, 640, 3), 6, np.uint8)
    cv2.ellipse(picture, (320, 330), (190, 90), 0, 0, 360, (45,) * 3, -1)
    for x in (120, 520):
        cv2.line(picture, (320, 190), (x, 359), (110,) * 3, 5)
    return picture


@pytest.mark.parametrize(
    ("picture", "view"),
    [
        (noisy(6), "dark"),
        (noisy(130), "blocked"),
        (noisy(255), "blocked"),
        (noisy(np.linspace(40, 200, 640)[:, None] * (0.3, 0.4, 1)), "blocked"),  # a finger, lit from behind
        (noisy(night_road()), "clear"),
    ],
)
def test_views(picture, view):
    assert view_of(picture) == view


def test_it_looks_twice_a_second():
    check = ViewCheck()
    assert [check.update(t, night_road() if t == 0 else noisy(6)) for t in (0, 0.3, 0.6)] == ["clear", "clear", "dark"]
