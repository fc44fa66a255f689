import math
import os
import shutil
from types import SimpleNamespace

import pytest

from edge.logs import drives
from edge.logs.retention import Retention, deletion_order, make_room
from tests.edge.logs.waiting import wait_until


def recorded(folder, segments, live=True):
    drive = drives.new_drive(folder, live)
    if live:
        drives.claim(drive)
    for segment in range(segments):
        drives.log_path(drive, segment).touch()
        drives.video_path(drive, "road", segment * 60_000).touch()
    return drive


def files(folder):
    return {path for path in folder.glob("*/*") if path.parent.name != drives.LEDGER}


def test_video_goes_first_and_alerts_and_kept_drives_last(tmp_path):
    kept, old, current = recorded(tmp_path, 1), recorded(tmp_path, 2), recorded(tmp_path, 3)
    drives.set_kept(kept, True)
    drives.alert_mark_path(old, 0).touch()
    order = [(path.parent, drives.segment_of(path), path.suffix) for path in deletion_order(tmp_path, current)]
    assert order == [
        (old, 1, ".ts"), (current, 0, ".ts"), (old, 1, ".zst"), (current, 0, ".zst"),
        (old, 0, ".ts"), (old, 0, ".zst"), (kept, 0, ".ts"), (kept, 0, ".zst"),
    ]  # fmt: skip


def test_only_its_own_files_are_ever_deleted(tmp_path):
    folder = tmp_path / "drives"
    spent, annotated, moved = recorded(folder, 1), recorded(folder, 1), recorded(folder, 1)
    drives.alert_mark_path(spent, 0).touch()
    replay = recorded(folder, 1, live=False)
    copy = shutil.copytree(spent, folder / f"{spent.name} copy")
    other_unit = shutil.move(recorded(tmp_path / "elsewhere", 1), folder / "000001-ffffff")
    moved.symlink_to(shutil.move(moved, tmp_path / "archive"))
    (notes := annotated / "00000.mp4").touch()
    current = recorded(folder, 2)
    staying = {notes, *(file for drive in (replay, copy, other_unit, moved, current) for file in drive.iterdir())}
    make_room(folder, current, needed_bytes=math.inf)
    assert files(folder) == staying
    assert not spent.exists() and not (folder / drives.LEDGER / spent.name).exists()


@pytest.mark.parametrize("disk_mb, deleted", [(32_000, 4), (2000, 1), (1000, 0)])
def test_it_stops_when_enough_is_free(tmp_path, monkeypatch, disk_mb, deleted):
    recorded(tmp_path, 5)
    current = recorded(tmp_path, 1)
    before = files(tmp_path)
    for file in before:
        os.truncate(file, 200_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=disk_mb * 1e6, free=300e6))
    with Retention(tmp_path, current, min_free_mb=1000) as retention:
        wait_until(lambda: retention.free_mb == 300)
    assert len(before - files(tmp_path)) == deleted
