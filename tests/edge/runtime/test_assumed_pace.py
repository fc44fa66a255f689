from dataclasses import replace

from edge.capture.frames import PictureSource
from edge.config import Config, RoadConfig
from edge.perception.camera import Camera
from edge.results import Speed
from edge.runtime.replay import replay_events
from edge.sim.renderer import Renderer
from edge.sim.script import Drive, Motion


class UnsureOfItsRate(PictureSource):
    def __iter__(self):
        return (replace(frame, pace_spread=0.2) for frame in super().__iter__())


def test_an_assumed_frame_rate_widens_the_speeds_error_bar():
    pictures = list(Renderer(Drive(Camera((640, 360), 62), 2.5, Motion.steady(0, 20))).pictures())

    def last_speed(kind):
        *_, events = replay_events(
            Config(road=RoadConfig(fov_deg=62, height_m=1.3)), kind("a", pictures, (640, 360), 20)
        )
        return next(event.result for event in events if isinstance(event.result, Speed))

    assert last_speed(PictureSource).std < 2.5 < 3.5 < last_speed(UnsureOfItsRate).std
