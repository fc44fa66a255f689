"""Warnings about the driver: eyes off the road, a phone, drowsiness, and no response at all."""

import math
from collections import deque

from edge.alerts.episode import Episode
from edge.config.alerts import AlertSettings
from edge.results import Alert, AlertKind, Driver, Speed

STANDSTILL_MPS = 1.0
TIME_FACTOR = {"low": 1.4, "normal": 1.0, "high": 0.8}

# Seconds after which each level is reached.
GLANCE_S = {2: 3.0, 3: 6.0}
CLOSURE_S = {2: 1.25, 3: 3.0}
PHONE_S = {1: 3.0, 2: 15.0}
UNRESPONSIVE_CLOSED_S, UNRESPONSIVE_AWAY_S = 6.0, 10.0
GLANCES_S, GLANCES_WINDOW_S = 10.0, 30.0
TIRED_PERCLOS, TIRED_YAWNS, TIRED_WINDOW_S = 0.15, 3, 300.0

LONGEST_STEP_S = 1.5
"""Nothing is assumed about a longer gap between frames."""


def is_standing(speed: Speed | None) -> bool:
    """Only when that is known."""
    return speed is not None and speed.valid and abs(speed.mps) < STANDSTILL_MPS


class Stretch:
    """How long something has gone on, across brief lapses. None is "cannot tell", and is bridged for longer."""

    def __init__(self, lapse_s: float, unknown_s: float) -> None:
        self._lapse_s, self._unknown_s = lapse_s, unknown_s
        self._since: float | None = None
        self._held_t = -math.inf

    def update(self, t: float, holds: bool | None) -> float:
        """The seconds from its start to when it last held."""
        allowed_s = LONGEST_STEP_S if holds else self._unknown_s if holds is None else self._lapse_s
        if t - self._held_t > allowed_s:
            self._since = None
        if holds:
            self._since, self._held_t = t if self._since is None else self._since, t
        return 0.0 if self._since is None else self._held_t - self._since


class RecentTime:
    """How much of the last `window_s` something held for."""

    def __init__(self, window_s: float) -> None:
        self._window_s = window_s
        self._steps: deque[tuple[float, float]] = deque()
        self._total_s, self._last_t = 0.0, math.inf

    def update(self, t: float, holds: bool) -> float:
        if holds and 0 < t - self._last_t <= LONGEST_STEP_S:
            self._steps.append((t, t - self._last_t))
            self._total_s += t - self._last_t
        while self._steps and self._steps[0][0] <= t - self._window_s:
            self._total_s -= self._steps.popleft()[1]
        self._last_t = t
        return self._total_s


class DriverAlerts:
    def __init__(self, settings: AlertSettings) -> None:
        kinds: tuple[AlertKind, ...] = ("distraction", "drowsiness", "phone", "unresponsive")
        self._factor = {kind: TIME_FACTOR[getattr(settings, kind).sensitivity] for kind in kinds}
        self._yawn_times: deque[float] = deque(maxlen=round(TIRED_YAWNS * self._factor["drowsiness"]))
        self._yawning = False
        self._advised_t = -math.inf
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._episodes = {kind: Episode(0.0, 10.0 if kind == "phone" else 0.5) for kind in self._factor}
        self._away, self._closed, self._phone = Stretch(0.3, 1.0), Stretch(0.11, 0.5), Stretch(1.0, 1.0)
        self._glances = RecentTime(GLANCES_WINDOW_S)

    @property
    def active(self) -> dict[AlertKind, int]:
        return {kind: episode.level for kind, episode in self._episodes.items() if episode.level}

    def update(self, t: float, driver: Driver, speed: Speed | None) -> list[Alert]:
        if is_standing(speed):
            self._start_afresh()
            return []
        reversing = speed is not None and speed.valid and speed.mps < 0
        away = False if reversing else driver.looking_away
        closed = None if driver.eyes == "unknown" else driver.eyes == "closed"
        if closed is None and away and self._episodes["drowsiness"].level:
            closed = True  # a sleeper's head has sunk out of view
        away_s, closed_s = self._away.update(t, away), self._closed.update(t, closed)
        alerts = (
            self._unresponsive(t, away_s, closed_s),
            self._closure(t, closed_s) or self._tiredness(t, driver),
            self._distraction(t, away_s, bool(away)),
            self._phone_use(t, self._phone.update(t, driver.phone)),
        )
        return [alert for alert in alerts if alert]

    def _level(self, kind: AlertKind, seconds: float, limits_s: dict[int, float]) -> int:
        # Timestamps are rounded, and that must not cost a frame.
        reached = (level for level, limit_s in limits_s.items() if seconds >= limit_s * self._factor[kind] - 1e-3)
        return max(reached, default=0)

    def _unresponsive(self, t: float, away_s: float, closed_s: float) -> Alert | None:
        asleep = self._level("unresponsive", closed_s, {3: UNRESPONSIVE_CLOSED_S})
        absent = self._level("unresponsive", away_s, {3: UNRESPONSIVE_AWAY_S})
        if not self._episodes["unresponsive"].update(t, asleep or absent):
            return None
        cause = f"eyes shut for {closed_s:.0f} s" if asleep else f"eyes off the road for {away_s:.0f} s"
        return Alert("unresponsive", 3, f"no response: {cause}")

    def _closure(self, t: float, closed_s: float) -> Alert | None:
        level = self._level("drowsiness", closed_s, CLOSURE_S)
        if not self._episodes["drowsiness"].update(t, level):
            return None
        return Alert("drowsiness", level, f"{'asleep' if level == 3 else 'microsleep'}: eyes shut for {closed_s:.1f} s")

    def _tiredness(self, t: float, driver: Driver) -> Alert | None:
        """Advice, given at most once in its window."""
        if driver.yawning and not self._yawning:
            self._yawn_times.append(t)
        self._yawning, yawns = driver.yawning, self._yawn_times
        if t - self._advised_t < TIRED_WINDOW_S or self._episodes["drowsiness"].level:
            return None
        if driver.perclos is not None and driver.perclos >= TIRED_PERCLOS * self._factor["drowsiness"]:
            reason = f"eyes shut for {driver.perclos:.0%} of the last minute"
        elif len(yawns) == yawns.maxlen and t - yawns[0] < TIRED_WINDOW_S:
            reason = f"{len(yawns)} yawns within {TIRED_WINDOW_S / 60:.0f} minutes"
        else:
            return None
        self._advised_t = t
        return Alert("drowsiness", 1, f"tired: {reason}")

    def _distraction(self, t: float, away_s: float, away: bool) -> Alert | None:
        episode, total_s = self._episodes["distraction"], self._glances.update(t, away)
        long_glance = self._level("distraction", away_s, GLANCE_S)
        level = long_glance or self._level("distraction", total_s, {1: GLANCES_S})
        started = episode.update(t, level)
        if episode.level:
            # What has been warned of is not held against the driver again.
            self._glances = RecentTime(GLANCES_WINDOW_S)
        if not started:
            return None
        spent = f"{away_s:.1f} s" if long_glance else f"{total_s:.0f} of the last {GLANCES_WINDOW_S:.0f} s"
        return Alert("distraction", level, f"eyes off the road for {spent}")

    def _phone_use(self, t: float, phone_s: float) -> Alert | None:
        level = self._level("phone", phone_s, PHONE_S)
        if not self._episodes["phone"].update(t, level):
            return None
        return Alert("phone", level, f"a phone in use, or a hand at the ear, for {phone_s:.0f} s")
