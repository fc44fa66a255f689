import av

from dashwatch.cli import main
from dashwatch.commands import demo
from edge.logs.drives import find_drives
from edge.logs.reader import open_drive


def test_the_demo_ends_with_warnings_a_report_and_a_video(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(demo, "SIZE_WH", (640, 360))
    assert main(["demo", "--out", str(tmp_path)]) == 0
    (drive,) = map(open_drive, find_drives(tmp_path))
    assert {"collision", "lane_departure"} <= set(drive.alert_counts)
    report, video = tmp_path / "demo-report.html", tmp_path / "demo-annotated.mp4"
    assert str(report) in capsys.readouterr().out and "Collision risk" in report.read_text(encoding="utf-8")
    with av.open(str(video)) as container:
        assert container.streams.video[0].frames == round(drive.duration_s * 20) + 1
