"""Between the types of edge.results and the messages of log.capnp."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import capnp

from edge.logs.layouts import MEMBERS, Loaders
from edge.results import Event, Header, SourceInfo

FORMAT = 1
SCHEMA_PATH = Path(__file__).with_name("log.capnp")
Record = capnp.load(str(SCHEMA_PATH)).Record
# Logs get passed around, and the aiming page's token must not go with them.
_TOKEN_LINE = re.compile(r"^token *=.*\n?", re.MULTILINE)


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
        name, store, _ = MEMBERS[type(event.result)]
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
        "configToml": _TOKEN_LINE.sub("", header.config_toml).encode(errors="replace").decode(),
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
