"""What `run` says when a drive has ended."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from shlex import quote

from edge.logs.reader import open_drive
from edge.perception.odometry.advice import scale_advice
from edge.review.summary import Summary
from edge.review.words import UNITS, alert_title, clock, printable

MAX_NOTICES = 5


def print_summary(drive: Path, remarks: Sequence[str] = ()) -> None:
    """From the log, so that it agrees with the report."""
    summary, units = Summary(open_drive(drive)), UNITS["kmh"]
    frames = ", ".join(f"{health.frames} {camera} frames" for camera, health in summary.cameras.items())
    rows = [("Length", f"{clock(round(summary.duration_s))}; {frames or 'no frames'}")]
    if summary.distance_m is not None:
        rows.append(("Distance", f"{summary.distance_m * units.per_m:.2f} {units.distance}"))
        speeds = [
            f"{word} {mps * units.per_mps:.0f} {units.speed}"
            for word, mps in (("mean while moving", summary.moving_mps), ("top", summary.top_mps))
            if mps is not None
        ]
        rows.append(("Speed", ", ".join([*speeds, f"known {summary.speed_known_share or 0:.0%} of the time"])))
    if summary.driver_seen_share is not None:
        attentive = "" if summary.attentive_share is None else f", and attentive {summary.attentive_share:.0%} of that"
        rows.append(("Driver", f"seen {summary.driver_seen_share:.0%} of the time{attentive}"))
    kinds = Counter(alert_title(raised.alert.kind).lower() for raised in summary.alerts)
    rows.append(("Alerts", ", ".join(f"{kind} x{count}" for kind, count in kinds.most_common()) or "none"))
    if times := [f"{camera} {health.latency_ms(0.5):.1f} ms" for camera, health in summary.cameras.items()]:
        rows.append(("Per frame", f"{', '.join(times)} (median)"))
    notes = [*remarks, *(f"{notice.source}: {notice.message}" for notice in list(summary.notices)[:MAX_NOTICES])]
    if summary.calibration and (advice := scale_advice(summary.calibration)):
        notes.append(advice)
    rows += [
        *(("Note", note) for note in notes),
        ("Log", str(drive)),
        ("Next", f"dashwatch report {quote(str(drive))}"),
    ]
    for label, text in rows:
        print(f"{label:<10} {printable(text)}")
