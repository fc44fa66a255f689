"""Which warnings are given, and how readily."""

from typing import Annotated, Literal

from msgspec import Meta

from edge.config.section import Section

Sensitivity = Literal["low", "normal", "high"]


class WarningSettings(Section, frozen=True):
    enabled: bool = True
    """Off, it is neither sounded nor logged."""
    sensitivity: Sensitivity = "normal"
    """High warns sooner, and more often without need."""


class AlertSettings(Section, frozen=True):
    vehicle_width_m: Annotated[float, Meta(ge=0.5, le=3.0)] = 1.8
    """Across the front tyres."""
    camera_right_m: Annotated[float, Meta(ge=-1.5, le=1.5)] = 0.0
    """How far the road camera is to the right of the vehicle's middle."""
    bumper_ahead_m: Annotated[float, Meta(ge=0.0, le=4.0)] = 1.8
    """How far the front bumper is ahead of the road camera."""
    collision: WarningSettings = WarningSettings()
    headway: WarningSettings = WarningSettings()
    lane_departure: WarningSettings = WarningSettings()
    distraction: WarningSettings = WarningSettings()
    drowsiness: WarningSettings = WarningSettings()
    phone: WarningSettings = WarningSettings()
    unresponsive: WarningSettings = WarningSettings()
    degraded: WarningSettings = WarningSettings()
