"""One frame on its way through the stages."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from edge.capture.frames import Frame
from edge.perception.road.scene import RoadScene
from edge.results import (
    Box,
    Calibration,
    CameraName,
    Driver,
    Event,
    Lanes,
    Objects,
    Point,
    Result,
    Scene,
    Speed,
    Timing,
)


@dataclass(eq=False)
class Work:
    camera: CameraName
    frame: Frame
    dropped_frames: int = 0
    scene: RoadScene | None = None
    speed: Speed | None = None
    calibration: Calibration | None = None
    objects: Objects | None = None
    lanes: Lanes | None = None
    tags: Scene | None = None
    driver: Driver | None = None
    remarks: list[Result] = field(default_factory=list)
    """Notices and alerts."""
    stage_ms: dict[str, float] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)

    def events(self, latency_ms: float) -> list[Event]:
        """As they are logged: in the source's pixels, with the timing last."""
        given = self.speed, self.calibration, self.objects, self.lanes, self.tags, self.driver
        frame = self.frame
        results: list[Result] = [result for result in given if result is not None]
        if frame.size_wh != frame.source_wh:
            across, down = (source / size for source, size in zip(frame.source_wh, frame.size_wh, strict=True))
            results = [_scaled(result, across, down) for result in results]
        timing = Timing(
            self.stage_ms.copy(), latency_ms, tuple(self.skipped), self.dropped_frames, frame.exposure_ms, frame.gain
        )
        return [Event(self.camera, frame.index, frame.t, result) for result in (*results, *self.remarks, timing)]


def _scaled(result: Result, across: float, down: float) -> Result:
    def box(xyxy: Box) -> Box:
        return xyxy[0] * across, xyxy[1] * down, xyxy[2] * across, xyxy[3] * down

    def line(points: tuple[Point, ...] | None) -> tuple[Point, ...] | None:
        return points and tuple((x * across, y * down) for x, y in points)

    if isinstance(result, Objects):
        return Objects(tuple(replace(found, box=box(found.box)) for found in result.objects))
    if isinstance(result, Lanes):
        return replace(result, left=line(result.left), right=line(result.right))
    if isinstance(result, Driver) and result.box:
        return replace(result, box=box(result.box))
    return result
