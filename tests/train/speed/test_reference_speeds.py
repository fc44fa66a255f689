import bz2
import struct
from contextlib import suppress

import numpy as np
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import UserError
from train.speed.openpilot import read_log
from train.speed.reference import Reference
from train.speed.speed_files import read_speeds

TIMES = np.array([0, 0.5, 1])


def speeds_in(folder, text, name="speeds.csv", unit=None, offset_s=0.0):
    (folder / name).write_text(text, "utf-8", newline="")
    return read_speeds(folder / name, unit).at_frames(TIMES, TIMES, offset_s)


@pytest.mark.parametrize(
    "text",
    [
        "10\n12.5\n15\n",
        "\ufeff10,0\r\n12,5\r\n15\r\n\r\n",
        "Speed (m/s)\n10\n12.5\n15",
        "t,mps\n1,15\n0,10\n",
        "My drive\n\nTime (s);Speed (km/h);\n0;36,0;\n;;\n1,0;54;\n",
        "Speed\ntime_ms\tspeed_mps\n0\t10\n1000\t15\n",
        'frame, "vEgo"\n0, 10\n1,\n2, 15\n',
        "timestamp,speed_mps\n2024-05-01T23:59:59.5Z,10\n2024-05-02T00:00:00.50Z,15\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    assert speeds_in(tmp_path, text) == pytest.approx([10, 12.5, 15])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "fewer than two"),
        ("t,speed_mps\n0,10\n1,fast\n", "line 3"),
        ("time,speed\n0,30\n1,32\n", "which unit"),
        ("0,10\n1,12\n2,15\n", "add a header"),
        ("t,speed\n0,10,5\n1,12,5\n", "more cells"),
        ("t,rpm\n0,1\n", "named speed"),
        ("speed,mph\n1,2\n3,4\n", "2 speed columns"),
        ("100\n110\n120\n", "--unit"),
        ("1\n" * 9, "9 speeds for 3 frames"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        speeds_in(tmp_path, text)


@given(st.lists(st.text('0123456789.,;:-" tspeed', max_size=12), max_size=6), st.sampled_from(["", "t,speed\n"]))
def test_any_text_gives_speeds_or_one_clear_error(tmp_path_factory, lines, header):
    with suppress(UserError):
        assert len(speeds_in(tmp_path_factory.getbasetemp(), header + "\n".join(lines))) == len(TIMES)


def test_gpx_positions_become_speeds(tmp_path):
    points = "".join(
        f'<trkpt lat="60" lon="{second * 10 / 55597}"><time>2024-05-01T12:00:0{second}Z</time></trkpt>'
        for second in range(5)
    )
    text = f'<gpx xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>{points}</trkseg></trk></gpx>'
    assert speeds_in(tmp_path, text, "track.GPX", offset_s=1) == pytest.approx(10, rel=1e-3)


def test_the_video_is_found_in_a_longer_track_unless_its_speed_is_steady():
    track_s, times_s = np.arange(300.0), np.arange(0, 40, 0.05)
    mps = 15 + np.random.default_rng(0).normal(0, 0.7, 300).cumsum() / 1.5
    reference = Reference("track", mps, times_s=track_s, own_clock=True)
    truth = np.interp(times_s + 123.4, track_s, mps)
    assert reference.at_frames(times_s, truth * 0.7) == pytest.approx(truth, abs=0.1)
    with pytest.raises(UserError, match="--offset"):
        reference.at_frames(times_s, truth * 0 + 10)


def test_no_speed_is_made_up_across_a_tunnel():
    reference = Reference("track", np.full(4, 10.0), times_s=np.array([0.0, 1, 30, 31]))
    assert np.isnan(reference.at_frames(np.array([0.5, 15, 40]), TIMES)).tolist() == [False, True, True]


def message(nanoseconds, tag, body):
    """Laid out byte by byte, so that the schema is checked against the format and not against itself."""
    words = struct.pack("<IHHQH6xIHH", 0, 2, 1, nanoseconds, tag, 0, len(body) // 8, 0) + body
    return struct.pack("<II", 0, len(words) // 8) + words


@pytest.mark.parametrize("pack", [bytes, bz2.compress, zstandard.compress])
def test_an_openpilot_log_that_was_cut_short(tmp_path, pack):
    speeds = [message(ns, 21, struct.pack("<f4x", ns / 100)) for ns in (0, 2000)]
    frames = [
        message(0, 88, struct.pack("<16xI12xQ", *pair)) for pair in ((1199, 750), (0, 1000), (1, 1250), (2, 1500))
    ]
    (tmp_path / "qlog").write_bytes(pack(b"".join(speeds + frames) + speeds[0][:20]))
    assert read_log(tmp_path / "qlog", tmp_path / "qcamera.ts").at_frames(TIMES, TIMES).tolist() == [10, 12.5, 15]
    with pytest.raises(UserError, match="no frame times"):
        read_log(tmp_path / "qlog", tmp_path / "fcamera.hevc")


def test_a_real_segment_agrees_with_the_speeds_taken_from_it(data):
    segment, truth = data / "device-files/segment", np.loadtxt(data / "drives/freeway_day.speed.txt")
    mps = read_log(segment / "qlog.bz2", segment / "qcamera.ts").at_frames(np.arange(len(truth)) / 20, truth)
    assert np.isfinite(mps).mean() > 0.9
    assert np.nanmax(np.abs(mps - truth)) < 0.2
