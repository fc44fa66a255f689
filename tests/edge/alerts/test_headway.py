import pytest

from edge.config.alerts import WarningSettings
from edge.sim.script import Motion
from tests.edge.alerts.road_stories import play, thing_ahead


def levels(own_mps, along, duration_s=20, **settings):
    own = Motion.steady(0, own_mps)
    return [alert.level for _, alert in play(duration_s, own, lambda t: thing_ahead(t, own, along), **settings)]


@pytest.mark.parametrize(
    ("own_mps", "along", "expected"),
    [
        pytest.param(25, Motion.steady(35, 25), [], id="a safe gap"),
        pytest.param(25, Motion.steady(17, 25), [1], id="too close"),
        pytest.param(25, Motion.steady(22, 24.3), [1, 2], id="ever closer"),
        pytest.param(25, Motion.steady(10, 26.5), [], id="a car that cut in draws away"),
        pytest.param(8, Motion.steady(4, 8), [], id="in a queue"),
        pytest.param(25, Motion(19, ((4, 25), (6, 26), (8, 25), (12, 25), (14, 24), (16, 25))), [1], id="at the limit"),
    ],
)
def test_headway(own_mps, along, expected):
    assert levels(own_mps, along) == expected


def test_high_sensitivity_wants_a_longer_gap():
    assert levels(25, Motion.steady(25, 25)) == []
    assert levels(25, Motion.steady(25, 25), headway=WarningSettings(sensitivity="high")) == [1]
