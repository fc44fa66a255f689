"""Against a stand-in speaker and gpiozero's mock pins, and against ALSA itself where it is installed."""

import os
import shutil
import time

import numpy as np
import pytest
from gpiozero import Device
from gpiozero.pins.mock import MockFactory

from edge.config.driver import SoundSettings
from edge.results import Alert
from edge.runtime.announce import Announcer, check_sound, speaker, tones

COLLISION = Alert("collision", 3, "")
PHONE = Alert("phone", 1, "")
DROWSY = Alert("drowsiness", 2, "")
NAMED_TUNES = {**tones.TUNES, "ready": tones.READY, "fault": tones.FAULT, "snoozed": tones.SNOOZED}


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.fixture
def played(monkeypatch):
    """The names of the tunes begun, with ' cut' after those cut short. A tune lasts until `hold` is off."""

    class Played(list):
        hold = False

    names = Played()

    class Playback:
        def __init__(self, settings, tune, loudness):
            names.append(next(name for name, known in NAMED_TUNES.items() if known is tune))

        over = property(lambda self: not names.hold)

        def finish(self, wait_s):
            names[-1] += "" if self.over else " cut"

    monkeypatch.setattr("edge.runtime.announce.announcer.Playback", Playback)
    monkeypatch.setattr("edge.runtime.announce.announcer.STALE_S", 60)
    monkeypatch.setattr("edge.runtime.announce.announcer.DRAIN_S", 60)
    return names


@pytest.fixture
def pins(monkeypatch):
    monkeypatch.setattr(Device, "pin_factory", MockFactory())
    return Device.pin_factory


def test_every_signal_has_its_own_rhythm_and_none_clips():
    assert len({tuple((note.on_s, note.off_s) for note in tune) for tune in NAMED_TUNES.values()}) == len(NAMED_TUNES)
    for tune in NAMED_TUNES.values():
        loud, soft = (tones.samples_of(tune, amplitude).astype(int) for amplitude in (1.0, 0.5))
        assert np.abs(loud - 2 * soft).max() <= 2 and loud.max() > 28000


def test_the_most_urgent_comes_first_and_logged_alerts_stay_silent(played):
    with Announcer(SoundSettings()) as announcer:
        announcer.announce([PHONE, Alert("lane_departure", 2, "", audible=False), Alert("distraction", 2, "")], {})
        until(lambda: len(played) == 2)
    assert played == ["distraction", "phone"]


def test_a_collision_cuts_in_while_the_device_hangs(played):
    played.hold = True
    with Announcer(SoundSettings()) as announcer:
        announcer.announce([PHONE], {})
        until(lambda: played)
        announcer.announce([COLLISION], {})
        until(lambda: len(played) == 2)
        assert played == ["phone cut", "collision"]


def test_an_emergency_repeats_while_it_holds(played):
    with Announcer(SoundSettings()) as announcer:
        announcer.announce([COLLISION], {"collision": 3})
        until(lambda: len(played) >= 2)
        announcer.announce([PHONE], {})
        until(lambda: played[-1] == "phone")
    assert set(played[:-1]) == {"collision"}


def test_the_snooze_button_spares_what_matters(played, pins):
    with Announcer(SoundSettings(snooze_pin=5)) as announcer:
        pins.pin(5).drive_low()
        until(lambda: played)
        announcer.announce([Alert("distraction", 2, ""), Alert("degraded", 1, "")], {})
        until(lambda: "degraded" in played)
        announcer.announce([DROWSY], {})
        until(lambda: "drowsiness" in played)
        assert "distraction" not in played
        assert [notice.message for notice in announcer.notices()] == ["snoozed for 300 s"]


def test_a_fault_is_heard_even_when_closing(played):
    with Announcer(SoundSettings()) as announcer:
        announcer.fault()
    assert played == ["fault"]


def test_the_buzzer_and_led_work_without_a_speaker(played, pins):
    with Announcer(SoundSettings(enabled=False, buzzer_pin=17, led_pin=27)) as announcer:
        announcer.announce([Alert("distraction", 2, "")], {"distraction": 2})
        until(lambda: len(pins.pin(17).states) == 7 and pins.pin(27).state)
        assert [bool(state.state) for state in pins.pin(17).states] == [False, True] * 3 + [False]
        announcer.announce([], {})
        until(lambda: not pins.pin(27).state)
    assert played == []


def test_the_indicator_holds_between_flashes(pins, monkeypatch):
    with Announcer(SoundSettings()) as announcer:
        assert announcer.indicating is None
    with Announcer(SoundSettings(indicator_pins=(6, 13))) as announcer:
        assert announcer.indicating is False
        monkeypatch.setattr("edge.runtime.announce.pins.INDICATOR_HOLD_S", 60)
        for drive in (pins.pin(13).drive_low, pins.pin(13).drive_high):
            drive()
            assert announcer.indicating is True
        monkeypatch.setattr("edge.runtime.announce.pins.INDICATOR_HOLD_S", 0)
        assert announcer.indicating is False


def test_a_busy_pin_is_reported_and_the_tones_go_on(played, pins):
    with Announcer(SoundSettings(led_pin=27)), Announcer(SoundSettings(led_pin=27)) as second:
        second.ready()
        until(lambda: played)
        assert "GPIO 27 cannot be used" in second.notices()[0].message


def test_one_pin_cannot_have_two_jobs():
    with pytest.raises(ValueError, match="GPIO 4"):
        SoundSettings(led_pin=4, indicator_pins=(4,))


@pytest.mark.skipif(not hasattr(os, "memfd_create"), reason="needs Linux")
def test_a_missing_aplay_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "alsa-utils" in check_sound(SoundSettings())


def test_a_usb_speaker_is_preferred_to_hdmi_and_to_a_microphone(monkeypatch, tmp_path):
    monkeypatch.setattr(speaker, "CARDS", tmp_path)
    assert speaker.usual_device() == "default"
    for entry in ("card0/pcm0p", "card1/usbid", "card1/pcm0c", "card2/usbid", "card2/pcm0p"):
        (tmp_path / entry).mkdir(parents=True)
    assert speaker.usual_device() == "plughw:2"


@pytest.mark.skipif(not shutil.which("aplay"), reason="needs alsa-utils")
def test_alsa_gets_the_chime_at_the_set_volume(tmp_path, monkeypatch):
    monkeypatch.setattr(speaker, "DRAIN_S", 30)
    assert check_sound(SoundSettings(device=f"file:FILE={tmp_path}/heard,FORMAT=raw", volume=0.5)) is None
    chime = tones.samples_of(tones.READY, 0.5)
    assert np.array_equal(np.fromfile(tmp_path / "heard", "<i2")[: len(chime)], chime)
    assert "no-such-card" in check_sound(SoundSettings(device="no-such-card"))
