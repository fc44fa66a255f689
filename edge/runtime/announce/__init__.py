"""How alerts reach the driver: tones through ALSA, and a buzzer, an LED and buttons on GPIO."""

from edge.runtime.announce.announcer import Announcer
from edge.runtime.announce.speaker import check_sound

__all__ = ["Announcer", "check_sound"]
