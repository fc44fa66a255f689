"""The real daemon beside a CPU hog for every core."""

import os
import subprocess
import sys

import pytest

from edge.capture.frames import PictureSource
from edge.config import Config, RoadConfig, overridden
from edge.perception.camera import Camera
from edge.results import Alert, Timing
from edge.runtime.bench.verdict import board_of, machine_name
from edge.runtime.daemon import Daemon
from edge.runtime.models import Models
from edge.runtime.service import Systemd
from edge.sim.renderer import Renderer
from edge.sim.script import Actor, Drive, Motion, Road

pytestmark = pytest.mark.skipif(
    not (os.environ.get("DASHWATCH_BOARD") or board_of(machine_name())), reason="timed: set DASHWATCH_BOARD to run it"
)

HIT_S = 6.0
HOG = "import time\nend = time.monotonic() + 20\nwhile time.monotonic() < end: pass"


def test_a_stopped_car_is_still_warned_of(tmp_path):
    camera = Camera((640, 360), 60.0, 1.3)
    stopped_car = Actor("car", Motion.steady(20 * HIT_S + 2))
    drive = Drive(camera, HIT_S - 0.3, Motion.steady(0, 20), Motion(), Road(), (stopped_car,), seed=1)
    road = PictureSource("stopped car", list(Renderer(drive).pictures()), camera.size_wh, drive.fps)
    config = overridden(Config(road=RoadConfig(fov_deg=60, height_m=1.3)), "sound", enabled=False)
    events, models = [], Models.load(config, ["road", "cabin"])
    sources = {"road": road, "cabin": road}
    daemon = Daemon(config, models, tmp_path, sources, trial=True, rehearse=True, on_frame=events.extend)
    hogs = [subprocess.Popen([sys.executable, "-c", HOG]) for _ in os.sched_getaffinity(0)]
    try:
        seconds = daemon.run(Systemd())
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()

    timings = {(one.camera, one.frame): one.result for one in events if isinstance(one.result, Timing)}
    latencies_ms = sorted(timing.latency_ms for timing in timings.values())
    rates_hz = {
        stage: round(sum(stage in timing.stage_ms for timing in timings.values()) / seconds, 1)
        for stage in ("road_network", "speed", "tracking", "driver")
    }
    warned_s = [
        HIT_S - one.t - timings[one.camera, one.frame].latency_ms / 1000
        for one in events
        if isinstance(one.result, Alert) and one.result.kind == "collision"
    ]
    print(f"latency p50 {latencies_ms[len(latencies_ms) // 2]:.0f} ms, max {latencies_ms[-1]:.0f} ms; {rates_hz} Hz")
    print(f"warned {warned_s} s before the crash")
    assert latencies_ms[-1] < 1000
    assert min(rates_hz.values()) >= 2
    assert warned_s and warned_s[0] > 1.0
