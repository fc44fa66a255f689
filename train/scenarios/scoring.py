"""Many trials of each case through each lens."""

import itertools
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from edge.config import Config
from edge.errors import UserError
from edge.runtime.models import Models
from train.scenarios.cases import CASES, MAX_TRIALS, build_trial
from train.scenarios.trials import Outcome, run_trial

MARGINS = {"collision": "s before impact", "lane_departure": "m before the line"}


@dataclass(frozen=True)
class Score:
    case: str
    fov_deg: float
    outcomes: dict[int, Outcome]
    """By the trial's number."""

    @property
    def failures(self) -> dict[int, Outcome]:
        return {number: outcome for number, outcome in self.outcomes.items() if outcome.verdict != "passed"}

    @property
    def margins(self) -> list[float]:
        return sorted(round(float(it.margin), 2) for it in self.outcomes.values() if it.margin is not None)

    def figures(self) -> dict[str, object]:
        return {
            "case": self.case,
            "fov_deg": self.fov_deg,
            "trials": len(self.outcomes),
            "passed": len(self.outcomes) - len(self.failures),
            "margins": self.margins,
            "failures": {number: _describe(outcome) for number, outcome in self.failures.items()},
        }

    def text(self) -> str:
        trials, margins = len(self.outcomes), self.margins
        line = f"{self.case:16} {self.fov_deg:3.0f} degrees  {trials - len(self.failures):3} of {trials} passed"
        if margins:
            kind = next(it.alert.kind for it in self.outcomes.values() if it.alert and it.margin is not None)
            line += f"  {margins[0]:.2f} to {margins[-1]:.2f} {MARGINS[kind]}, median {statistics.median(margins):.2f}"
        return "\n".join([line, *(f"    trial {number}: {_describe(it)}" for number, it in self.failures.items())])


def score_cases(
    cases: Sequence[str], fovs_deg: Sequence[float], numbers: range, width: int, slowdown: float | None = None
) -> Iterator[Score]:
    """With no cases named, all of them."""
    _check(cases, fovs_deg, numbers, width, slowdown)
    models, size_wh = Models.load(Config(), ["road"]), (width, width * 9 // 16)
    for case, fov_deg in itertools.product(cases or CASES, fovs_deg):
        trials = {number: build_trial(case, fov_deg, number, size_wh) for number in numbers}
        yield Score(case, fov_deg, {number: run_trial(trial, models, slowdown) for number, trial in trials.items()})


def _check(cases: Sequence[str], fovs_deg: Sequence[float], numbers: range, width: int, slowdown: float | None) -> None:
    if unknown := [case for case in cases if case not in CASES]:
        raise UserError(f"there is no case {unknown[0]}: choose from {', '.join(CASES)}")
    if not 0 <= numbers.start < numbers.stop <= MAX_TRIALS:
        raise UserError(f"--first and --trials must pick at least one trial from 0 to {MAX_TRIALS - 1}")
    if not all(30 <= fov_deg <= 140 for fov_deg in fovs_deg):
        raise UserError("--fov must be from 30 to 140 degrees")
    if not 320 <= width <= 1920:
        raise UserError("--width must be from 320 to 1920 pixels")
    if slowdown is not None and not 1 <= slowdown <= 1000:
        raise UserError("--slowdown must be from 1 to 1000")


def _describe(outcome: Outcome) -> str:
    if outcome.alert is None:
        return outcome.verdict
    return f"{outcome.verdict} {outcome.alert.kind} at {outcome.t:.2f} s: {outcome.alert.reason}"
