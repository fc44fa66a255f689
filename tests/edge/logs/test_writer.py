import os
import resource
import shutil
import threading

import pytest
import zstandard
from msgspec.structs import replace

from edge.logs import drives, writer
from edge.logs.reader import Drive
from edge.logs.segments import SegmentFile
from edge.logs.writer import DriveWriter
from edge.results import Alert, Event, Speed
from tests.edge.logs.traffic import HEADER
from tests.edge.logs.waiting import wait_until


def speed(frame):
    return [Event("road", frame, frame / 20, Speed(frame, 1, True))]


def alert(frame):
    return [Event("road", frame, frame / 20, Alert("collision", 3, "car"))]


def test_drives_are_numbered_by_a_counter_that_outlives_them(tmp_path):
    first, second = drives.new_drive(tmp_path, live=False), drives.new_drive(tmp_path, live=False)
    assert sorted(tmp_path.iterdir()) == [first, second]
    live = drives.new_drive(tmp_path, live=True)
    drives.claim(live)
    shutil.rmtree(live)
    names = [drive.name[:6] for drive in (first, second, live, drives.new_drive(tmp_path, live=True))]
    assert names == ["000001", "000002", "000003", "000004"]


def test_an_alert_is_synced_at_once_and_marks_what_surrounds_it(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "BLOCK_S", 1000)
    synced = []
    monkeypatch.setattr(SegmentFile, "sync", lambda file: synced.append(list(Drive(file.path.parent))))
    with DriveWriter(drives.new_drive(tmp_path, live=True), HEADER, live=True) as log:
        log.write(speed(1000) + alert(1000))
        wait_until(lambda: synced)
        assert synced[0] == speed(1000) + alert(1000)
    assert sorted(path.name for path in log.drive.glob("*.alert")) == ["00000.alert", "00001.alert"]


def test_the_last_frame_reaches_the_disk_when_no_more_come(tmp_path):
    with DriveWriter(drives.new_drive(tmp_path, live=True), HEADER, live=True) as log:
        log.write(speed(0))
        wait_until(lambda: list(Drive(log.drive)) == speed(0))


def test_a_camera_that_comes_late_is_in_the_header(tmp_path):
    with DriveWriter(drives.new_drive(tmp_path, live=False), replace(HEADER, sources={}), live=False) as log:
        log.write(alert(0))
        log.update_header(HEADER)
    assert Drive(log.drive).header == HEADER


def test_a_result_that_cannot_be_stored_costs_only_itself(tmp_path):
    with DriveWriter(drives.new_drive(tmp_path, live=True), HEADER, live=True) as log:
        log.write([Event("road", 0, 0, Speed("fast", 1, True)), *alert(0)])
    wait_until(lambda: Drive(log.drive).closed)
    notice, kept = Drive(log.drive)
    assert "cannot store Speed" in notice.result.message and [kept] == alert(0)


def test_a_hung_disk_blocks_nothing_and_the_log_says_what_it_cost(tmp_path, monkeypatch):
    hung, released = threading.Event(), threading.Event()
    monkeypatch.setattr(os, "fsync", lambda _: (hung.set(), released.wait()))
    monkeypatch.setattr(writer, "MAX_WAITING_BYTES", 5000)
    log = DriveWriter(drives.new_drive(tmp_path, live=True), HEADER, live=True)
    log.write(speed(0))
    hung.wait()
    for frame in range(1, 400):
        log.write(alert(frame) if frame == 200 else speed(frame))
    assert "too slow" in log.problem
    log.close(timeout_s=0.01)
    released.set()
    wait_until(lambda: Drive(log.drive).closed)
    drive = Drive(log.drive)
    found = list(drive)
    assert speed(0)[0] in found and alert(200)[0] in found and len(found) < 200
    assert {gap.reason for gap in drive.gaps} == {"the disk was full, slow or read-only"}


@pytest.mark.parametrize("fault", ["full", "unwritable"])
def test_a_disk_that_recovers_gets_everything(tmp_path, fault):
    drive = drives.new_drive(tmp_path / "drives", live=True)
    if fault == "full":
        drives.claim(drive)
        (obstacle := drive / "00000.zst").symlink_to("/dev/full")
    else:
        (obstacle := drive.parent).touch()
    log = DriveWriter(drive, HEADER, live=True)
    for frame in range(40):
        log.write(speed(frame))
    wait_until(lambda: log.problem)
    assert ("No space left" if fault == "full" else "Not a directory") in log.problem
    obstacle.unlink()
    wait_until(lambda: not log.problem)
    log.close(timeout_s=30)
    assert [event.frame for event in Drive(drive)] == list(range(40))


def test_a_replay_says_that_the_disk_is_full(tmp_path):
    drive = drives.new_drive(tmp_path, live=False)
    (drive / "00000.zst").symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space left"), DriveWriter(drive, HEADER, live=False) as log:
        log.write(speed(0))


def test_a_failed_write_leaves_no_half_frame(tmp_path):
    file, limits = SegmentFile(tmp_path / "00000.zst"), resource.getrlimit(resource.RLIMIT_FSIZE)
    file.append(b"first")
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OSError):
            file.append(os.urandom(1000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    file.append(b" second")
    file.close()
    with zstandard.ZstdDecompressor().stream_reader(file.path.read_bytes(), read_across_frames=True) as plain:
        assert plain.read() == b"first second"
