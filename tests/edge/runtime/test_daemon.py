import threading

import pytest

from edge.alerts import degraded
from edge.config import overridden
from edge.config.places import calibration_folder
from edge.logs.reader import open_drive
from edge.perception.odometry import Odometry
from edge.perception.tracking.tracker import Tracker
from edge.results import Alert, Calibration, Health, Notice, Objects, Speed, Timing
from edge.runtime import daemon, parking
from edge.runtime.announce import Announcer
from edge.runtime.calibration_store import load_calibration, save_calibration
from edge.runtime.rig import remembered_roles
from tests.edge.runtime.unit import QUIET, Unit, until

MEASURED = Calibration(99.0, 1.5, 2.0, 1.0, 0.0, 1.0, "calibrated", "calibrated")


@pytest.fixture
def unit(models, tmp_path, monkeypatch):
    monkeypatch.setattr(daemon, "TICK_S", 0.03)
    monkeypatch.setattr(daemon, "HEALTH_EVERY_S", 0.05)
    return Unit(models, tmp_path / "drives", monkeypatch)


@pytest.fixture
def sounded(monkeypatch):
    heard = []
    monkeypatch.setattr(Announcer, "ready", lambda _: heard.append("ready"))
    monkeypatch.setattr(Announcer, "fault", lambda _: heard.append("fault"))
    monkeypatch.setattr(Announcer, "announce", lambda _, alerts, active: heard.extend(one.kind for one in alerts))
    return heard


def test_a_drive_has_results_video_health_and_a_saved_calibration(unit, traffic, sounded):
    unit.plug_in("usb-a", traffic[0])
    with unit.running():
        unit.wait_for_frames("road", 10)
        until(lambda: "alive" in unit.manager.heard and "watching road" in unit.manager.text and unit.videos())
    source = open_drive(unit.daemon.drive).header.sources["road"]
    assert (source.name, source.size_wh, source.live) == ("usb-a", (512, 288), True)
    assert unit.logged(Objects) and unit.logged(Health)
    assert {(timing.exposure_ms, timing.gain, timing.latency_ms > 0) for timing in unit.logged(Timing)} == {(8, 2.5, 1)}
    assert unit.videos() == {".road"}
    assert load_calibration(calibration_folder(), "usb-a")
    assert (unit.manager.heard[0], unit.manager.heard[-1], sounded) == ("ready", "stopping", ["ready"])


def test_an_unplugged_camera_is_reopened_while_the_other_carries_on(unit, traffic):
    road, cabin = unit.plug_in("usb-a", traffic[0]), unit.plug_in("usb-b", traffic[1])
    with unit.running():
        unit.wait_for_frames("road")
        road.plugged = False
        until(lambda: "road camera: no camera is free" in unit.manager.text)
        unit.wait_for_frames("cabin")
        road.plugged = True
        until(lambda: Notice("road camera", "it works again") in unit.logged(Notice))
        unit.wait_for_frames("road")
    assert (road.opened_as, cabin.opened_as) == (["road", "road"], ["cabin"])


def test_no_picture_is_stored_while_it_is_only_a_guess_which_camera_faces_the_driver(unit, traffic):
    road, cabin = unit.plug_in("usb-a", traffic[0]), unit.plug_in("usb-b", traffic[1])
    with unit.running():
        unit.wait_for_frames("road", 6)
    assert (unit.videos(), remembered_roles()) == (set(), {})

    with unit.running(overridden(QUIET, "road", source="usb-a")):
        unit.wait_for_frames("cabin")
        until(unit.videos)
    assert (unit.videos(), remembered_roles()) == ({".road"}, {"usb-a": "road", "usb-b": "cabin"})

    road.plugged = False
    with unit.running():
        unit.wait_for_frames("cabin", 6)
    assert (unit.videos(), set(cabin.opened_as)) == (set(), {"cabin"})


def test_a_stop_that_hangs_does_not_keep_the_log_open(unit, traffic):
    camera = unit.plug_in("usb-a", traffic[0])
    camera.may_close.clear()
    with unit.running():
        unit.wait_for_frames("road")
    camera.may_close.set()
    drive = open_drive(unit.daemon.drive)
    assert sum(isinstance(event.result, Timing) for event in drive.events()) == len(unit.frames)
    assert (list(drive.gaps), unit.daemon.stuck_at_exit) == ([], True)


def test_a_stuck_stage_starves_the_watchdog(unit, traffic, monkeypatch):
    freed = threading.Event()
    monkeypatch.setattr(daemon, "JOB_STUCK_S", 0.2)
    monkeypatch.setattr(Tracker, "update", lambda *_: freed.wait() and Objects(()))
    unit.plug_in("usb-a", traffic[0])
    with unit.running():
        until(lambda: unit.manager.text == "the follow stage is stuck")
        unit.manager.heard.clear()
        unit.manager.text = ""
        until(lambda: unit.manager.text)
        assert unit.manager.heard == []
        freed.set()
        until(lambda: "alive" in unit.manager.heard)


def test_with_no_camera_it_stays_up_and_says_so_aloud(unit, traffic, sounded, monkeypatch):
    monkeypatch.setattr(daemon, "FIRST_FRAME_S", 0.1)
    monkeypatch.setitem(degraded.CONFIRM_S, "normal", 0.2)
    with unit.running():
        until(lambda: sounded and "no camera was found" in unit.manager.text)
        unit.plug_in("usb-a", traffic[0])
        unit.wait_for_frames("road")
    assert sounded[0] == unit.logged(Alert)[0].kind == "degraded"
    assert "alive" in unit.manager.heard


def test_a_broken_calibration_is_sounded_and_driven_through(unit, traffic, sounded):
    calibration_folder().mkdir(parents=True)
    (calibration_folder() / "usb-a.json").write_bytes(b"\0" * 100)
    unit.plug_in("usb-a", traffic[0])
    with unit.running():
        unit.wait_for_frames("road")
    assert sounded == ["fault"]
    assert "calibration" in {notice.source for notice in unit.logged(Notice)}


def test_a_calibration_made_during_a_drive_is_kept_and_used_by_the_next(unit, traffic):
    unit.plug_in("usb-a", traffic[0])
    with unit.running():
        unit.wait_for_frames("road")
        save_calibration(calibration_folder(), "usb-a", MEASURED)
    assert load_calibration(calibration_folder(), "usb-a") == MEASURED
    with unit.running():
        unit.wait_for_frames("road")
    assert unit.logged(Calibration)[0].fov_deg == 99


def test_a_disk_that_cannot_be_written_stops_no_warning(unit, traffic):
    unit.out.write_text("a file, where a folder should be")
    unit.plug_in("usb-a", traffic[0])
    with unit.running():
        until(lambda: "cannot write the log" in unit.manager.text)
        unit.wait_for_frames("road")


def test_parked_it_stops_recording_until_the_car_moves(unit, traffic, monkeypatch):
    speed, update = [Speed(0.0, 0.1, True)], Odometry.update
    monkeypatch.setattr(Odometry, "update", lambda *given: update(*given) and speed[0])
    monkeypatch.setattr(parking, "LOOKS_TO_MOVE", 1)
    unit.plug_in("usb-a", traffic[0])
    with unit.running(overridden(QUIET, "parking", after_minutes=0.05)):
        until(lambda: "parked" in unit.manager.text)
        frames, fed = len(unit.frames), unit.manager.heard.count("alive")
        until(lambda: unit.manager.heard.count("alive") > fed + 10)
        assert len(unit.frames) == frames
        speed[0] = Speed(3.0, 0.1, True)
        unit.wait_for_frames("road")
    assert [notice.message[:6] for notice in unit.logged(Notice) if notice.source == "parking"] == ["parked", "moving"]
