"""A drive's report: one HTML file that needs no network."""

import base64
from collections import Counter
from pathlib import Path

import msgspec
from markupsafe import Markup

from edge import VERSION
from edge.logs.moments import moments
from edge.logs.output import new_output
from edge.logs.reader import Drive
from edge.logs.snapshot import snapshot_picture, to_jpeg
from edge.perception.odometry.advice import scale_advice
from edge.results import Driver, Lanes, Objects, Snapshot
from edge.review.overlay import draw_overlay
from edge.review.summary import RaisedAlert, Summary
from edge.review.templates import fill_template
from edge.review.words import UNITS, Units, alert_title

# The picture is of the newest road frame, which may be a little older or newer than an alert from the cabin.
SNAPSHOT_WITHIN_S = 1.0


def write_report(drive: Drive, path: Path, units: Units = "kmh") -> None:
    with new_output(path, drive) as scratch:
        scratch.write_text(report_html(drive, units), encoding="utf-8", errors="replace")


def report_html(drive: Drive, units: Units = "kmh") -> str:
    summary = Summary(drive)
    worst_levels = {r.alert.kind: r.alert.level for r in sorted(summary.alerts, key=lambda r: r.alert.level)}
    counts = Counter(raised.alert.kind for raised in summary.alerts)
    for_script = {
        "units": units,
        "systems": {name: system._asdict() for name, system in UNITS.items()},
        "duration": summary.duration_s,
        "series": summary.timeline.thinned(),
        "alerts": [{"t": r.t, "level": r.alert.level, "title": alert_title(r.alert.kind)} for r in summary.alerts],
        "gaps": [(gap.start_s, gap.end_s) for gap in summary.gaps if gap.end_s is not None],
    }
    # A Drive of its own, so that these short reads leave the caller's list of gaps alone.
    again = Drive(drive.folder)
    return fill_template(
        "report.html",
        name=drive.name,
        header=drive.header,
        version=VERSION,
        summary=summary,
        system=UNITS[units],
        kinds=[(kind, count, worst_levels[kind]) for kind, count in counts.most_common()],
        pictures=[_alert_picture(again, raised) for raised in summary.alerts],
        advice=scale_advice(summary.calibration) if summary.calibration else None,
        # With no "<" in it, the JSON cannot end its script element.
        data=Markup(msgspec.json.encode(for_script).decode().replace("<", "\\u003c")),
    )


def _alert_picture(drive: Drive, raised: RaisedAlert) -> str | None:
    """As base64. The speed and the reason are left to the text beside it."""
    start_s, end_s = raised.t - SNAPSHOT_WITHIN_S, raised.t + SNAPSHOT_WITHIN_S
    rows = list(moments(drive.events(Objects, Lanes, Driver, Snapshot, start_s=start_s, end_s=end_s)))
    shots = [(e.t, e.result) for row in rows for e in row.events if isinstance(e.result, Snapshot)]
    if not shots:
        return None
    t, snapshot = min(shots, key=lambda shot: abs(shot[0] - raised.t))
    picture = snapshot_picture(snapshot)
    if picture is None:
        return None
    source = drive.header.sources.get("road") if drive.header else None
    # Without the header the results' pixels have no scale, and would land in the wrong place.
    standing = min(rows, key=lambda row: abs(row.t - t)).standing if source else []
    draw_overlay(
        picture, [*standing, msgspec.structs.replace(raised.alert, reason="")], source.size_wh if source else None
    )
    return base64.b64encode(to_jpeg(picture, 72)).decode()
