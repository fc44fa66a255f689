"""The MCAP export: a JSON channel for each camera and result type, such as /road/speed.

Foxglove reads only a part of JSON Schema: no references, no null, no lists of lists and no objects without fixed
keys. So unknown values are left out, points become {x, y} and dictionaries become lists of {name, value}.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, BinaryIO, NamedTuple

import msgspec
from mcap.writer import Writer
from msgspec import inspect
from msgspec.structs import astuple

from edge import VERSION
from edge.errors import UserError
from edge.logs.reader import Drive
from edge.results import Event, Snapshot

_SIMPLE = {inspect.FloatType: "number", inspect.IntType: "integer", inspect.BoolType: "boolean"}


class _Form(NamedTuple):
    schema: dict[str, Any]
    convert: Callable[[Any], Any] | None = None


def _object(**properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties}


_NUMBER, _INTEGER, _STRING = {"type": "number"}, {"type": "integer"}, {"type": "string"}
_IMAGE = _object(
    timestamp=_object(sec=_INTEGER, nsec=_INTEGER),
    frame_id=_STRING,
    data={"type": "string", "contentEncoding": "base64"},
    format=_STRING,
)


def _form(kind: inspect.Type) -> _Form:
    match kind:
        case inspect.UnionType(types=(known, inspect.NoneType())):
            return _form(known)
        case inspect.StructType(fields=fields):
            forms = {field.name: _form(field.type) for field in fields}
            return _Form(
                _object(**{name: form.schema for name, form in forms.items()}),
                lambda value: {
                    name: convert(member) if convert else member
                    for (name, (_, convert)), member in zip(forms.items(), astuple(value), strict=True)
                    if member is not None
                },
            )
        case inspect.TupleType(item_types=(_, _)):
            return _Form(_object(x=_NUMBER, y=_NUMBER), lambda point: {"x": point[0], "y": point[1]})
        case inspect.TupleType():
            return _Form({"type": "array", "items": _NUMBER})
        case inspect.VarTupleType(item_type=item_type):
            items, each = _form(item_type)
            return _Form({"type": "array", "items": items}, (lambda values: list(map(each, values))) if each else None)
        case inspect.DictType():
            return _Form(
                {"type": "array", "items": _object(name=_STRING, value=_NUMBER)},
                lambda values: [{"name": name, "value": value} for name, value in values.items()],
            )
    return _Form({"type": _SIMPLE.get(type(kind), "string")})


def write_mcap(drive: Drive, out: BinaryIO) -> None:
    if not out.seekable():
        raise UserError("MCAP has an index, so it cannot go into a pipe: name a file with -o")
    started_ns = max(0, round(drive.header.started_unix_s * 1e6)) * 1000 if drive.header else 0
    writer = Writer(out)
    writer.start(library=f"dashwatch {VERSION}")

    @cache
    def channel(camera: str, kind: Any) -> tuple[int, Any]:
        schema, convert = _form(inspect.type_info(kind))
        name, schema = f"dashwatch.{kind.__name__}", _object(frame=_INTEGER, t=_NUMBER, **schema["properties"])
        if kind is Snapshot:
            name, schema = "foxglove.CompressedImage", _IMAGE
        schema_id = writer.register_schema(name, "jsonschema", msgspec.json.encode(schema))
        return writer.register_channel(f"/{camera}/{kind.__struct_config__.tag}", "json", schema_id), convert

    for event in drive.events():
        channel_id, convert = channel(event.camera, type(event.result))
        time_ns = started_ns + round(event.t * 1e6) * 1000
        message = _image(event, time_ns) or {"frame": event.frame, "t": event.t, **convert(event.result)}
        writer.add_message(channel_id, time_ns, msgspec.json.encode(message), time_ns, sequence=event.frame)
    facts = {"name": drive.name, "gaps": "\n".join(map(str, drive.gaps))}
    if drive.header:
        facts |= {"version": drive.header.version, "config": drive.header.config_toml}
    writer.add_metadata("drive", facts)
    writer.finish()


def _image(event: Event, time_ns: int) -> dict[str, Any] | None:
    if not isinstance(event.result, Snapshot):
        return None
    timestamp = dict(zip(("sec", "nsec"), divmod(time_ns, 10**9), strict=True))
    return {"timestamp": timestamp, "frame_id": event.camera, "data": event.result.jpeg, "format": "jpeg"}
