"""Pass or fail: against a board's budget, and against an earlier run."""

import platform
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from edge.errors import UserError
from edge.runtime.bench.report import Check, Latency, Report


class Budget(NamedTuple):
    model: str
    """What the board's device tree calls it."""
    latency_p99_ms: float
    rate_hz: float
    """Of every stage that a warning depends on."""
    dropped_share: float


# Estimates from arithmetic throughput: none has been measured on its board.
BOARDS = {
    "pi4": Budget("Raspberry Pi 4", 250, 6, 0.4),
    "pi5": Budget("Raspberry Pi 5", 50, 10, 0.01),
    "orin-nano": Budget("Orin Nano", 70, 10, 0.01),
}
# A real camera stamps a picture when its readout starts, up to a frame before handing it over.
READOUT_MS = 50
MAX_RESIDENT_MB = 300
MAX_TEMPERATURE_C = 80
# A later run may take this many times as long, plus what the timers cannot tell apart.
MAX_SLOWDOWN = 1.2
MAX_TAIL_SLOWDOWN = 1.5
NOISE_MS = 0.1


def machine_name() -> str:
    with suppress(OSError):
        return Path("/proc/device-tree/model").read_text().strip("\0\n ")
    return f"{platform.system()} {platform.machine()}"


def board_of(machine: str) -> str | None:
    machine = machine.replace("Compute Module ", "")
    return next((board for board, budget in BOARDS.items() if budget.model in machine), None)


def budget_checks(latency: Latency, budget: Budget) -> Iterator[Check]:
    for camera, spread in latency.capture_to_alert_ms.items():
        limit_ms = budget.latency_p99_ms + READOUT_MS * latency.live_cameras
        yield _at_most(f"{camera} latency p99", spread.p99, limit_ms, "ms")
    for stage, rate_hz in latency.rates_hz.items():
        yield _at_least(f"{stage} rate", rate_hz, budget.rate_hz, "Hz")
    if len(latency.periods) > 1:
        yield _at_least("sustained rate", min(one.slowest_rate_hz for one in latency.periods), budget.rate_hz, "Hz")
    if "driver" in latency.rates_hz:
        runs = {name: latency.model_runs.get(name, 0) for name in ("face_landmark", "iris_landmark")}
        yield Check("face models ran", all(runs.values()), ", ".join(f"{name} x{runs[name]}" for name in runs))
    dropped = 100 * latency.dropped_frames / max(latency.frames, 1)
    yield _at_most("dropped frames", dropped, 100 * budget.dropped_share, "%")
    if latency.resident_mb is not None:
        yield _at_most("memory", latency.resident_mb, MAX_RESIDENT_MB, "MB")
    if latency.temperature_c is not None:
        yield _at_most("temperature", latency.temperature_c, MAX_TEMPERATURE_C, "C")
    yield Check("not throttled", not latency.throttled, "fit a heat sink and fan" if latency.throttled else "")
    yield Check("supply holds", not latency.under_voltage, "use a stronger supply" if latency.under_voltage else "")


def baseline_checks(report: Report, earlier: Report) -> Iterator[Check]:
    if report.footage != earlier.footage:
        raise UserError(f"the earlier run was on {earlier.footage}, and this one on {report.footage}")

    def no_slower(name: str, now_ms: float, then_ms: float, factor: float = MAX_SLOWDOWN) -> Check:
        return Check(f"{name} as before", now_ms <= then_ms * factor + NOISE_MS, f"{now_ms:.2f} ms; was {then_ms:.2f}")

    yield no_slower("frame cost", report.frame_cpu_ms, earlier.frame_cpu_ms)
    for stage, spread in report.stage_cpu_ms.items():
        if stage in earlier.stage_cpu_ms:
            yield no_slower(f"{stage} cost", spread.mean, earlier.stage_cpu_ms[stage].mean)
    if report.latency and earlier.latency:
        for camera, spread in report.latency.capture_to_alert_ms.items():
            if then := earlier.latency.capture_to_alert_ms.get(camera):
                yield no_slower(f"{camera} latency p95", spread.p95, then.p95, MAX_TAIL_SLOWDOWN)


def junit_xml(checks: list[Check]) -> bytes:
    failures = sum(not check.passed for check in checks)
    suites = ElementTree.Element("testsuites")
    counts = {"tests": str(len(checks)), "failures": str(failures), "errors": "0"}
    suite = ElementTree.SubElement(suites, "testsuite", counts, name="dashwatch bench")
    for check in checks:
        case = ElementTree.SubElement(suite, "testcase", classname="bench", name=check.name)
        if not check.passed:
            ElementTree.SubElement(case, "failure", message=check.detail)
        ElementTree.SubElement(case, "system-out").text = check.detail
    return ElementTree.tostring(suites, encoding="utf-8", xml_declaration=True)


def _at_most(name: str, value: float, limit: float, unit: str) -> Check:
    return Check(name, value <= limit, f"{value:.1f} {unit}; at most {limit:g}")


def _at_least(name: str, value: float, limit: float, unit: str) -> Check:
    return Check(name, value >= limit, f"{value:.1f} {unit}; at least {limit:g}")
