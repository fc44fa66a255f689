"""All the warnings' state machines behind one door."""

import math
from collections.abc import Collection, Iterable

from edge.alerts.attention import DriverAlerts
from edge.alerts.collision import CollisionWarning
from edge.alerts.degraded import DegradedAlerts
from edge.alerts.headway import HeadwayWarning
from edge.alerts.lane_departure import LaneDepartureWarning
from edge.alerts.own_motion import OwnMotion
from edge.config.alerts import AlertSettings
from edge.results import Alert, AlertKind, CameraName, Driver, Lanes, Objects, Speed

# How long one camera's result informs the other's warnings.
FRESH_S = 1.0
# Between alerts of one level.
URGENCY: tuple[AlertKind, ...] = (
    "collision", "unresponsive", "drowsiness", "lane_departure", "distraction", "phone", "headway", "degraded",
)  # fmt: skip


class Alerts:
    """Each update returns the alerts that start or escalate, most urgent first. Call from one thread at a time."""

    def __init__(self, settings: AlertSettings, cameras: Collection[CameraName] = ()) -> None:
        """`cameras` are those that are meant to work."""
        self.degraded = DegradedAlerts(settings, cameras)
        """Tell it of each frame and fault; the updates here return its alerts."""
        self._enabled = {kind for kind in URGENCY if getattr(settings, kind).enabled}
        self._own = OwnMotion()
        self._collision = CollisionWarning(settings)
        self._headway = HeadwayWarning(settings)
        self._departure = LaneDepartureWarning(settings)
        self._driver = DriverAlerts(settings)
        self._speed: Speed | None = None
        self._attentive: bool | None = None
        self._t = self._road_t = self._cabin_t = -math.inf

    @property
    def active(self) -> dict[AlertKind, int]:
        """The level of each kind whose cause still holds. A camera that has gone silent holds none."""
        levels = dict(self.degraded.active)
        if self._t - self._cabin_t <= FRESH_S:
            levels |= self._driver.active
        if self._t - self._road_t <= FRESH_S:
            levels["collision"], levels["headway"] = self._collision.level, self._headway.level
            levels["lane_departure"] = self._departure.level
        return {kind: level for kind, level in levels.items() if level and kind in self._enabled}

    def update_road(
        self,
        t: float,
        speed: Speed | None,
        objects: Objects | None,
        lanes: Lanes | None,
        latency_s: float = 0.0,
        indicator: bool | None = None,
    ) -> list[Alert]:
        """None is a stage that gave nothing, or an indicator that is not wired. `latency_s` is from capture to now."""
        self._road_t, self._speed = t, speed
        self._own.update(t, speed)
        things = objects.objects if objects else ()
        attentive = self._attentive if t - self._cabin_t <= FRESH_S else None
        raised = (
            self._collision.update(t, things, self._own, latency_s),
            self._headway.update(t, things, self._own),
            self._departure.update(t, lanes or Lanes(), self._own, latency_s, indicator, attentive),
        )
        return self._finish(t, raised)

    def update_cabin(self, t: float, driver: Driver) -> list[Alert]:
        self._cabin_t, self._attentive = t, driver.attentive
        return self._finish(t, self._driver.update(t, driver, self._fresh_speed(t)))

    def update_idle(self, t: float) -> list[Alert]:
        """For when no frame comes: at least once a second."""
        return self._finish(t, ())

    def _fresh_speed(self, t: float) -> Speed | None:
        return self._speed if t - self._road_t <= FRESH_S else None

    def _finish(self, t: float, raised: Iterable[Alert | None]) -> list[Alert]:
        # The two cameras' frames can arrive a little out of order.
        self._t = max(self._t, t)
        raised = (*raised, *self.degraded.update(self._t, self._fresh_speed(self._t)))
        alerts = [alert for alert in raised if alert and alert.kind in self._enabled]
        return sorted(alerts, key=lambda alert: (-alert.level, URGENCY.index(alert.kind)))
