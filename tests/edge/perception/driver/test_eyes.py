import pytest

from edge.perception.driver.eyes import narrowing
from edge.perception.driver.face import Face, Features, Opening


@pytest.mark.parametrize(
    ("width", "aspect", "allowed"),
    [(42, 0.03, False), (52, 0.2, True), (40, 0.2, False), (38, 0.8, False)],
    ids=["at rest", "laughing", "asleep with the mouth open", "yawning"],
)
def test_only_a_laugh_excuses_narrow_eyes(width, aspect, allowed):
    eyes = Opening((0, 0), 28, 0, 0.2), Opening((60, 0), 28, 0, 0.2)
    face = Face((30, 30), 150, 0, 0, 0, Features(eyes, Opening((30, 70), width, 0, aspect), (30, 40)))
    assert (narrowing(face, 0) < 1) == allowed
