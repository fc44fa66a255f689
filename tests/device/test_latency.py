"""On-device latency tests. They need only dashwatch and pytest, and are skipped on a machine that has no budget.

DASHWATCH_BOARD names the budget to apply. DASHWATCH_BENCH adds options, such as "--road auto --sustained".
"""

import json
import os
import shlex
import subprocess
import sys

import pytest

from edge.runtime.bench.verdict import board_of, machine_name

BOARD = os.environ.get("DASHWATCH_BOARD") or board_of(machine_name())
SUBJECTS = "latency", "rate", "face models", "dropped", "memory", "temperature", "throttled", "supply", "as before"

pytestmark = pytest.mark.skipif(not BOARD, reason="not a supported board: set DASHWATCH_BOARD to borrow a budget")


@pytest.fixture(scope="module")
def checks():
    options = shlex.split(os.environ.get("DASHWATCH_BENCH", ""))
    command = [sys.executable, "-m", "dashwatch", "bench", "--json", "--board", BOARD, *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)["checks"]


@pytest.mark.parametrize("subject", SUBJECTS)
def test_within_budget(checks, subject):
    about = [check for check in checks if subject in check["name"]]
    if not about:
        pytest.skip(f"this run measured nothing on: {subject}")
    assert [f"{check['name']}: {check['detail']}" for check in about if not check["passed"]] == []
