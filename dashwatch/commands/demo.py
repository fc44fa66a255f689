"""dashwatch demo"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from dashwatch.commands.reading import add_units, progress_bar

if TYPE_CHECKING:
    from edge.sim.script import Drive

SIZE_WH = (1280, 720)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("dashwatch-demo"), metavar="DIR", help="default: %(default)s")
    add_units(parser)


def run(args: argparse.Namespace) -> None:
    from dashwatch.commands.render import render_with_progress
    from dashwatch.commands.run import replay_with_progress
    from edge.capture.video import VideoSource
    from edge.config import Config, RoadConfig
    from edge.logs.reader import open_drive
    from edge.review.render import Excerpt, Look
    from edge.review.report import write_report
    from edge.sim.drives import demo_drive

    footage, report, annotated = (args.out / f"demo-{name}" for name in ("road.mp4", "report.html", "annotated.mp4"))
    args.out.mkdir(parents=True, exist_ok=True)
    script = demo_drive(SIZE_WH)
    _film(script, footage)

    # From here on it is a dashcam's file like any other, of which only the lens and the height are known.
    config = Config(road=RoadConfig(fov_deg=script.camera.fov_deg, height_m=script.camera.height_m))
    drive = open_drive(replay_with_progress(config, args.out, VideoSource(footage), None))
    write_report(drive, report, args.units)
    render_with_progress(drive, [Excerpt(annotated)], Look(units=args.units))
    print(f"\nOpen the report:  {report}\nPlay the video:   {annotated}")


def _film(script: "Drive", path: Path) -> None:
    from edge.logs.h264 import PLAYS_ANYWHERE, Encoder, H264File
    from edge.sim.renderer import Renderer

    # On one thread, since the number of threads changes the file, and with it the results.
    encoder = Encoder("libx264", {"preset": "ultrafast", "crf": "20"})
    with (
        progress_bar("Rendering a drive", script.frame_count) as advance_to,
        H264File(path, script.camera.size_wh, script.fps, encoder, PLAYS_ANYWHERE) as video,
    ):
        for index, picture in enumerate(Renderer(script).pictures()):
            video.add(picture, round(index / script.fps * 1000))
            advance_to(index)
