"""Lane departure: a front tyre is about to cross a line, and nothing says that the driver means it to."""

import math

from edge.alerts.episode import Episode
from edge.alerts.own_motion import OwnMotion
from edge.config.alerts import AlertSettings
from edge.results import Alert, GroundLine, Lanes

START_MPS, STOP_MPS = 60 / 3.6, 55 / 3.6
# It warns when the tyre will be this far short of the line in LOOK_AHEAD_S.
MARGIN_M = {"low": -0.15, "normal": 0.0, "high": 0.2}
LOOK_AHEAD_S = 0.35
EARLIEST_M, LATEST_M = 0.55, -0.6
LINE_HALF_WIDTH_M = 0.07
# A fast lane that seems narrower than this is more often a camera mounted higher than we think.
NARROW_LANE_M, MAX_STRETCH = 3.3, 1.2
MIN_DRIFT_MPS = 0.08
MIN_CONFIDENCE = 0.5
# A line counts once it has been seen this far clear of the tyre: one that turns up under the car is a seam or an arrow.
CLEAR_M, CLEAR_REMEMBERED_S = 0.15, 5.0
CONFIRM_S, RELEASE_S = 0.1, 1.5
# Bridges the lamp's flashing, and a lane change that outlasts a one-touch signal.
INDICATOR_HOLD_S = 2.0
SIDES = {"left": -1, "right": 1}


class LaneDepartureWarning:
    def __init__(self, settings: AlertSettings) -> None:
        self._settings = settings
        self._margin_m = MARGIN_M[settings.lane_departure.sensitivity]
        self._crossing = Episode(CONFIRM_S, RELEASE_S)
        self._fast_enough = False
        self._indicated_t = -math.inf
        self._clear_t = dict.fromkeys(SIDES, -math.inf)
        self._stretch = 1.0
        self._signalled = False
        self._logged_level = 0

    @property
    def level(self) -> int:
        """0 also while a crossing is only logged."""
        return self._logged_level if self._logged_level > 1 else 0

    def update(
        self, t: float, lanes: Lanes, own: OwnMotion, latency_s: float, indicator: bool | None, attentive: bool | None
    ) -> Alert | None:
        """`indicator` is None when none is wired, `attentive` when the driver cannot be seen."""
        self._fast_enough = (own.speed_mps or 0.0) >= (STOP_MPS if self._fast_enough else START_MPS)
        if indicator:
            self._indicated_t = t
        if lanes.width_m:
            self._stretch = min(max(NARROW_LANE_M / lanes.width_m, 1.0), MAX_STRETCH)
        leaving, on_a_line = self._look(t, lanes, latency_s)
        started = self._crossing.update(t, int(leaving is not None and self._fast_enough), lingering=on_a_line)
        if started:
            self._signalled = t - self._indicated_t <= INDICATOR_HOLD_S
        if not self._crossing.level:
            self._logged_level = 0
        if not self._crossing.level or self._signalled or leaving is None:
            return None
        level = 3 if attentive is False else 1 if attentive and indicator is None else 2
        if level <= self._logged_level:
            return None
        self._logged_level = level
        driver = {1: ", driver attentive", 2: "", 3: ", driver not watching the road"}[level]
        return Alert("lane_departure", level, leaving + driver, audible=level > 1)

    def _look(self, t: float, lanes: Lanes, latency_s: float) -> tuple[str | None, bool]:
        """How we are leaving the lane, if we are, and whether a tyre is on or near a line."""
        leaving, on_a_line = None, False
        for (side, sign), line in zip(SIDES.items(), (lanes.left_ground, lanes.right_ground), strict=True):
            if line is None:
                continue
            gap_m, outwards_mps = self._tyre_gap_m(line, sign), sign * (lanes.drift_mps or 0.0)
            if gap_m > CLEAR_M:
                self._clear_t[side] = t
            on_a_line = on_a_line or gap_m <= CLEAR_M
            trusted = line.confidence >= MIN_CONFIDENCE and t - self._clear_t[side] <= CLEAR_REMEMBERED_S
            now_m = gap_m - outwards_mps * latency_s
            crossing = gap_m > LATEST_M and now_m < EARLIEST_M and now_m - outwards_mps * LOOK_AHEAD_S < self._margin_m
            if trusted and crossing and outwards_mps >= MIN_DRIFT_MPS:
                where = f"{gap_m:.1f} m from" if gap_m > 0 else f"{-gap_m:.1f} m over"
                leaving = f"drifting {side} at {outwards_mps:.1f} m/s, {where} the line"
        return leaving, on_a_line

    def _tyre_gap_m(self, line: GroundLine, sign: int) -> float:
        from_middle_m = sign * (line.c0 * self._stretch + self._settings.camera_right_m)
        return from_middle_m - self._settings.vehicle_width_m / 2 - LINE_HALF_WIDTH_M
