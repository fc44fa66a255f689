from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pytest

from edge.capture.frames import looped
from edge.capture.video import VideoSource
from edge.errors import UserError
from tests.edge.capture.videos import FPS, SIZE_WH, pictures, write_video

VARIANTS = {
    "clean.mp4": {},
    "phone.mov": {"audio": True},
    "dashcam.ts": {"audio": True},
    "old.avi": {"codec": "mjpeg", "pix_fmt": "yuvj422p"},
    "reordered.avi": {},
    "milliseconds.mkv": {},
    "bare.h264": {},
    "bare.hevc": {"codec": "libx265"},
    "ten bit.mp4": {"codec": "libx265", "pix_fmt": "yuv420p10le"},
    "left.mp4": {"turns": 1},
    "upside down.mp4": {"turns": 2},
    "right.mov": {"turns": 3},
    "anamorphic.mp4": {"squeeze": 2},
    "late.ts": {"times": range(90_000, 90_012)},
    "late.mkv": {"times": range(900, 912)},
    "Été à Zürich 100%d.MP4": {},
    "concat:a.mp4": {},
}


def assert_shows(frames, wanted):
    assert len(frames) == len(wanted)
    for frame, picture in zip(frames, wanted, strict=True):
        assert cv2.absdiff(frame.picture, picture).mean(axis=(0, 1)).max() < 5


@pytest.mark.parametrize("name", VARIANTS)
def test_every_kind_of_file_gives_the_same_frames(tmp_path, monkeypatch, name):
    write_video(tmp_path / name, **VARIANTS[name])
    monkeypatch.chdir(tmp_path)
    source = VideoSource(Path(name))
    frames = list(source)
    assert_shows(frames, list(pictures()))
    assert [(frame.index, frame.t) for frame in frames] == [(index, float(index / FPS)) for index in range(12)]
    assert (source.info.size_wh, source.info.files, source.remarks) == (SIZE_WH, (str(tmp_path / name),), [])


@pytest.mark.parametrize("name", ["phone.mp4", "phone.mkv"])
def test_a_variable_frame_rate_keeps_its_times(tmp_path, name):
    times = [0, 1, 2, 4, 5, 9, 10, 11, 12, 15, 16, 17]
    frames = VideoSource(write_video(tmp_path / name, fps=25, times=times))
    assert [frame.t for frame in frames] == pytest.approx([time / 25 for time in times])


def test_tags_that_are_not_utf8_do_no_harm(tmp_path):
    path = write_video(tmp_path / "tagged.mp4")
    assert b"VideoHandler" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandl\xffr"))
    assert_shows(list(VideoSource(path)), list(pictures()))


def test_a_clock_that_jumps_back_leaves_no_mark(tmp_path):
    late, early = (write_video(tmp_path / f"{start}.ts", times=range(start, start + 12)) for start in (9000, 0))
    (tmp_path / "joined.ts").write_bytes(late.read_bytes() + early.read_bytes())
    assert np.diff([frame.t for frame in VideoSource(tmp_path / "joined.ts")]) == pytest.approx([1 / FPS] * 23)


def test_a_large_video_is_scaled_once_and_remembers_its_size(tmp_path):
    source = VideoSource(write_video(tmp_path / "4k.mp4", pictures(2, (3840, 2160)), codec="mpeg4"))
    frames = list(source)
    assert_shows(frames, list(pictures(2, (1280, 720))))
    assert source.info.size_wh == frames[0].source_wh == (3840, 2160)


@pytest.mark.parametrize("name", ["cut.ts", "cut.mkv", "cut.avi", "cut.h264"])
def test_a_cut_off_file_gives_what_it_has(tmp_path, name):
    noise = np.random.default_rng(0).integers(0, 255, (40, 72, 128, 3), np.uint8)
    path = write_video(tmp_path / name, noise)
    whole = list(VideoSource(path))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    frames = list(VideoSource(path))
    assert 20 < len(frames) < 40
    assert_shows(frames[:20], [frame.picture for frame in whole[:20]])


def test_a_folder_is_one_drive(tmp_path):
    shown = list(pictures(18))
    for number, start in (("9", 0), ("10", 6), ("11", 12)):
        write_video(tmp_path / f"CLIP{number}.MP4", shown[start : start + 6])
    (tmp_path / "CLIP12.MP4").write_bytes((tmp_path / "CLIP9.MP4").read_bytes()[:200])
    (tmp_path / "._CLIP9.MP4").write_bytes(b"\0\5\26\7")
    (tmp_path / "track.txt").write_text("$GPRMC,1,2,3\n" * 200)
    cv2.imwrite(str(tmp_path / "CLIP9.JPG"), shown[0])
    source = VideoSource(tmp_path)
    assert_shows(list(source), shown)
    assert [frame.t for frame in source] == [float(index / FPS) for index in range(18)]
    assert source.remarks == ["CLIP12.MP4 is damaged and was left out."]


@pytest.mark.parametrize("names", [("0101_001F.MP4", "0101_002R.MP4"), ("0101_A.MP4", "0101_B.MP4")])
def test_two_cameras_in_one_folder_are_not_spliced(tmp_path, names):
    paths = [write_video(tmp_path / name, pictures(2)) for name in names]
    with pytest.raises(UserError, match="two cameras"):
        VideoSource(tmp_path)
    assert len(list(VideoSource(paths))) == 4


def test_what_is_no_video_gets_one_clear_line(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.txt").write_text("hello\n" * 500)
    (tmp_path / "text.mp4").write_text("hello\n" * 500)
    (tmp_path / "folder").mkdir()
    cv2.imwrite(str(tmp_path / "still.png"), next(pictures()))
    for name, words in {
        "missing.mp4": "no such file",
        "empty.mp4": "is empty",
        "notes.txt": "no video|not a video",
        "text.mp4": "not a video",
        "folder": "holds no video",
        "still.png": "dashwatch inspect",
    }.items():
        with pytest.raises(UserError, match=f"{name}.*({words})"):
            VideoSource(tmp_path / name)


def test_looping_carries_the_clock_on(tmp_path):
    frames = list(islice(looped(VideoSource(write_video(tmp_path / "a.mp4", pictures(3), fps=20))), 7))
    assert [frame.t for frame in frames] == pytest.approx([index / 20 for index in range(7)])
    assert frames[-1].index == 6


def test_a_real_bare_stream_says_that_its_rate_is_assumed(data):
    path = data / "device-files" / "raw.h264"
    assert "--fps" in VideoSource(path).remarks[0]
    source = VideoSource(path, fps=20)
    assert (source.remarks, list(islice(source, 21))[-1].t) == ([], 1.0)


def test_a_real_recording_cut_in_a_packet(data):
    assert len(list(VideoSource(data / "device-files" / "cut_short.ts"))) == 215
