import random
import time
from dataclasses import replace
from itertools import cycle, islice

import numpy as np
import pytest

from edge.capture.frames import PictureSource
from edge.config import Config, RoadConfig
from edge.model_store import FaceModelsMissing, ModelStore
from edge.perception.camera import Camera
from edge.perception.road.perception import RoadPerception
from edge.perception.tracking.tracker import Tracker
from edge.results import Alert, Driver, Lanes, Notice, Objects, Scene, Snapshot, Speed, Timing
from edge.runtime import pipeline
from edge.runtime.models import Models
from edge.runtime.replay import replay_events
from edge.runtime.simulation import simulated_events
from edge.sim.renderer import Renderer
from edge.sim.script import Actor, Drive, Motion, Road

CONFIG = Config(road=RoadConfig(fov_deg=62, height_m=1.3))


def source(pictures, fps=20):
    return PictureSource("test", pictures, pictures[0].shape[1::-1], fps)


def results(frames, *kinds):
    return [event.result for events in frames for event in events if isinstance(event.result, kinds)]


def test_every_frame_has_every_result(traffic, models):
    frames = list(replay_events(CONFIG, source(traffic), models=models))
    for index, events in enumerate(frames):
        assert {(event.camera, event.frame, event.t) for event in events} == {("road", index, index / 20)}
        assert {Speed, Objects, Lanes, Scene} <= {type(event.result) for event in events}
        assert set(events[-1].result.stage_ms) == {"road_network", "speed", "lanes", "tracking", "alerts"}
    assert len(frames) == len(traffic)
    assert results(frames, Objects)[-1].objects


def test_results_do_not_depend_on_which_thread_is_quicker(traffic, models, monkeypatch):
    quick = results(replay_events(CONFIG, source(traffic), models=models), Speed, Objects, Lanes, Scene)
    see = RoadPerception.see
    monkeypatch.setattr(RoadPerception, "see", lambda *given: time.sleep(random.random() / 50) or see(*given))
    assert results(replay_events(CONFIG, source(traffic), models=models), Speed, Objects, Lanes, Scene) == quick


def test_results_are_in_the_sources_pixels(traffic, models):
    class Shrunk(PictureSource):
        def __iter__(self):
            return (replace(frame, source_wh=(1536, 864)) for frame in super().__iter__())

    plain = results(replay_events(CONFIG, source(traffic[:10]), models=models), Objects)[-1].objects
    large = results(replay_events(CONFIG, Shrunk("test", traffic[:10], (1536, 864), 20), models=models), Objects)[-1]
    assert np.array([one.box for one in large.objects]) == pytest.approx(3 * np.array([one.box for one in plain]))
    assert [one.distance_m for one in large.objects] == [one.distance_m for one in plain] != []


class Sleeper:
    def __init__(self, *_):
        pass

    def update(self, t, picture, speed):
        return Driver(face=True, eyes="closed", looking_away=False, attentive=False)


def test_two_sources_run_in_order_of_time_until_the_longer_ends(traffic, models, monkeypatch):
    monkeypatch.setattr(pipeline, "DriverMonitor", Sleeper)
    cabin = source([np.full_like(traffic[0], 90)] * 120, fps=10)
    frames = list(replay_events(CONFIG, source(traffic[:16], fps=5), cabin, replace(models, driver="models")))
    times = [events[-1].t for events in frames]
    assert (len(times), times) == (136, sorted(times))
    kinds = {alert.kind for alert in results(frames, Alert)}
    assert "drowsiness" in kinds and "degraded" not in kinds
    assert {event.camera for events in frames for event in events if isinstance(event.result, Snapshot)} == {"road"}


def test_without_face_models_the_road_runs_on_and_says_why(traffic, monkeypatch):
    def offline(*_):
        raise FaceModelsMissing("no network")

    monkeypatch.setattr(ModelStore, "face_model", offline)
    frames = list(replay_events(CONFIG, source(traffic[:3]), source(traffic[:3])))
    assert len(results(frames, Objects)) == 3
    assert results(frames, Notice) == [Notice("driver", "not watched: no network")]
    with pytest.raises(FaceModelsMissing):
        Models.load(CONFIG, ["cabin"])


def test_a_stage_that_throws_is_logged_isolated_and_announced(traffic, models, monkeypatch):
    monkeypatch.setattr(Tracker, "update", lambda *_: 1 / 0)
    frames = list(replay_events(CONFIG, source(list(islice(cycle(traffic), 45)), fps=5), models=models))
    assert len(results(frames, Speed)) == len(results(frames, Lanes)) == 45
    assert {timing.skipped for timing in results(frames, Timing)} == {("tracking",)}
    notice, alert = results(frames, Notice, Alert)
    assert (notice.source, alert.kind) == ("tracking", "degraded")
    assert "ZeroDivisionError" in notice.message and "tracking" in alert.reason


def test_a_stage_whose_state_is_spoilt_starts_afresh(traffic, models, monkeypatch):
    update, spoilt = Tracker.update, []

    def fails_for_the_first_tracker(tracker, *given):
        spoilt.append(tracker)
        return 1 / 0 if tracker is spoilt[0] else update(tracker, *given)

    monkeypatch.setattr(Tracker, "update", fails_for_the_first_tracker)
    assert len(results(replay_events(CONFIG, source(traffic[:8]), models=models), Objects)) == 5


def test_a_board_too_slow_to_be_of_use_says_so(traffic, models):
    road = source(list(islice(cycle(traffic), 200)))
    alerts = results(simulated_events(CONFIG, road, None, slowdown=150, models=models), Alert)
    assert any(alert.kind == "degraded" and "times a second" in alert.reason for alert in alerts)


def test_a_board_thirty_times_slower_still_warns_of_a_stopped_car(models):
    hit_s, stopped_car = 4.5, Actor("car", Motion.steady(20 * 4.5 + 2))
    drive = Drive(Camera((640, 360), 62.0, 1.3), 3.2, Motion.steady(0, 20), Motion(), Road(), (stopped_car,), seed=1)
    road = PictureSource("test", Renderer(drive).pictures(), (640, 360), drive.fps)
    heard_s = [
        event.t + events[-1].result.latency_ms / 1000
        for events in simulated_events(CONFIG, road, None, slowdown=30, models=models)
        for event in events
        if isinstance(event.result, Alert) and event.result.kind == "collision"
    ]
    assert heard_s and hit_s - heard_s[0] > 1.5
