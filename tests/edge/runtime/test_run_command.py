import os
import signal
import socket
import subprocess
import sys

import pytest

from dashwatch.cli import main
from edge.logs.reader import open_drive
from edge.logs.writer import DriveWriter
from edge.results import Notice, Speed, Timing
from edge.runtime import rig
from tests.edge.capture.videos import write_video
from tests.edge.runtime.unit import until


@pytest.fixture
def video(tmp_path, traffic):
    return write_video(tmp_path / "road.mp4", traffic[:12], fps=20)


def run(tmp_path, *words):
    return main(["run", "--out", str(tmp_path / "out"), *map(str, words)])


def only_drive(tmp_path):
    (folder,) = (tmp_path / "out").iterdir()
    return open_drive(folder)


@pytest.mark.parametrize("pace", [[], ["--realtime"]])
def test_a_replay_writes_its_drive_and_nothing_else(tmp_path, video, capsys, pace):
    assert run(tmp_path, "--road", video, *pace) == 0
    drive = only_drive(tmp_path)
    timings = [event for event in drive.events() if isinstance(event.result, Timing)]
    assert sum(1 + event.result.dropped_frames for event in timings) == 12
    assert (drive.header.sources["road"].files, list(drive.header.model_sha256)) == ((str(video),), ["road"])
    assert [path.suffix for path in (tmp_path / "out").glob("*/*")] == [".zst"]
    assert not (tmp_path / "state").exists()
    summary = capsys.readouterr().out
    assert all(words in summary for words in ("Distance", "Alerts", "Per frame", "--fov", str(tmp_path / "out")))


def test_a_given_lens_is_logged_and_not_remarked_on(tmp_path, video, capsys):
    run(tmp_path, "--road", video, "--fov", 62, "--height", 1.3)
    assert "fov_deg = 62" in only_drive(tmp_path).header.config_toml
    assert "assumed" not in capsys.readouterr().out


def test_ctrl_c_closes_the_log_and_still_sums_up(tmp_path, video, capsys, monkeypatch):
    write = DriveWriter.write

    def interrupted(writer, events):
        if events[-1].frame == 4:
            signal.raise_signal(signal.SIGINT)
        write(writer, events)

    monkeypatch.setattr(DriveWriter, "write", interrupted)
    assert run(tmp_path, "--road", video) == 130
    drive = only_drive(tmp_path)
    assert (sum(isinstance(event.result, Speed) for event in drive.events()), list(drive.gaps)) == (5, [])
    assert "Stopped before the end" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--road", "missing.mp4"], "missing.mp4: no such file"),
        (["--road", "imx999"], "imx999: no such file or camera"),
        (["--road", __file__], "test_run_command.py"),
        (["--road", "off", "--cabin", "off"], "both off"),
        (["--fov", "400"], "from 20 to 170"),
        (["--config", "missing.toml"], "missing.toml"),
        ([], "give --road FILE"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(tmp_path, capsys, monkeypatch, words, said):
    monkeypatch.setattr("dashwatch.live.find_cameras", list)
    monkeypatch.setattr(rig, "find_cameras", list)
    assert run(tmp_path, *words) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert said in line
    assert not (tmp_path / "out").exists()


def test_the_service_runs_through_a_broken_configuration_and_ends_on_sigterm(tmp_path, video):
    pytest.importorskip("systemd.daemon")
    config = tmp_path / "dashwatch.toml"
    config.write_text(f"[road]\nsource = '{video}'\nheight_m = 1,3\nspeed_model = true\n[sound]\nenabled = false\n")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"\0dashwatch-test-{os.getpid()}")
        manager.settimeout(120)
        command = [sys.executable, "-m", "dashwatch", "run", "--config", config, "--out", tmp_path / "out"]
        service = subprocess.Popen(command, env=os.environ | {"NOTIFY_SOCKET": f"@dashwatch-test-{os.getpid()}"})
        try:
            ready, status, fed = (manager.recv(999).decode() for _ in range(3))
            until(lambda: list((tmp_path / "out").glob("*/*.zst")))
        finally:
            service.terminate()
        assert service.wait(120) == 0
    assert (ready, fed) == ("READY=1", "WATCHDOG=1")
    assert status.startswith("STATUS=") and "line 3" in status
    drive = only_drive(tmp_path)
    notices = [event.result for event in drive.events() if isinstance(event.result, Notice)]
    assert [notice.source for notice in notices].count("configuration") == 2
    assert list(drive.gaps) == []
