"""The tables for the cameras and the loop that runs them."""

from typing import Annotated

from msgspec import Meta

from edge.config.section import Section


class CameraConfig(Section, frozen=True):
    source: Annotated[str, Meta(min_length=1)] = "auto"
    """Either "auto", "off", a camera's name or a part of it, or a video's path."""
    fps: Annotated[float, Meta(ge=5, le=60)] = 20.0
    """The frame rate to ask of a camera."""
    upside_down: bool = False
    """Turn a camera's picture by 180 degrees."""


class RoadConfig(CameraConfig, frozen=True):
    fov_deg: Annotated[float, Meta(ge=20, le=170)] | None = None
    """The lens's horizontal field of view."""
    height_m: Annotated[float, Meta(ge=0.3, le=4.5)] | None = None
    """The camera's height over the road."""
    max_shutter_ms: Annotated[float, Meta(ge=0.5, le=50)] = 10.0
    """The longest exposure of a CSI camera. In 10 ms a car at 100 km/h moves 0.28 m."""
    speed_model: bool = False
    """Use the speed network that `dashwatch train speed` installed."""


class BudgetConfig(Section, frozen=True):
    frame_ms: Annotated[float, Meta(ge=5, le=1000)] = 50.0
    """The time from a frame's arrival to its last result, beyond which stages give way."""
    hot_c: Annotated[float, Meta(ge=40, le=100)] = 80.0
    """At this temperature only the warnings keep running; backing off starts 8 degrees below."""


class ParkingConfig(Section, frozen=True):
    enabled: bool = True
    """Idle, and stop recording, while the car is parked."""
    after_minutes: Annotated[float, Meta(ge=0.05, le=1440)] = 5.0
    """How long the car must stand still first."""
