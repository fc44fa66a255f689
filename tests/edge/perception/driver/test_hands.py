from types import SimpleNamespace

import numpy as np
import pytest

from edge.perception.driver.face import Face
from edge.perception.driver.hands import HandWatch
from edge.perception.driver.networks import Sighting

FACE = Face((0, 0), 100, 0, 0, 0)


def at_ear_over_time(centre=(70, 40), side=50, fingers=(0, -30), hand_score=0.8, until_s=5):
    """For each tenth of 10 s, with networks that report this palm until `until_s`."""
    now = SimpleNamespace(t=0.0)
    palm = Sighting(0.8, centre, side, [(0, 0), (0, 0), fingers])
    models = SimpleNamespace(
        palm_detection=SimpleNamespace(find=lambda *_: [palm] if now.t < until_s else []),
        hand_landmark=SimpleNamespace(look=lambda *_: None, model=SimpleNamespace(raw=lambda _: np.array(hand_score))),
    )
    watch, seen = HandWatch(models), []
    for now.t in np.arange(100) / 10:
        if watch.is_due(now.t, busy=False):
            watch.step(now.t, None, FACE)
        seen.append(watch.at_ear(now.t))
    return seen


def test_a_hand_is_seen_without_a_break_and_then_let_go():
    seen = at_ear_over_time()
    assert all(seen[1:50]) and not any(seen[76:])


@pytest.mark.parametrize(
    "palm",
    [{"centre": (20, 20)}, {"side": 18}, {"centre": (70, 150)}, {"fingers": (0, 30)}, {"hand_score": 0.05}],
    ids=["a cheek", "in the back seat", "on the wheel", "hanging down", "no hand"],
)
def test_other_palms_are_not_at_the_ear(palm):
    assert not any(at_ear_over_time(**palm))
