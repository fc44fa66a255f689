"""Pixels to alert, through the shipped model and the real pipeline."""

import json

import pytest

from dashwatch.cli import main
from edge.config import Config
from edge.results import Alert
from edge.runtime.models import Models
from train.scenarios.cases import build_trial
from train.scenarios.trials import judge, run_trial

SIZE_WH = (640, 360)


@pytest.fixture(scope="module")
def models():
    return Models.load(Config(), ["road"])


@pytest.mark.parametrize("slowdown", [None, 30])
@pytest.mark.parametrize("fov_deg", [62, 102])
@pytest.mark.parametrize("case", ["stopped_lead", "braking_lead", "slower_lead"])
def test_collisions_are_warned_in_time_also_on_a_slow_board(models, case, fov_deg, slowdown, request):
    if (case, fov_deg, slowdown) == ("stopped_lead", 102, 30):
        request.applymarker(pytest.mark.xfail(reason="0.16 s late: the growth of a car 10 pixels wide reads too low"))
    outcome = run_trial(build_trial(case, fov_deg, 0, SIZE_WH), models, slowdown)
    assert outcome.verdict == "passed", outcome


@pytest.mark.parametrize(
    ("case", "fov_deg"),
    [("crossing_person", 62), ("cyclist_ahead", 62), ("next_lane", 102), ("parked_on_bend", 62), ("gentle_stop", 62)],
)
def test_other_cases(models, case, fov_deg):
    outcome = run_trial(build_trial(case, fov_deg, 0, SIZE_WH), models)
    assert outcome.verdict == "passed", outcome


def test_the_command_scores_drifts_through_both_lenses(capsys):
    assert main(["evaluate", "alerts", "drift", "--trials", "1", "--json"]) == 0
    scores = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(score["fov_deg"], score["passed"]) for score in scores] == [(62, 1), (102, 1)]
    assert all(-0.3 < score["margins"][0] < 0.75 for score in scores)


@pytest.mark.parametrize(("words", "named"), [(["swerve"], "stopped_lead"), (["--trials", "0"], "--trials")])
def test_the_command_names_what_is_wrong(capsys, words, named):
    assert main(["evaluate", "alerts", *words]) == 1
    assert named in capsys.readouterr().err


@pytest.mark.parametrize(
    ("case", "kind", "t", "verdict"),
    [
        ("stopped_lead", None, 0, "missed"),
        ("stopped_lead", "collision", 1.4, "early"),
        ("stopped_lead", "collision", 3.35, "passed"),
        ("stopped_lead", "collision", 3.45, "late"),
        ("stopped_lead", "lane_departure", 3.0, "false"),
        ("next_lane", "collision", 3.0, "false"),
        ("next_lane", None, 0, "passed"),
    ],
)
def test_verdicts(case, kind, t, verdict):
    assert judge(build_trial(case, 62, 0, SIZE_WH), kind and Alert(kind, 2, ""), t).verdict == verdict
