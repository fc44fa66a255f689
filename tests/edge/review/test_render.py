import av
import pytest
from msgspec.structs import replace

from dashwatch.cli import main
from edge.logs.h264 import PLAYS_ANYWHERE, Encoder, H264File
from edge.results import Alert, Event, Lanes, SourceInfo
from tests.edge.logs.filming import number_of, numbered, record
from tests.edge.logs.traffic import HEADER, write_drive

FPS = 5
LANE = Lanes(((600, 500), (500, 700)), ((680, 500), (780, 700)))
ALERTS = {10: Alert("headway", 1, "close"), 15: Alert("headway", 2, "closer"), 90: Alert("collision", 3, "car")}


def logged(folder, source, times):
    """The lane is seen on every third frame."""
    results = ([Lanes() if n % 3 else LANE, *filter(None, [ALERTS.get(n)])] for n in range(len(times)))
    events = ([Event("road", n, times[n], result) for result in each] for n, each in enumerate(results))
    return write_drive(folder, events, replace(HEADER, sources={"road": source}))


def film(path, size_wh=(320, 180)):
    with H264File(path, size_wh, FPS, Encoder("libx264", {"preset": "ultrafast"}), PLAYS_ANYWHERE) as video:
        for n in range(110):
            video.add(numbered(n, size_wh), n * 1000 // FPS)
    return path


@pytest.fixture
def replay(tmp_path):
    source = SourceInfo("road.mp4", (1280, 720), FPS, False, (str(film(tmp_path / "road.mp4")),))
    return logged(tmp_path / "drives", source, [n / FPS for n in range(100)])


def watched(path):
    """Each frame's number, and whether the lane is drawn on it."""
    with av.open(str(path)) as container:
        pictures = [frame.to_ndarray(format="bgr24").astype(int) for frame in container.decode(video=0)]
    return [(number_of(picture), picture[160, 160, 1] - picture[160, 160, 2] > 25) for picture in pictures]


def expected(numbers):
    return [(n % 25, n % 3 == 0) for n in numbers]


def test_a_replay_is_drawn_frame_for_frame_in_a_file_for_browsers(replay, tmp_path):
    assert main(["render", str(replay), "-o", str(out := tmp_path / "out.mp4")]) == 0
    assert watched(out) == expected(range(100))
    with av.open(str(out)) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, container.duration) == ("h264", "yuv420p", 20_000_000)
    assert out.read_bytes().index(b"moov") < out.read_bytes().index(b"mdat")


def test_a_recording_is_drawn_at_its_capture_times_and_a_pause_is_cut(tmp_path):
    times = [57 + n / 20 + n * 7 % 5 * 0.0031 + (n > 70) * 300 for n in range(80)]
    drive = logged(tmp_path, SourceInfo("imx219", (1280, 720), 20, True), times)
    record(drive, times)
    assert main(["render", str(drive), "-o", str(out := tmp_path / "out.mp4")]) == 0
    assert watched(out) == expected(range(80))
    with av.open(str(out)) as container:
        assert container.duration < 5_000_000


def test_a_paced_replay_is_drawn_by_frame_although_its_clock_is_late(tmp_path):
    source = SourceInfo("road.mp4", (1280, 720), FPS, False, (str(film(tmp_path / "road.mp4")),))
    drive = logged(tmp_path / "drives", source, [n / FPS + 0.03 for n in range(9)])
    assert main(["render", str(drive), "-o", str(tmp_path / "out.mp4")]) == 0
    assert watched(tmp_path / "out.mp4") == expected(range(9))


def test_a_time_range(replay, tmp_path):
    assert main(["render", str(replay), "-o", str(tmp_path / "out.mp4"), "--start", "0:04", "--end", "6.1"]) == 0
    assert watched(tmp_path / "out.mp4") == expected(range(20, 31))


def test_an_excerpt_does_not_replace_the_whole_drives_video(replay, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (whole := tmp_path / f"{replay.name}.mp4").write_bytes(b"an hour's work")
    assert main(["render", str(replay), "--start", "0:01", "--end", "1.5"]) == 0
    assert whole.read_bytes() == b"an hour's work" and (tmp_path / f"{replay.name}-from-1s-to-1.5s.mp4").exists()


def test_one_clip_for_each_alert(replay, tmp_path):
    assert main(["render", str(replay), "--alerts", "-o", str(tmp_path / "clips")]) == 0
    first, second = sorted((tmp_path / "clips").iterdir())
    assert (first.name, second.name) == ("001-headway-0.02.mp4", "002-collision-0.18.mp4")
    assert (watched(first), watched(second)) == (expected(range(36)), expected(range(60, 100)))


def test_what_goes_wrong_is_named_and_destroys_nothing(replay, tmp_path, capsys):
    source, moved, out = tmp_path / "road.mp4", tmp_path / "moved.mp4", tmp_path / "out.mp4"

    def refusal(*words):
        assert main(["render", str(replay), "-o", str(out), *map(str, words)]) == 1
        return capsys.readouterr().err

    out.write_text("earlier")
    assert "own recording" in refusal("-o", source)
    assert "no pictures from that time" in refusal("--start", "1:00")
    assert "no cabin video" in refusal("--cabin")
    source.rename(moved)
    assert "--video" in refusal()
    assert "64x48" in refusal("--video", film(tmp_path / "other.mp4", (64, 48)))
    assert out.read_text() == "earlier"
    assert main(["render", str(replay), "-o", str(out), "--video", str(moved), "--end", "1"]) == 0
    assert watched(out) == expected(range(6))
