import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.sim.script import Motion, Road


@given(st.dictionaries(st.integers(-3, 12), st.floats(-30, 30), min_size=1, max_size=5), st.floats(0, 15))
def test_position_is_the_integral_of_the_rate(keyframes, t):
    key_times, rates = zip(*sorted(keyframes.items()), strict=True)
    steps = (np.arange(4000) + 0.5) / 4000 * t
    travelled = np.interp(steps, key_times, rates).mean() * t
    assert Motion(7.0, tuple(sorted(keyframes.items()))).position(t) == pytest.approx(7 + travelled, abs=0.01)


def test_shifts_cover_their_distance_and_end_at_rest():
    motion = Motion.shifting(1.0, (2, 5, 3.6), (7, 8, -1))
    assert [motion.position(t) for t in (1, 6, 9)] == pytest.approx([1.0, 4.6, 3.6])
    assert motion.rate(9) == 0


def test_a_constant_bend_is_a_circle_and_its_inside_is_to_the_right():
    road, along_m = Road(curvatures=((0, 1 / 200),)), np.linspace(0, 300, 7)
    centre = road.place(0.0, 200.0)
    assert np.abs(road.place(along_m, 3.0) - centre) == pytest.approx(np.full(7, 197), abs=0.01)
