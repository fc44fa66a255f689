"""The optional buzzer, LED, snooze button and indicator inputs."""

import math
import time
from collections.abc import Callable
from typing import Any

from edge.config.driver import SoundSettings

INDICATOR_HOLD_S = 2.0
"""Spans the lamp's dark phases, and the end of a lane change after the last flash."""


class Pins:
    """A pin that cannot be opened is reported and left out; the rest still work."""

    def __init__(self, settings: SoundSettings, on_snooze: Callable[[], None], report: Callable[[str], None]) -> None:
        self._report = report
        self._devices: list[Any] = []
        self._lamp_t = -math.inf
        self._buzzer = self._open("Buzzer", settings.buzzer_pin)
        self._led = self._open("LED", settings.led_pin)
        if button := self._open("Button", settings.snooze_pin, bounce_time=0.05):
            button.when_pressed = on_snooze
        self._indicators = [lamp for pin in settings.indicator_pins if (lamp := self._open("Button", pin))]
        for lamp in self._indicators:
            lamp.when_released = self._lamp_went_out

    def _open(self, kind: str, pin: int | None, **options: float) -> Any:
        if pin is None:
            return None
        try:
            import gpiozero

            self._devices.append(getattr(gpiozero, kind)(pin, **options))
        except Exception as error:  # each of gpiozero's back ends has errors of its own
            self._report(f"GPIO {pin} cannot be used: {error}")
            return None
        return self._devices[-1]

    def _lamp_went_out(self) -> None:
        self._lamp_t = time.monotonic()

    @property
    def indicating(self) -> bool | None:
        if not self._indicators:
            return None
        return time.monotonic() - self._lamp_t < INDICATOR_HOLD_S or any(lamp.is_pressed for lamp in self._indicators)

    def buzz(self, on: bool) -> None:
        if self._buzzer:
            self._buzzer.value = on

    def light(self, on: bool) -> None:
        if self._led:
            self._led.value = on

    def close(self) -> None:
        for device in self._devices:
            device.close()
