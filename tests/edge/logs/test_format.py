import math
import shutil
import subprocess
from pathlib import Path
from typing import get_args

import capnp
import numpy as np
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import dashwatch
from edge.errors import UserError
from edge.logs import records
from edge.logs.layouts import loaders
from edge.logs.reader import open_drive
from edge.results import Alert, Driver, Event, Lanes, Objects, Result, RoadObject, Speed
from tests.edge.logs.samples import CAR, EVENTS, HEADER
from tests.edge.logs.traffic import frames, write_drive


def stored_and_loaded(result):
    (record,) = records.Record.read_multiple_bytes(records.frame_record([Event("road", 0, 0.0, result)]))
    (event,) = records.frame_events(record.frame, loaders((), brief=False))
    return event.result


def test_every_field_of_every_type_comes_back(tmp_path):
    assert {type(event.result) for event in EVENTS} == set(get_args(Result))
    drive = open_drive(write_drive(tmp_path, [EVENTS], HEADER))
    assert list(drive) == EVENTS
    assert (drive.header, drive.gaps, drive.closed) == (HEADER, [], True)
    assert (drive.duration_s, drive.alert_counts) == (0.4, {"collision": 1})


def test_a_log_of_format_1_opens():
    drive = dashwatch.open_drive(Path(__file__).with_name("format_1"))
    assert (drive.header, list(drive), drive.gaps) == (HEADER, EVENTS, [])


@given(st.floats() | st.none())
def test_any_number_is_rounded_or_stops_at_the_end_of_its_range(distance):
    (loaded,) = stored_and_loaded(Objects((replace(CAR, distance_m=distance),))).objects
    if distance is None or math.isnan(distance):
        assert loaded.distance_m is None
    else:
        assert loaded.distance_m == pytest.approx(max(-327.67, min(distance, 327.67)), abs=0.00501)


def test_numpy_scalars_are_taken():
    found = RoadObject(np.int64(4), np.str_("bus"), np.float32(0.5), tuple(np.float32([1, 2, 3, 4])), lead=np.True_)
    assert stored_and_loaded(Objects((found,))).objects == (RoadObject(4, "bus", 0.5, (1, 2, 3, 4), lead=True),)


def test_brief_reading_keeps_the_lead_and_the_measurements(tmp_path):
    drive = open_drive(write_drive(tmp_path, [EVENTS]))
    objects, lanes, driver, *_ = (event.result for event in drive.events(Objects, Lanes, Driver, brief=True))
    assert objects == Objects((CAR,))
    assert (lanes.left, lanes.offset_m, driver.activity, driver.yaw_deg) == (None, -0.25, None, 12.5)


def test_a_stretch_of_time_is_read_across_segments(tmp_path):
    drive = open_drive(write_drive(tmp_path, ([Event("road", n, n / 2, Speed(n, 1, True))] for n in range(400))))
    assert [path.name for path in sorted(drive.folder.iterdir())] == [f"0000{n}.zst" for n in range(4)]
    assert [event.t for event in drive.events(start_s=119, end_s=121)] == [119, 119.5, 120, 120.5, 121]
    assert drive.gaps == []


def test_heavy_traffic_takes_under_a_megabyte_a_minute(tmp_path):
    (segment,) = write_drive(tmp_path, frames(15)).iterdir()
    assert segment.stat().st_size < 1_000_000 / 4


def test_the_page_token_stays_out_of_the_log(tmp_path):
    from edge.config import Config, overridden, to_toml

    config = to_toml(overridden(Config(), "page", token="s3cret-s3cret-s3cret"))
    logged = open_drive(write_drive(tmp_path, [], replace(HEADER, config_toml=config))).header.config_toml
    assert "s3cret" in config and "s3cret" not in logged and "[page]" in logged


@pytest.mark.skipif(not (shutil.which("zstd") and shutil.which("capnp")), reason="needs zstd and capnp")
def test_the_standard_tools_read_a_segment(tmp_path):
    plain = subprocess.check_output(["zstd", "-dc", *write_drive(tmp_path, [EVENTS], HEADER).iterdir()])
    text = subprocess.check_output(["capnp", "decode", "--short", records.SCHEMA_PATH, "Record"], input=plain)
    assert b"speedMmps = -1234" in text and b'reason = "Car ahead at 14 m"' in text


def write_block(folder, *messages):
    (folder / "00000.zst").write_bytes(zstandard.ZstdCompressor(write_checksum=True).compress(b"".join(messages)))


def test_what_a_later_release_adds_is_skipped(tmp_path):
    later = records.SCHEMA_PATH.read_text().replace("@0xdf1db7d8892c3b52", "@0xdf1db7d8892c3b53")
    later = later.replace("snapshot @10 :Snapshot;", "snapshot @10 :Snapshot; position @11 :Text;")
    later = later.replace("frame @2 :Frame;", "frame @2 :Frame; index @3 :Text;")
    later = later.replace("audible @3 :Bool;", "audible @3 :Bool; sound @4 :Text;")
    (tmp_path / "later.capnp").write_text(later)
    parser = capnp.SchemaParser()
    record = parser.load(str(tmp_path / "later.capnp")).Record
    alert = {"kind": "tailgater", "level": 1, "reason": "behind", "sound": "beep"}
    messages = {"index": "new"}, {"frame": {"results": [{"position": "here"}, {"alert": alert}]}}
    block = records.block_record(records.Block(1, closes=True))
    write_block(tmp_path, block, *(record.new_message(**message).to_bytes() for message in messages))
    assert list(open_drive(tmp_path)) == [Event("road", 0, 0.0, Alert("tailgater", 1, "behind", False))]


def test_a_later_format_is_refused(tmp_path):
    write_block(tmp_path, records.Record.new_message(block={"format": 2, "sequence": 1}).to_bytes())
    with pytest.raises(UserError, match="format 2, which needs a newer dashwatch"):
        list(open_drive(tmp_path))
