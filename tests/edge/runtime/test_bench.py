import json
import time
from pathlib import Path
from xml.etree import ElementTree

import msgspec
import pytest
from msgspec.structs import replace

from dashwatch.cli import main
from edge.errors import UserError
from edge.model_store.store import SHIPPED
from edge.perception.road.perception import RoadPerception
from edge.results import Event, Health, Timing
from edge.runtime.bench import cost
from edge.runtime.bench.latency import WARNING_STAGES, LatencyTally
from edge.runtime.bench.report import Spread, read_report
from edge.runtime.bench.verdict import BOARDS, baseline_checks, board_of, budget_checks
from tests.edge.capture.videos import write_video

EARLIER = Path(__file__).with_name("bench_format_1.json")


def failed(checks):
    return {check.name for check in checks if not check.passed}


def tallied(seconds, latency_ms=lambda t: 30.0, health=lambda t: Health(60, resident_mb=150), stops_s=None):
    tally = LatencyTally(["road"], 50)
    for index in range(20 * (stops_s or seconds)):
        t = index / 20
        timing = Timing(dict.fromkeys(WARNING_STAGES["road"], 5.0), latency_ms(t))
        tally.add([Event("road", index, t, health(t)), Event("road", index, t, timing)])
    return tally.result(seconds, live_cameras=False, model_runs={})


def test_a_run_within_budget_passes():
    latency = tallied(11)
    assert (latency.rates_hz["tracking"], latency.capture_to_alert_ms["road"].p99) == (20, 30)
    assert failed(budget_checks(latency, BOARDS["pi5"])) == set()


def test_a_camera_that_stops_fails_on_its_rate():
    assert "road_network rate" in failed(budget_checks(tallied(11, stops_s=4), BOARDS["pi5"]))


def test_a_sustained_run_shows_when_throttling_began():
    latency = tallied(91, lambda t: 30 if t < 65 else 80, lambda t: Health(60 + t / 4, throttled=t >= 65))
    assert [(one.latency_p99_ms, one.throttled) for one in latency.periods] == [(30, False), (30, False), (80, True)]
    assert failed(budget_checks(latency, BOARDS["pi5"])) == {"road latency p99", "temperature", "not throttled"}


def test_a_stage_that_has_become_slower_fails_against_an_earlier_run():
    earlier = read_report(EARLIER)
    assert failed(baseline_checks(earlier, earlier)) == set()
    slower = replace(earlier, stage_cpu_ms=earlier.stage_cpu_ms | {"lanes": Spread.of([9.0])})
    assert failed(baseline_checks(slower, earlier)) == {"lanes cost as before"}
    with pytest.raises(UserError, match="earlier run was on"):
        list(baseline_checks(replace(earlier, footage="other"), earlier))


@pytest.mark.parametrize(
    ("machine", "board"),
    [
        ("Raspberry Pi 5 Model B Rev 1.0", "pi5"),
        ("Raspberry Pi Compute Module 4 Rev 1.1", "pi4"),
        ("NVIDIA Jetson Orin Nano Developer Kit", "orin-nano"),
        ("Linux x86_64", None),
    ],
)
def test_boards_are_known_by_their_device_tree(machine, board):
    assert board_of(machine) == board


def test_the_command_reports_and_fails_on_a_slowed_stage(tmp_path, traffic, capsys, monkeypatch):
    see = RoadPerception.see
    monkeypatch.setattr(RoadPerception, "see", lambda *given: time.sleep(0.11) or see(*given))
    monkeypatch.setattr(cost, "MIN_FRAMES", 3)
    monkeypatch.setattr(cost, "BLOCK_FRAMES", 2)
    video, junit = write_video(tmp_path / "road.mp4", traffic[:8], fps=20), tmp_path / "junit.xml"
    words = "--road", video, "--against", SHIPPED / "road.tflite", "--seconds", 2, "--board", "pi5", "--junit", junit
    assert main(["bench", "--json", *map(str, words)]) == 1
    printed = capsys.readouterr().out
    report = json.loads(printed)
    assert report["frames"] == 6
    assert report["frame_cpu_ms"] >= report["frame_ms"]["mean"] > 0 < report["against_ms"]
    assert list(report["stage_cpu_ms"]) == ["road_network", "speed", "lanes", "tracking", "alerts", "log"]
    failures = {case.get("name") for case in ElementTree.parse(junit).findall(".//testcase[failure]")}
    assert {"road latency p99", "road_network rate"} <= failures
    (tmp_path / "run.json").write_text(printed)
    assert msgspec.json.encode(read_report(tmp_path / "run.json")).decode() == printed.strip()


def test_a_simulated_board_far_too_slow_fails(tmp_path, traffic, capsys, monkeypatch):
    monkeypatch.setattr(cost, "MIN_FRAMES", 3)
    video = write_video(tmp_path / "road.mp4", traffic[:12], fps=20)
    assert main(["bench", "--road", str(video), "--slowdown", "300", "--seconds", "8", "--board", "pi4"]) == 1
    table = capsys.readouterr().out
    assert "s at 300x" in table and "FAIL  road_network rate" in table
