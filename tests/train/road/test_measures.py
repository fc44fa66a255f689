import numpy as np
import pytest

from train.road.measures import SwitchCounter, average_precision, ego_pair, line_is_right, mark_boxes

A, B, ELSEWHERE, TINY = [0, 0, 50, 50], [100, 0, 150, 50], [300, 0, 350, 50], [200, 0, 205, 5]


@pytest.mark.parametrize(
    ("found", "expected"),
    [([], 0), ([A, B], 1), ([A], 0.5), ([ELSEWHERE, A, B], 2 / 3), ([A, A, B], 5 / 6), ([TINY, A, B], 1)],
)
def test_average_precision(found, expected):
    marks = mark_boxes(np.reshape(found, (-1, 4)), -np.arange(len(found)), np.array([A, B, TINY]), 360)
    assert average_precision([marks]) == pytest.approx(expected)


def test_the_ego_lines_are_the_steepest_and_are_matched_within_a_tolerance():
    rows = np.arange(400.0, 720, 10)
    lines = [np.c_[640 + lean * (rows - 380), rows] for lean in (-3, -1, 1.2, 3.5)]
    left, right = ego_pair(lines)
    assert (left[-1, 0], right[-1, 0]) == (310, 1036)
    assert line_is_right(left[:12] + (25, 0), left, 1280)
    assert not line_is_right(left + (32, 0), left, 1280)


def test_a_switch_counts_once_and_a_gap_not_at_all():
    counter = SwitchCounter()
    for ids in ([1], [], [1], [2], [2]):
        counter.update([7], np.array([A]), ids, np.reshape([A] * len(ids), (-1, 4)))
    assert (counter.switches, counter.matched, counter.wanted) == (1, 4, 5)
