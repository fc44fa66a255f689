"""A drive as one row for each road frame: everything that was known at that time."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from edge.results import (
    Alert,
    Calibration,
    CameraName,
    Driver,
    Event,
    Health,
    Lanes,
    Objects,
    Result,
    RoadObject,
    Scene,
    Speed,
    Timing,
)

# How long a result stands when no newer one comes.
HOLD_S: dict[type, float] = {Speed: 1, Objects: 1, Lanes: 1, Scene: 5, Driver: 1, Calibration: math.inf, Health: 30}
# After this long without a road frame, the cabin's frames make the rows.
ROAD_SILENT_S = 1.0
MIN_HEADWAY_SPEED_MPS = 3.0
_OF_EVERY_ROAD_FRAME = {Speed, Objects, Lanes, Timing}


class Moment(Struct):
    camera: CameraName
    frame: int
    t: float
    events: list[Event]
    """Those logged from this frame until the next row."""
    speed: Speed | None = None
    objects: Objects | None = None
    lanes: Lanes | None = None
    scene: Scene | None = None
    driver: Driver | None = None
    calibration: Calibration | None = None
    health: Health | None = None

    @property
    def standing(self) -> list[Result]:
        return [result for result in (self.speed, self.objects, self.lanes, self.scene, self.driver) if result]

    @property
    def alerts(self) -> list[Alert]:
        return [event.result for event in self.events if isinstance(event.result, Alert)]

    @property
    def latency_ms(self) -> float | None:
        return max((e.result.latency_ms for e in self.events if isinstance(e.result, Timing)), default=None)

    @property
    def valid_speed(self) -> Speed | None:
        return self.speed if self.speed and self.speed.valid else None

    @property
    def lead(self) -> RoadObject | None:
        return next((found for found in self.objects.objects if found.lead), None) if self.objects else None


def headway_s(lead: RoadObject | None, speed: Speed | None) -> float | None:
    if lead and lead.distance_m is not None and speed and speed.valid and speed.mps > MIN_HEADWAY_SPEED_MPS:
        return lead.distance_m / speed.mps
    return None


def moments(events: Iterable[Event]) -> Iterator[Moment]:
    latest: dict[type, Event] = {}
    row: Moment | None = None
    for event in events:
        kind = type(event.result)
        if row is None or _starts_row(event, kind, row):
            if row:
                yield _filled(row, latest)
            row = Moment(event.camera, event.frame, event.t, [])
        row.events.append(event)
        latest[kind] = event
    if row:
        yield _filled(row, latest)


def _starts_row(event: Event, kind: type, row: Moment) -> bool:
    if event.t - row.t > ROAD_SILENT_S:
        return True
    if event.camera == "road":
        return kind in _OF_EVERY_ROAD_FRAME and (event.frame != row.frame or row.camera != "road")
    return row.camera == "cabin" and event.frame != row.frame


def _filled(row: Moment, latest: dict[type, Event]) -> Moment:
    standing: list[Any] = [
        event.result if (event := latest.get(kind)) and row.t - event.t <= hold_s else None
        for kind, hold_s in HOLD_S.items()
    ]
    return Moment(row.camera, row.frame, row.t, row.events, *standing)
