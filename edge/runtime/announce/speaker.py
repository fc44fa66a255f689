"""ALSA, through `aplay`. A process for each tune can be cut short, and finds a card that was plugged in later."""

import contextlib
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

from edge.config.driver import SoundSettings
from edge.runtime.announce.tones import READY, SAMPLE_HZ, Tune, samples_of

DRAIN_S = 2.0
CARDS = Path("/proc/asound")


class SoundError(Exception):
    pass


@cache
def _pcm(tune: Tune, amplitude: float) -> bytes:
    return samples_of(tune, amplitude).tobytes()


def usual_device() -> str:
    """A Pi's default is its HDMI port or its jack, where a car seldom has anything plugged in."""
    for card in sorted(CARDS.glob("card[0-9]*")):
        if (card / "usbid").exists() and (card / "pcm0p").exists():
            return f"plughw:{card.name.removeprefix('card')}"
    return "default"


class Playback:
    """One tune, begun at once."""

    def __init__(self, settings: SoundSettings, tune: Tune, loudness: float = 1.0) -> None:
        if sys.platform != "linux":
            raise SoundError("tones need ALSA, which only Linux has")
        self._device = usual_device() if settings.device == "auto" else settings.device
        command = ["aplay", "-q", f"--device={self._device}", "-t", "raw", "-f", "S16_LE", "-r", str(SAMPLE_HZ)]
        try:
            # In memory, so that a full or read-only card cannot silence a warning.
            with open(os.memfd_create("tune"), "w+b") as sound:
                sound.write(_pcm(tune, settings.volume * loudness))
                sound.seek(0)
                self._process = subprocess.Popen(command, stdin=sound, stderr=subprocess.PIPE, text=True)
        except FileNotFoundError as error:
            raise SoundError("aplay is missing: sudo apt install alsa-utils") from error
        except OSError as error:
            raise SoundError(f"cannot start aplay: {error}") from error

    @property
    def over(self) -> bool:
        return self._process.poll() is not None

    def finish(self, wait_s: float) -> None:
        """Cuts it off after `wait_s`. Raises if the device refused it."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(wait_s)
        failed = self._process.poll()
        self._process.kill()
        _, complaint = self._process.communicate()
        if failed:
            cause = complaint.strip().rpartition("\n")[2]
            raise SoundError(f"cannot play on the ALSA device '{self._device}' ({cause}): see `aplay -L`")


def check_sound(settings: SoundSettings) -> str | None:
    """Plays the chime, and gives the problem if there is one."""
    try:
        Playback(settings, READY).finish(DRAIN_S)
    except SoundError as error:
        return str(error)
    return None
