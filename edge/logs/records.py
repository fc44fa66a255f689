"""Between the types of edge.results and the messages of log.capnp."""

import math
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import capnp

from edge import results
from edge.logs.fields import Columns, Field, Layout, fixed, maybe, named, numbers, plain, required, rows, text, texts
from edge.results import Event, Header, Result, SourceInfo

FORMAT = 1
SCHEMA_PATH = Path(__file__).with_name("log.capnp")
Record = capnp.load(str(SCHEMA_PATH)).Record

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


def type_name(kind: type[Result]) -> str:
    """As the schema and the exports spell it."""
    return str(kind.__struct_config__.tag)


_MEMBERS: dict[type, Field] = {
    layout.kind: Field(str(layout.kind.__struct_config__.tag), layout.store, layout.load) for layout in _LAYOUTS
}
_MEMBERS[results.Objects] = Field(
    "objects", lambda found: _OBJECTS.store(found.objects), lambda stored: results.Objects(_OBJECTS.load(stored))
)
Loaders = dict[str, Callable[[Any], Result]]


def loaders(kinds: Collection[type]) -> Loaders:
    """For these result types, or for all if none is named."""
    return {_MEMBERS[kind].stored_as: _MEMBERS[kind].load for kind in kinds or _MEMBERS}


def _fill(union: Any, member: str, fields: dict[str, Any]) -> Any:
    """Handed a dictionary instead, pycapnp would enter the union by way of a C++ exception, at 25 us a time."""
    builder = union.init(member)
    for name, value in fields.items():
        setattr(builder, name, value)
    return builder


def _record(member: str, fields: dict[str, Any]) -> bytes:
    record = Record.new_message()
    _fill(record, member, fields)
    return record.to_bytes()


def frame_record(events: Sequence[Event]) -> bytes:
    """The events must share their camera, frame and time."""
    record, first = Record.new_message(), events[0]
    place = {"camera": first.camera, "frame": int(first.frame), "captureUs": round(first.t * 1e6)}
    stored = _fill(record, "frame", place).init("results", len(events))
    for index, event in enumerate(events):
        name, store, _ = _MEMBERS[type(event.result)]
        _fill(stored[index], name, store(event.result))
    return record.to_bytes()


def frame_events(frame: Any, wanted: Loaders) -> Iterator[Event]:
    camera, number, t = str(frame.camera), frame.frame, frame.captureUs / 1e6
    for stored in frame.results:
        name = member_of(stored)
        if name in wanted:
            yield Event(camera, number, t, wanted[name](getattr(stored, name)))  # type: ignore[arg-type]


def member_of(union: Any) -> str | None:
    """None for a member that a later release added."""
    try:
        return union.which()
    except capnp.KjException:
        return None


class Block(NamedTuple):
    sequence: int = 0
    last_t: float = 0.0
    alerts: dict[str, int] = {}
    after_drop: bool = False
    closes: bool = False


def block_record(block: Block) -> bytes:
    stored = {
        "format": FORMAT,
        "sequence": block.sequence,
        "lastUs": round(block.last_t * 1e6),
        "alerts": {"names": list(block.alerts), "values": list(block.alerts.values())},
        "afterDrop": block.after_drop,
        "closes": block.closes,
    }
    return _record("block", stored)


def load_block(stored: Any) -> Block:
    alerts = dict(zip(stored.alerts.names, stored.alerts.values, strict=False))
    return Block(stored.sequence, stored.lastUs / 1e6, alerts, stored.afterDrop, stored.closes)


def header_record(header: Header) -> bytes:
    sources = [
        {
            "camera": camera,
            "name": os.fsencode(source.name),
            "width": int(source.size_wh[0]),
            "height": int(source.size_wh[1]),
            "fps": float(source.fps),
            "live": source.live,
            "files": list(map(os.fsencode, source.files)),
        }
        for camera, source in header.sources.items()
    ]
    stored = {
        "version": header.version,
        "startedUnixS": header.started_unix_s,
        "configToml": header.config_toml.encode(errors="replace").decode(),
        "models": [{"name": name, "sha256": digest} for name, digest in header.model_sha256.items()],
        "sources": sources,
    }
    return _record("header", stored)


def load_header(stored: Any) -> Header:
    sources: dict[Any, SourceInfo] = {
        str(source.camera): SourceInfo(
            os.fsdecode(bytes(source.name)),
            (source.width, source.height),
            source.fps,
            source.live,
            tuple(os.fsdecode(bytes(file)) for file in source.files),
        )
        for source in stored.sources
    }
    models = {model.name: model.sha256 for model in stored.models}
    return Header(stored.version, stored.startedUnixS, stored.configToml, models, sources)
