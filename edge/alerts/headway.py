"""Following too closely, for longer than it takes to drop back from a car that has cut in."""

import math

from edge.alerts.episode import Episode
from edge.alerts.own_motion import OwnMotion
from edge.config.alerts import AlertSettings
from edge.results import Alert, RoadObject

TOO_CLOSE_S = {"low": 0.6, "normal": 0.8, "high": 1.2}
# Shares of that time gap: below one the advice becomes a warning, above the other it ends.
DANGEROUS_SHARE, CLEAR_SHARE = 0.6, 1.25
CONFIRM_S, RELEASE_S = 3.0, 3.0
MIN_SPEED_MPS = 40 / 3.6
DROPPING_BACK_MPS = 0.7


class HeadwayWarning:
    def __init__(self, settings: AlertSettings) -> None:
        self._bumper_ahead_m = settings.bumper_ahead_m
        self._too_close_s = TOO_CLOSE_S[settings.headway.sensitivity]
        self._episode = Episode(CONFIRM_S, RELEASE_S)

    @property
    def level(self) -> int:
        return self._episode.level

    def update(self, t: float, things: tuple[RoadObject, ...], own: OwnMotion) -> Alert | None:
        lead = next((thing for thing in things if thing.lead), None)
        gap_m = gap_s = math.inf
        if lead and lead.distance_m is not None and own.speed_mps is not None and own.speed_mps >= MIN_SPEED_MPS:
            gap_m = max(lead.distance_m - self._bumper_ahead_m, 0.0)
            gap_s = gap_m / own.speed_mps
        share = gap_s / self._too_close_s
        dropping_back = lead is not None and (lead.closing_mps or 0.0) < -DROPPING_BACK_MPS
        level = 0 if dropping_back or share >= 1 else 1 if share >= DANGEROUS_SHARE else 2
        if not self._episode.update(t, level, lingering=share < CLEAR_SHARE) or lead is None:
            return None
        return Alert("headway", self.level, f"{gap_s:.1f} s ({gap_m:.0f} m) behind the {lead.label} ahead")
