"""Where each field of each result goes in log.capnp, and to what precision."""

import math
from collections.abc import Callable, Collection
from typing import Any

from edge import results
from edge.logs.fields import Columns, Field, Layout, fixed, maybe, named, numbers, plain, required, rows, text, texts

_OBJECTS = Columns(
    results.RoadObject,
    id=plain("id", int),
    label=plain("label", str),
    score=required("scorePercent", 100),
    box=rows(required("boxQpx", 4), 4),
    distance_m=fixed("distanceCm", 100),
    lateral_m=fixed("lateralCm", 100),
    lateral_mps=fixed("lateralCmps", 100),
    closing_mps=fixed("closingCmps", 100),
    closing_mps2=fixed("closingCmps2", 100),
    ttc_s=fixed("ttcCs", 100),
    in_path=plain("inPath", bool),
    lead=plain("lead", bool),
)
_GROUND_LINE = Layout(
    results.GroundLine,
    c0=required("c0Mm", 1000),
    c1=required("c1Per10k", 10_000),
    c2=required("c2Per1000Km", 1_000_000, 32),
    confidence=required("confidencePercent", 100),
)


def _load_ground_line(stored: Any) -> results.GroundLine | None:
    line = _GROUND_LINE.load(stored)
    return None if math.isnan(line.c0) else line


_LAYOUTS = (
    Layout(
        results.Speed,
        mps=required("speedMmps", 1000, 32),
        std=required("stdMmps", 1000, 32),
        valid=plain("valid", bool),
        yaw_rate_rps=required("yawRateMradps", 1000),
        distance_m=required("distanceCm", 100, 32),
    ),
    Layout(
        results.Calibration,
        fov_deg=required("fovCdeg", 100),
        height_m=required("heightMm", 1000),
        pitch_deg=required("pitchCdeg", 100),
        yaw_deg=required("yawCdeg", 100),
        bonnet_share=required("bonnetPermille", 1000),
        progress=required("progressPercent", 100),
        lens_source=plain("lensSource", str),
        height_source=plain("heightSource", str),
        mount_moved=plain("mountMoved", bool),
    ),
    Layout(
        results.Lanes,
        left=rows(required("leftQpx", 4, 32), 2),
        right=rows(required("rightQpx", 4, 32), 2),
        left_ground=Field("leftGround", _GROUND_LINE.store, _load_ground_line),
        right_ground=Field("rightGround", _GROUND_LINE.store, _load_ground_line),
        offset_m=fixed("offsetMm", 1000),
        width_m=fixed("widthMm", 1000),
        curvature=fixed("curvaturePer1000Km", 1_000_000, 32),
        drift_mps=fixed("driftMmps", 1000),
    ),
    Layout(results.Scene, tags=texts("tags")),
    Layout(
        results.Driver,
        face=plain("face", bool),
        box=numbers(required("boxQpx", 4)),
        yaw_deg=fixed("yawCdeg", 100),
        pitch_deg=fixed("pitchCdeg", 100),
        gaze_yaw_deg=fixed("gazeYawCdeg", 100),
        gaze_pitch_deg=fixed("gazePitchCdeg", 100),
        looking_away=maybe("lookingAway"),
        eyes=plain("eyes", str),
        eye_openness=fixed("eyeOpennessPercent", 100),
        blink_s=fixed("blinkMs", 1000, 32),
        perclos=fixed("perclosPermille", 1000),
        yawning=plain("yawning", bool),
        phone=plain("phone", bool),
        activity=named(required("activityPermille", 1000), lambda: None),
        attentive=maybe("attentive"),
    ),
    Layout(
        results.Alert,
        kind=plain("kind", str),
        level=plain("level", int),
        reason=text("reason"),
        audible=plain("audible", bool),
    ),
    Layout(
        results.Timing,
        stage_ms=named(required("stage10Us", 100, 32), dict),
        latency_ms=required("latency10Us", 100, 32),
        skipped=texts("skipped"),
        dropped_frames=plain("droppedFrames", int),
        exposure_ms=fixed("exposureUs", 1000, 32),
        gain=fixed("gainPercent", 100, 32),
    ),
    Layout(
        results.Health,
        temperature_c=fixed("temperatureDeciC", 10),
        throttled=plain("throttled", bool),
        under_voltage=plain("underVoltage", bool),
        resident_mb=fixed("residentKb", 1000, 32),
        disk_free_mb=fixed("diskFreeMb", 1, 32),
    ),
    Layout(results.Notice, source=text("source"), message=text("message")),
    Layout(results.Snapshot, jpeg=plain("jpeg", bytes)),
)


_LAYOUT_OF = {layout.kind: layout for layout in _LAYOUTS}
MEMBERS: dict[type, Field] = {
    kind: Field(str(kind.__struct_config__.tag), layout.store, layout.load) for kind, layout in _LAYOUT_OF.items()
}
MEMBERS[results.Objects] = Field(
    "objects", lambda found: _OBJECTS.store(found.objects), lambda stored: results.Objects(_OBJECTS.load(stored))
)


def _load_lead(stored: Any) -> results.Objects:
    leads = list(stored.lead)
    return results.Objects((_OBJECTS.load_row(stored, leads.index(True)),) if True in leads else ())


_BRIEF = {
    "objects": _load_lead,
    "lanes": _LAYOUT_OF[results.Lanes].loader_without("left", "right", "left_ground", "right_ground"),
    "driver": _LAYOUT_OF[results.Driver].loader_without("box", "activity"),
}
Loaders = dict[str, Callable[[Any], results.Result]]


def loaders(kinds: Collection[type], brief: bool) -> Loaders:
    """For these result types, or for all if none is named."""
    members = [MEMBERS[kind] for kind in kinds or MEMBERS]
    return {name: _BRIEF.get(name, load) if brief else load for name, _, load in members}
