from hypothesis import given
from hypothesis import strategies as st

from edge.alerts import Alerts
from edge.alerts.episode import Episode
from edge.config.alerts import AlertSettings
from edge.results import Objects, Speed
from edge.sim.script import Motion
from tests.edge.alerts.road_stories import lanes_at, thing_ahead

OWN = Motion.steady(0, 20)


def test_the_most_urgent_comes_first_and_a_silent_camera_holds_no_alert():
    alerts, across, raised = Alerts(AlertSettings()), Motion.steady(0.3, 0.8), []
    for t in (0.0, 0.5, 0.6):
        objects = Objects((thing_ahead(t, OWN, Motion.steady(20)),))
        raised += alerts.update_road(t, Speed(20, 0.3, True), objects, lanes_at(t, across))
    assert [alert.kind for alert in raised] == ["collision", "lane_departure"]
    assert alerts.active == {"collision": 3, "lane_departure": 2}
    alerts.update_idle(2.0)
    assert "collision" not in alerts.active


def test_stages_that_give_nothing_raise_nothing():
    assert Alerts(AlertSettings()).update_road(0.0, None, None, None) == []


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 30)), max_size=12))
def test_an_episode_only_rises_to_what_has_held_and_ends_only_after_calm(runs):
    levels, episode = [level for level, frames in runs for _ in range(frames)], Episode(confirm_s=0.2, release_s=1.0)
    for frame, level in enumerate(levels):
        before, raised = episode.level, episode.update(frame / 10, level)
        assert raised == (episode.level > before)
        if raised:
            assert frame >= 2 and min(levels[frame - 2 : frame + 1]) == episode.level
        if episode.level < before:
            assert not any(levels[frame - 9 : frame + 1])
