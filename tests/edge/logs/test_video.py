import threading

import pytest

from edge.config.storage import StorageConfig
from edge.logs import drives, video
from edge.logs.h264 import Encoder, H264File
from edge.logs.video import VideoRecorder, recorded_pictures
from tests.edge.logs.filming import number_of, numbered, record


@pytest.fixture(autouse=True)
def no_hardware(monkeypatch):
    software = video.encoders(1500)[-1]
    monkeypatch.setattr(video, "encoders", lambda _: [Encoder("libx264", {"preset": "absent"}), software])


def test_each_frame_comes_back_at_its_capture_time(tmp_path):
    """Across jitter, dropped frames, a segment's end and a pause, and past an encoder that does not open."""
    times = [57.3 + n * 0.05 + n * 7 % 5 * 0.003 + (n > 30) * 0.4 + (n > 70) * 20 for n in range(90)]
    assert record(tmp_path, times).problem is None
    found = list(recorded_pictures(tmp_path, "road"))
    assert [t for t, _ in found] == pytest.approx(times, abs=0.0006)
    assert [number_of(picture) for _, picture in found] == [n % 25 for n in range(90)]
    assert [drives.segment_of(path) for path in sorted(tmp_path.iterdir())] == [0, 1, 1]


def test_large_and_odd_pictures_are_scaled(tmp_path):
    record(tmp_path, [0], size_wh=(1641, 1233))
    ((_, picture),) = recorded_pictures(tmp_path, "road")
    assert picture.shape == (480, 640, 3)


def test_a_recording_plays_wherever_it_is_cut(tmp_path):
    record(tmp_path, [n / 20 for n in range(100)], size_wh=(64, 48))
    (path,) = tmp_path.iterdir()
    whole, counts = path.read_bytes(), []
    for at in range(0, len(whole), 997):
        path.write_bytes(whole[:at])
        numbers = [number_of(picture) for _, picture in recorded_pictures(tmp_path, "road")]
        assert numbers[:-1] == [n % 25 for n in range(len(numbers) - 1)]
        # Each picture has a delimiter, and only the last two may be unfinished.
        assert len(numbers) >= whole[:at].count(b"\0\0\0\1\x09") - 2
        counts.append(len(numbers))
    assert max(counts) >= 90
    path.write_bytes(whole[:5000] + bytes(1000) + whole[6000:] + bytes(4096))
    assert [t for t, _ in recorded_pictures(tmp_path, "road")][-60:] == pytest.approx([n / 20 for n in range(40, 100)])


def test_an_unwritable_disk_is_reported_and_tried_again(tmp_path):
    (tmp_path / "file").touch()
    assert "cannot record the road video" in record(tmp_path / "file" / "drive", [0, 0.05]).problem
    drives.video_path(tmp_path, "road", 0).symlink_to("/dev/full")
    assert record(tmp_path, [n / 4 for n in range(40)]).problem is None
    assert drives.video_starts_ms(tmp_path, "road")[0] >= video.RETRY_MS
    assert [t for t, _ in recorded_pictures(tmp_path, "road")][-1] == 9.75


def test_a_stuck_encoder_costs_frames_and_nothing_else(tmp_path, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(H264File, "add", lambda *_: released.wait())
    recorder = VideoRecorder(tmp_path, "road", StorageConfig(), 20)
    taken = [recorder.offer(n / 20, numbered(n)) for n in range(100)]
    recorder.close(timeout_s=0.01)
    released.set()
    assert video.MAX_WAITING_FRAMES <= sum(taken) <= video.MAX_WAITING_FRAMES + 1
