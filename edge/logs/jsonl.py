"""Events as JSON objects, one a line."""

from collections.abc import Iterator
from typing import BinaryIO

import msgspec

from edge.logs.reader import Drive, Gap
from edge.results import Event

encode_json = msgspec.json.Encoder(enc_hook=lambda number: number.item()).encode


def event_json(event: Event) -> bytes:
    """The result's own object, with the event's place spliced in after its type."""
    kind, _, fields = encode_json(event.result).partition(b",")
    return b'%s,"camera":"%s","frame":%d,"t":%r,%s' % (kind, event.camera.encode(), event.frame, event.t, fields)


def _gap_json(gap: Gap, before: Event | None) -> bytes:
    place = {"camera": before.camera, "frame": before.frame} if before else {"camera": "road", "frame": 0}
    return encode_json({"type": "gap", **place, "t": gap.start_s, "end_t": gap.end_s, "reason": gap.reason})


def _lines(drive: Drive) -> Iterator[bytes]:
    told, before = 0, None
    for event in drive.events():
        while told < len(drive.gaps):
            yield _gap_json(drive.gaps[told], before)
            told += 1
        yield event_json(event)
        before = event
    yield from (_gap_json(gap, before) for gap in drive.gaps[told:])


def write_jsonl(drive: Drive, out: BinaryIO) -> None:
    out.writelines(line + b"\n" for line in _lines(drive))
