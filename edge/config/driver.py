"""The `[driver]` and `[sound]` tables."""

from typing import Annotated, Literal

from msgspec import Meta

from edge.config.section import Section

Pin = Annotated[int, Meta(ge=0, le=27)]


class DriverSettings(Section, frozen=True):
    seat: Literal["left", "right"] = "left"
    """The side of the car that has the steering wheel."""
    mirrored: bool = False
    """Whether the cabin camera mirrors its picture, as some webcams do."""


class SoundSettings(Section, frozen=True):
    enabled: bool = True
    """Whether tones are played through ALSA. The buzzer works either way."""
    device: str = "auto"
    """An ALSA device as `aplay -L` lists it, or `auto`: a USB speaker if there is one, else ALSA's default."""
    volume: Annotated[float, Meta(ge=0.05, le=1)] = 0.8
    """The tones' loudness, as a share of full scale."""
    snooze_s: Annotated[float, Meta(ge=1, le=3600)] = 300.0
    """How long the snooze button silences everything but collision, shut eyes, `degraded` and emergencies."""
    buzzer_pin: Pin | None = None
    """The GPIO (BCM number) of an active buzzer."""
    led_pin: Pin | None = None
    """The GPIO of a warning LED."""
    snooze_pin: Pin | None = None
    """The GPIO of a button to ground."""
    indicator_pins: tuple[Pin, ...] = ()
    """The GPIOs that an optocoupler pulls to ground while an indicator lamp is lit."""

    def __post_init__(self) -> None:
        pins = [
            pin for pin in (self.buzzer_pin, self.led_pin, self.snooze_pin, *self.indicator_pins) if pin is not None
        ]
        for pin in pins:
            if pins.count(pin) > 1:
                raise ValueError(f"GPIO {pin} is given two jobs")
