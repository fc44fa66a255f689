"""The scheduler and dispatcher on a simulated board, with stages that only take time."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.capture.frames import Frame
from edge.config import BudgetConfig
from edge.results import Health
from edge.runtime.dispatch import JOBS, MAX_OPEN
from edge.runtime.scheduler import Scheduler
from edge.runtime.simulation import REFERENCE_MS, SimulatedBoard
from edge.runtime.work import Work

PICTURE = np.zeros((2, 2, 3), np.uint8)


class Trial:
    def __init__(self, slowdown, workers=4, seconds=40, costs_ms=REFERENCE_MS, health=lambda t: Health(), stall=None):
        self.random, self.seconds, self.started = np.random.default_rng(0), seconds, []

        def run(job, work):
            self.started.append((job, work))
            work.stage_ms[job] = 0
            if job == "road_network":
                work.scene = "seen"
            if stall == (job, work.frame.index):
                return 3.0
            # Once a second the driver's stage looks for hands.
            factor = 3.5 if job == "driver" and work.frame.index % 20 == 0 else self.random.lognormal(0, 0.08)
            return slowdown * costs_ms[job] * factor / 1000

        self.scheduler = Scheduler(BudgetConfig(), workers, recorded=["road"])
        self.board = SimulatedBoard(self.scheduler, workers, run, health)
        self.left = list(self.board.play(self.works()))

    def works(self):
        for index in range(20 * self.seconds):
            for camera, offset_s in (("road", 0.0), ("cabin", 0.013)):
                t = index / 20 + offset_s + self.random.uniform(0, 0.003)
                yield Work(camera, Frame(index, t, PICTURE, (2, 2)))

    def rates_hz(self, start_s=5, end_s=None):
        end_s = end_s or self.seconds
        runs = Counter(job for job, work in self.started if start_s <= work.frame.t < end_s)
        runs["tags"] = sum(
            bool(work.scene) and "tags" not in work.skipped and start_s <= work.frame.t < end_s for work, _ in self.left
        )
        return {stage: runs[stage] / (end_s - start_s) for stage in (*JOBS, "video", "tags")}

    def latencies_ms(self, start_s=0):
        return np.array([1000 * latency_s for work, latency_s in self.left if work.frame.t >= start_s])


def test_a_fast_machine_skips_nothing():
    trial = Trial(1, seconds=10)
    assert [work.skipped for work, _ in trial.left] == [[]] * 400


def test_eight_times_slower_holds_the_budget_at_full_rate():
    trial = Trial(8)
    assert (trial.latencies_ms() <= 50).mean() >= 0.99
    assert min(trial.rates_hz().values()) >= 19


def test_thirty_times_slower_stays_bounded_and_starves_nothing():
    trial = Trial(30)
    rates_hz = trial.rates_hz()
    assert trial.latencies_ms(start_s=2).max() < 250
    assert min(rates_hz[job] for job in JOBS) >= 8
    assert min(rates_hz["video"], rates_hz["tags"]) >= 0.9
    assert rates_hz["follow"] > rates_hz["road_network"], "tracks are predicted between the network's runs"


def test_video_and_tags_give_way_before_the_warnings():
    rates_hz = Trial(13, workers=2).rates_hz()
    assert min(rates_hz[job] for job in JOBS) >= 9.5
    assert max(rates_hz["video"], rates_hz["tags"]) < 5


def test_it_backs_off_when_hot_and_recovers():
    trial = Trial(8, seconds=80, health=lambda t: Health(84 if 10 < t < 30 else 60))
    hot = trial.rates_hz(12, 30)
    assert [hot[job] for job in JOBS] == pytest.approx([10] * 4, abs=0.6)
    assert hot["video"] == pytest.approx(1, abs=0.2)
    assert min(trial.rates_hz(70).values()) >= 19


def test_a_stage_that_stalls_costs_frames_and_leaves_no_backlog():
    trial = Trial(8, seconds=20, stall=("road_network", 100))
    roads = [work for work, _ in trial.left if work.camera == "road"]
    assert sum(1 + work.dropped_frames for work in roads) == 400
    assert sum(5 < work.frame.t < 8 for work in roads) <= MAX_OPEN + 1
    seen_t = [work.frame.t for job, work in trial.started if job == "road_network" and work.frame.index > 100]
    assert seen_t[0] == pytest.approx(8, abs=0.06), "it goes on with the newest frame"
    assert trial.rates_hz(5, 8)["driver"] >= 10
    assert trial.rates_hz(10)["road_network"] >= 10


def test_parked_it_only_watches_for_motion():
    scheduler = Scheduler(BudgetConfig(), 4, recorded=["road"])
    scheduler.parked = True
    due = Counter(stage for index in range(200) for stage in scheduler.due("road", index / 20))
    assert (due["speed"], due["road_network"], due["video"]) == (pytest.approx(50, abs=1), pytest.approx(10, abs=1), 0)


@settings(max_examples=25)
@given(
    costs_ms=st.fixed_dictionaries({job: st.floats(0.1, 120) for job in REFERENCE_MS}),
    workers=st.integers(1, 4),
)
def test_whatever_the_costs_frames_leave_in_order_and_are_accounted_for(costs_ms, workers):
    trial = Trial(1, workers, seconds=8, costs_ms=costs_ms)
    for camera in ("road", "cabin"):
        works = [work for work, _ in trial.left if work.camera == camera]
        assert [work.frame.index for work in works] == sorted({work.frame.index for work in works})
        assert sum(1 + work.dropped_frames for work in works) == 160
    for work, _ in trial.left:
        ran = {"tracking" if job == "follow" else job for job in work.stage_ms}
        stages = {"driver"} if work.camera == "cabin" else {"road_network", "speed", "tracking"}
        assert stages - ran == stages & set(work.skipped)
    assert min(trial.rates_hz(2)[job] for job in JOBS) > 0.9
    assert trial.latencies_ms(start_s=3).max() < 1500
