"""What `import dashwatch` offers."""

from edge.errors import UserError
from edge.logs.drives import find_drives
from edge.logs.moments import Moment, moments
from edge.logs.reader import Drive, Gap, open_drive
from edge.results import (
    Alert,
    Calibration,
    Driver,
    Event,
    Header,
    Health,
    Lanes,
    Notice,
    Objects,
    RoadObject,
    Scene,
    Snapshot,
    Speed,
    Timing,
)

__all__ = [
    "Alert", "Calibration", "Drive", "Driver", "Event", "Gap", "Header", "Health", "Lanes", "Moment", "Notice",
    "Objects", "RoadObject", "Scene", "Snapshot", "Speed", "Timing", "UserError",
    "find_drives", "moments", "open_drive",
]  # fmt: skip
