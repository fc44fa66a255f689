"""What the stages say about a frame. These types cross every boundary: alerts read them and the log stores them.

Units are SI unless a name says otherwise. Sideways distances, angles and curvatures are positive to the right.
"""

from typing import Literal

from msgspec import Struct

CameraName = Literal["road", "cabin"]
Point = tuple[float, float]
Box = tuple[float, float, float, float]
Eyes = Literal["open", "closed", "unknown"]
AlertKind = Literal[
    "collision", "headway", "lane_departure", "distraction", "drowsiness", "phone", "unresponsive", "degraded"
]


class Speed(Struct, frozen=True, tag="speed"):
    mps: float
    std: float
    valid: bool
    yaw_rate_rps: float = 0.0
    distance_m: float = 0.0
    """Driven since the drive began."""


class Calibration(Struct, frozen=True, tag="calibration"):
    """The road camera, as far as it is known. Free of the picture's size."""

    fov_deg: float
    height_m: float
    pitch_deg: float
    """Positive when the camera looks down."""
    yaw_deg: float
    bonnet_share: float
    """Of the picture's height, from the bottom."""
    progress: float
    """0 to 1."""
    lens_source: Literal["assumed", "given", "camera_model", "calibrated"]
    height_source: Literal["assumed", "given", "estimated", "calibrated"]
    mount_moved: bool = False


class RoadObject(Struct, frozen=True):
    id: int
    label: str
    score: float
    box: Box
    distance_m: float | None = None
    """Ahead of the camera, to the nearest face."""
    lateral_m: float | None = None
    """Of its middle, from the middle of our path."""
    lateral_mps: float | None = None
    closing_mps: float | None = None
    closing_mps2: float | None = None
    ttc_s: float | None = None
    """At the present closing speed; None when it is not clearly getting nearer."""
    in_path: bool = False
    lead: bool = False


class Objects(Struct, frozen=True, tag="objects"):
    """Confirmed tracks only."""

    objects: tuple[RoadObject, ...]


class GroundLine(Struct, frozen=True):
    """A lane line on the road: right_m = c0 + c1 * ahead_m + c2 * ahead_m ** 2, from the camera."""

    c0: float
    c1: float
    c2: float
    confidence: float


class Lanes(Struct, frozen=True, tag="lanes"):
    left: tuple[Point, ...] | None = None
    right: tuple[Point, ...] | None = None
    left_ground: GroundLine | None = None
    right_ground: GroundLine | None = None
    offset_m: float | None = None
    """Of the camera, from the lane's middle."""
    width_m: float | None = None
    curvature: float | None = None
    drift_mps: float | None = None
    """Our sideways speed over the lines."""


class Scene(Struct, frozen=True, tag="scene"):
    tags: tuple[str, ...]


class Driver(Struct, frozen=True, tag="driver"):
    face: bool
    box: Box | None = None
    yaw_deg: float | None = None
    """Positive with the nose towards the picture's left."""
    pitch_deg: float | None = None
    """Positive upwards."""
    gaze_yaw_deg: float | None = None
    """Head and irises together, from this driver's neutral pose."""
    gaze_pitch_deg: float | None = None
    looking_away: bool | None = None
    eyes: Eyes = "unknown"
    eye_openness: float | None = None
    """1 is this driver's own open eyes."""
    blink_s: float | None = None
    """The length of a blink that ended with this frame."""
    perclos: float | None = None
    yawning: bool = False
    phone: bool = False
    activity: dict[str, float] | None = None
    attentive: bool | None = None


class Alert(Struct, frozen=True, tag="alert"):
    """Raised when an alert starts or escalates."""

    kind: AlertKind
    level: int
    """1 advises, 2 warns, 3 is an emergency."""
    reason: str
    audible: bool = True
    """False when it is only logged."""


class Timing(Struct, frozen=True, tag="timing"):
    """What one frame cost."""

    stage_ms: dict[str, float]
    latency_ms: float
    """From capture to the last result."""
    skipped: tuple[str, ...] = ()
    dropped_frames: int = 0
    """Since the previous frame of this camera."""
    exposure_ms: float | None = None
    gain: float | None = None


class Health(Struct, frozen=True, tag="health"):
    temperature_c: float | None = None
    throttled: bool = False
    under_voltage: bool = False
    resident_mb: float | None = None
    disk_free_mb: float | None = None


class Notice(Struct, frozen=True, tag="notice"):
    """Something that happened to the unit: a stage that threw, a camera reopened, parking."""

    source: str
    message: str


class Snapshot(Struct, frozen=True, tag="snapshot"):
    """A small, unannotated road picture, stored with an alert."""

    jpeg: bytes


Result = Speed | Calibration | Objects | Lanes | Scene | Driver | Alert | Timing | Health | Notice | Snapshot


class Event(Struct, frozen=True):
    """A result in its place in the drive. Its pixels are the source picture's."""

    camera: CameraName
    frame: int
    t: float
    """Capture time, in seconds since the drive's first frame."""
    result: Result


class SourceInfo(Struct, frozen=True):
    name: str
    """A camera's stable name, or what was replayed."""
    size_wh: tuple[int, int]
    fps: float
    live: bool
    files: tuple[str, ...] = ()
    """A replay's videos, in order, as absolute paths."""


class Header(Struct, frozen=True):
    """Starts every log segment."""

    version: str
    started_unix_s: float
    """The wall clock, which may be wrong on a board without a battery."""
    config_toml: str
    model_sha256: dict[str, str]
    sources: dict[CameraName, SourceInfo]
