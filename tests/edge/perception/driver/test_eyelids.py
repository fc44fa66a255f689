import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.perception.driver.eyelids import Eyelids

FPS = 20


def play(*parts):
    """Each part is (seconds, aspect or None for unseen[, narrowing]). Gives each frame's state."""
    eyelids, states = Eyelids(), []
    for seconds, aspect, *narrowing in parts:
        for _ in range(round(seconds * FPS)):
            t = len(states) / FPS
            if aspect is None:
                eyelids.unseen(t)
            else:
                eyelids.update(t, aspect, aspect if len(states) % 3 == 0 else None, *narrowing)
            states.append((eyelids.eyes, eyelids.blink_s, eyelids.perclos))
    return states


def test_a_blink_is_reported_once_with_its_length():
    states = play((2, 0.3), (0.25, 0.18), (1, 0.3))
    assert [blink_s for _, blink_s, _ in states if blink_s] == [pytest.approx(0.25)]


def test_closure_is_against_the_persons_own_eyes():
    assert play((3, 0.38), (1, 0.27))[-1][0] == "closed"
    assert play((3, 0.28), (1, 0.27))[-1][0] == "open"


def test_a_long_sleep_never_becomes_the_new_normal():
    assert {eyes for eyes, _, _ in play((2, 0.3), (120, 0.2))[2 * FPS :]} == {"closed"}


def test_a_new_driver_is_not_judged_by_the_last_ones_eyes():
    assert {eyes for eyes, _, _ in play((5, 0.38), (8, None), (3, 0.27))[-3 * FPS :]} == {"open"}


def test_a_lasting_squint_does_not_alarm_for_ever():
    assert play((5, 0.34), (20, 0.27))[-1][0] == "open"


def test_eyes_shut_from_the_first_frame_are_closed():
    assert {eyes for eyes, _, _ in play((5, 0.2))} == {"closed"}


def test_a_strangers_narrow_eyes_are_never_called_closed():
    states = [eyes for eyes, _, _ in play((5, 0.245))]
    assert (states[0], states[-1]) == ("unknown", "open") and "closed" not in states


def test_very_narrow_eyes_are_learned_in_the_end():
    assert play((13, 0.22))[-1][0] == "open"
    assert play((13, 0.22), (1, 0.14))[-1][0] == "closed"


def test_a_turned_head_may_measure_narrower():
    assert play((3, 0.3), (1, 0.24, 0.85))[-1][0] == "open"
    assert play((3, 0.3), (1, 0.24))[-1][0] == "closed"


def test_lowered_lids_are_open_for_someone_whose_blinks_go_much_deeper():
    blinks = [(1, 0.3), (0.2, 0.1)] * 8
    assert play(*blinks, (1, 0.3), (1, 0.245))[-1][0] == "open"
    assert play(*blinks, (1, 0.3), (1, 0.12))[-1][0] == "closed"


def test_perclos_counts_slow_closures_and_not_blinks():
    assert play((10, 0.3))[-1][2] is None
    assert play(*[(1, 0.3), (0.25, 0.18)] * 40)[-1][2] == 0
    assert play(*[(4, 0.3), (1, 0.18)] * 20)[-1][2] == pytest.approx(0.2, abs=0.02)


@given(st.lists(st.tuples(st.floats(0.05, 4), st.none() | st.floats(0, 0.6)), min_size=1, max_size=12))
def test_unseen_eyes_are_always_unknown(parts):
    unseen = [aspect is None for seconds, aspect in parts for _ in range(round(seconds * FPS))]
    states = play(*parts)
    assert all(eyes == "unknown" for (eyes, _, _), hidden in zip(states, unseen, strict=True) if hidden)
    assert all(perclos is None or 0 <= perclos <= 1 for _, _, perclos in states)
