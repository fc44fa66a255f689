import os
import subprocess
import sys

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import UserError
from edge.logs.reader import Gap, open_drive
from edge.results import Event, Speed
from tests.edge.logs.traffic import write_drive

EVENTS = [Event("road", frame, frame / 4, Speed(frame, 1, True)) for frame in range(8)]


class SmallLog:
    """A header, four blocks of two events, the header again and the closing block."""

    def __init__(self, folder):
        self.drive = write_drive(folder, ([event] for event in EVENTS))
        self.path = self.drive / "00000.zst"
        self.whole = self.path.read_bytes()
        self.starts = [at for at in range(len(self.whole)) if self.whole.startswith(zstandard.FRAME_HEADER, at)]
        assert len(self.starts) == 7

    def check(self, content):
        """Every block that was left alone is read, nothing wrong is, and each loss lies in a gap."""
        self.path.write_bytes(content)
        drive = open_drive(self.drive)
        found = list(drive)
        blocks = [self.whole[start:end] for start, end in zip(self.starts, [*self.starts[1:], None], strict=True)]
        intact = [event for event in EVENTS if blocks[1 + event.frame // 2] in content]
        assert set(intact) <= set(found) and found == [event for event in EVENTS if event in found]
        for lost in set(EVENTS) - set(found):
            assert any(gap.start_s <= lost.t and (gap.end_s is None or lost.t <= gap.end_s) for gap in drive.gaps)
        if blocks[0] in content or blocks[5] in content:
            assert drive.header is not None
        return drive


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return SmallLog(tmp_path_factory.mktemp("drives"))


def test_cut_at_every_offset(log):
    for at in range(len(log.whole)):
        assert log.check(log.whole[:at]).gaps[-1].end_s is None


def test_zero_filled_from_every_offset(log):
    for at in range(len(log.whole)):
        log.check(log.whole[:at].ljust(len(log.whole) + 100, b"\0"))


def test_damaged_at_every_offset(log):
    for at in range(len(log.whole)):
        log.check(log.whole[:at] + bytes([log.whole[at] ^ 0xFF]) + log.whole[at + 1 :])


@given(st.integers(0, 1400), st.integers(0, 400), st.binary(max_size=100) | st.just(zstandard.FRAME_HEADER * 9))
def test_any_stretch_replaced(log, at, length, junk):
    log.check(log.whole[:at] + junk + log.whole[at + length :])


def test_a_gap_says_where_and_why(log):
    drive = log.check(log.whole[: log.starts[2] + 20] + log.whole[log.starts[3] :])
    assert drive.gaps == [Gap(0.25, 1.0, "the log is damaged")]


def test_absurd_sizes_are_not_believed(log):
    a_terabyte = zstandard.FRAME_HEADER + b"\xe4" + (2**40).to_bytes(8, "little")
    bomb = zstandard.ZstdCompressor(write_checksum=True).compress(bytes(20_000_000))
    foreign = zstandard.ZstdCompressor(write_checksum=True).compress(b"\xff" * 64)
    four_gigabytes = zstandard.ZstdCompressor(write_checksum=True).compress(bytes(4) + b"\xff\xff\xff\x1f" + bytes(64))
    assert log.check(a_terabyte + bomb + foreign + four_gigabytes + log.whole).gaps == []


def test_a_segment_that_was_compressed_again_reads_the_same(log):
    plain = zstandard.ZstdDecompressor().stream_reader(log.whole, read_across_frames=True).read()
    drive = log.check(zstandard.ZstdCompressor(19, write_checksum=True).compress(plain))
    assert list(drive) == EVENTS and drive.header and drive.gaps == []


def test_lost_and_copied_segments(tmp_path):
    folder = write_drive(tmp_path, ([Event("road", n, n * 30.0, Speed(n, 1, True))] for n in range(10)))
    (folder / "00001.zst").unlink()
    os.truncate(folder / "00003.zst", 10**9)
    (folder / "00002 copy.zst").write_bytes((folder / "00002.zst").read_bytes())
    drive = open_drive(folder)
    assert [event.frame for event in drive] == [0, 1, 4, 5, 8, 9]
    assert drive.gaps[0] == Gap(30, 120, "its segments were deleted")
    assert "00003.zst cannot be read: it is over 256 MB" in drive.gaps[1].reason


def test_what_is_no_drive_is_named(log, tmp_path):
    for path, message in (
        (tmp_path / "gone", "does not exist"),
        (tmp_path, "is not a drive"),
        (log.path, "name the drive's folder"),
        (log.drive.parent, f"the newest drive in it is {log.drive}"),
    ):
        with pytest.raises(UserError, match=message):
            open_drive(path)


def test_a_hundred_kills_lose_at_most_a_second_each(tmp_path):
    command = [sys.executable, "-m", "tests.edge.logs.kills", tmp_path]
    losses = [float(word) for word in subprocess.check_output(command, text=True).split()]
    assert len(losses) == 100 and 0.2 < max(losses) <= 1
