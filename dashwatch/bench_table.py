"""The benchmark's report, for reading."""

from collections.abc import Mapping

from msgspec.structs import astuple

from edge.review.words import clock, printable
from edge.runtime.bench.report import Latency, Report, Spread


def print_report(report: Report) -> None:
    print(printable(f"{report.machine}; {report.footage}"))
    _print_spreads(f"CPU ms, {report.frames} frames", {**report.stage_cpu_ms, "whole frame": report.frame_ms})
    against = (
        f", {report.frame_cpu_ms / report.against_ms:.2f} of {report.against_ms:.2f} ms" if report.against_ms else ""
    )
    print(f"A frame costs {report.frame_cpu_ms:.2f} ms with the log's thread{against}.")
    if report.latency:
        _print_latency(report.latency)
    print()
    for check in report.checks:
        print(f"{'pass' if check.passed else 'FAIL'}  {check.name:<28}{check.detail}".rstrip())
    if not report.checks:
        print("Nothing was judged: give --board or --baseline.")


def _print_latency(latency: Latency) -> None:
    to_alert = {f"{camera}: capture to alert": spread for camera, spread in latency.capture_to_alert_ms.items()}
    pace = f"at {latency.slowdown:g}x" if latency.slowdown else "paced"
    _print_spreads(f"Wall ms, {latency.seconds:g} s {pace}", latency.stage_ms | to_alert)
    print(f"Within the frame budget: {latency.in_budget_share:.1%} of frames")
    print("Rates:", ", ".join(f"{stage} {rate_hz:.1f} Hz" for stage, rate_hz in latency.rates_hz.items()))
    if latency.model_runs:
        print("Face models ran:", ", ".join(f"{name} x{count}" for name, count in latency.model_runs.items()))
    memory = "unknown" if latency.resident_mb is None else f"{latency.resident_mb:.0f} MB"
    heat = _heat(latency.temperature_c, latency.throttled)
    print(f"Dropped {latency.dropped_frames} of {latency.frames} frames; memory {memory}; {heat}.")
    if len(latency.periods) > 1:
        for period in latency.periods:
            figures = f"p99 {period.latency_p99_ms:6.1f} ms, slowest stage {period.slowest_rate_hz:4.1f} Hz"
            print(f"{clock(period.start_s):>8}  {figures}, {_heat(period.temperature_c, period.throttled)}")


def _print_spreads(title: str, spreads: Mapping[str, Spread]) -> None:
    print(f"\n{title:<26}" + "".join(f"{name:>9}" for name in Spread.__struct_fields__))
    for name, spread in spreads.items():
        print(f"{name:<26}" + "".join(f"{ms:9.2f}" for ms in astuple(spread)))


def _heat(temperature_c: float | None, throttled: bool) -> str:
    return ("no thermometer" if temperature_c is None else f"{temperature_c:.0f} C") + ", throttled" * throttled
