"""Plays signals on a thread of its own, the most urgent first."""

import math
import threading
import time
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from edge.alerts.door import URGENCY
from edge.config.driver import SoundSettings
from edge.results import Alert, AlertKind, Notice
from edge.runtime.announce import tones
from edge.runtime.announce.pins import Pins
from edge.runtime.announce.speaker import DRAIN_S, Playback, SoundError

EMERGENCY = 3
NEVER_SNOOZED = ("collision", "degraded")
STALE_S = 2.0
"""A warning that had to wait this long, and whose cause is over, would only confuse."""
POLL_S = 0.01


@dataclass(frozen=True)
class Signal:
    tune: tones.Tune
    level: int
    kind: AlertKind | None = None

    @property
    def urgency(self) -> tuple[bool, int, int]:
        return self.kind == "collision", self.level, -URGENCY.index(self.kind) if self.kind else -len(URGENCY)


class Announcer:
    """No call waits for a device."""

    def __init__(self, settings: SoundSettings) -> None:
        self._settings = settings
        self._changed = threading.Condition()
        self._waiting: dict[Signal, float] = {}
        self._active: Mapping[AlertKind, int] = {}
        self._active_t = self._snoozed_until = -math.inf
        self._notices: deque[Notice] = deque(maxlen=100)
        self._sound_problem: str | None = None
        self._closing = False
        self._pins = Pins(settings, self.snooze, self._report)
        self._thread = threading.Thread(target=self._run, name="announcer", daemon=True)
        self._thread.start()

    def __enter__(self) -> "Announcer":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Stops at once, except that a fault is still sounded."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join(5.0)
        self._pins.close()

    @property
    def indicating(self) -> bool | None:
        """None when no indicator is wired."""
        return self._pins.indicating

    def ready(self) -> None:
        self._queue(Signal(tones.READY, 1))

    def fault(self) -> None:
        self._queue(Signal(tones.FAULT, 2))

    def snooze(self) -> None:
        """A second press ends it."""
        now = time.monotonic()
        starting = now >= self._snoozed_until
        self._snoozed_until = now + self._settings.snooze_s if starting else -math.inf
        self._report(f"snoozed for {self._settings.snooze_s:.0f} s" if starting else "snooze ended")
        self._queue(Signal(tones.SNOOZED if starting else tones.READY, 1))

    def announce(self, alerts: Iterable[Alert], active: Mapping[AlertKind, int]) -> None:
        """For every frame: the alerts that it raised, and the level of each kind whose cause still holds."""
        with self._changed:
            if active != self._active:
                self._changed.notify()
            self._active, self._active_t = active, time.monotonic()
            for alert in alerts:
                if alert.audible and not self._is_snoozed(alert):
                    self._queue(Signal(tones.TUNES[alert.kind], alert.level, alert.kind))

    def notices(self) -> list[Notice]:
        """Problems and snoozes since the last call, for the log."""
        return [self._notices.popleft() for _ in range(len(self._notices))]

    def _report(self, message: str) -> None:
        self._notices.append(Notice("sound", message))

    def _is_snoozed(self, alert: Alert) -> bool:
        eyes_shut = alert.kind == "drowsiness" and alert.level > 1
        exempt = alert.level >= EMERGENCY or alert.kind in NEVER_SNOOZED or eyes_shut
        return not exempt and time.monotonic() < self._snoozed_until

    def _queue(self, signal: Signal) -> None:
        with self._changed:
            self._waiting[signal] = time.monotonic()
            self._changed.notify()

    def _holds(self, signal: Signal) -> bool:
        fresh = time.monotonic() - self._active_t < STALE_S
        return signal.kind is not None and fresh and self._active.get(signal.kind, 0) >= signal.level

    def _next(self) -> Signal | None:
        """Waits for something to play; None when it is time to stop."""
        with self._changed:
            while True:
                self._pins.light(bool(self._active))
                while self._waiting:
                    signal = max(self._waiting, key=lambda waiting: waiting.urgency)
                    stale = time.monotonic() - self._waiting.pop(signal) > STALE_S and not self._holds(signal)
                    if signal.tune is tones.FAULT or not (stale or self._closing):
                        return signal
                if self._closing:
                    return None
                self._changed.wait()

    def _run(self) -> None:
        while signal := self._next():
            try:
                self._play(signal)
            except Exception as error:  # a failed pin must not end the thread that gives every later warning
                self._report(f"cannot announce: {error}")
            with self._changed:
                if signal.level >= EMERGENCY and self._holds(signal):
                    self._queue(signal)

    def _play(self, signal: Signal) -> None:
        playback = None
        try:
            playback = (
                Playback(self._settings, signal.tune, tones.LOUDNESS[signal.level]) if self._settings.enabled else None
            )
        except SoundError as error:
            self._sound_failed(error)
        whole = all(
            self._hold(signal, True, note.on_s) and self._hold(signal, False, note.off_s) for note in signal.tune
        )
        self._pins.buzz(False)
        if playback:
            # The card runs a little behind the buzzer.
            deadline = time.monotonic() + DRAIN_S
            while whole and not playback.over and time.monotonic() < deadline:
                whole = self._hold(signal, False, POLL_S)
            try:
                playback.finish(0.0)
                self._sound_problem = None
            except SoundError as error:
                self._sound_failed(error)

    def _hold(self, signal: Signal, on: bool, seconds: float) -> bool:
        """Keeps the buzzer and LED so for that long. False when something more urgent cuts in."""
        self._pins.buzz(on)
        self._pins.light(on)

        def interrupted() -> bool:
            stopping = self._closing and signal.tune is not tones.FAULT
            return stopping or any(waiting.urgency > signal.urgency for waiting in self._waiting)

        with self._changed:
            return not self._changed.wait_for(interrupted, seconds)

    def _sound_failed(self, error: SoundError) -> None:
        if str(error) != self._sound_problem:
            self._sound_problem = str(error)
            self._report(self._sound_problem)
