"""dashwatch render"""

import argparse
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from dashwatch.commands.reading import add_drive, add_units, open_named
from edge.errors import UserError

if TYPE_CHECKING:
    from edge.logs.reader import Drive
    from edge.review.render import Excerpt, Look


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_drive(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE.mp4", help="a folder with --alerts (default: the drive's name)"
    )
    parser.add_argument("--start", type=_seconds, default=0.0, metavar="TIME", help="such as 90 or 1:30")
    parser.add_argument("--end", type=_seconds, default=math.inf, metavar="TIME")
    parser.add_argument("--alerts", action="store_true", help="write one clip for each alert")
    parser.add_argument(
        "--video", type=Path, nargs="+", default=[], metavar="SRC", help="where a replay's source is now"
    )
    parser.add_argument("--cabin", action="store_true", help="draw on the cabin's video")
    parser.add_argument("--width", type=int, metavar="PIXELS", help="default: the video's own, up to 1280 for a replay")
    add_units(parser)


def run(args: argparse.Namespace) -> None:
    from edge.review.render import Excerpt, Look, alert_excerpts

    if args.end <= args.start:
        raise UserError("--end must come after --start")
    if args.width is not None and not 160 <= args.width <= 4096:
        raise UserError("--width must be between 160 and 4096")
    drive = open_named(args.drive)
    # Each view has a name of its own, so that the cabin or an excerpt never replaces the whole drive's video.
    name = drive.name + "-cabin" * args.cabin
    if args.alerts:
        excerpts = alert_excerpts(drive, args.output or Path(f"{name}-alerts"), args.start, args.end)
    else:
        name += f"-from-{args.start:g}s" * (args.start > 0) + f"-to-{args.end:g}s" * (args.end < math.inf)
        excerpts = [Excerpt(args.output or Path(f"{name}.mp4"), args.start, args.end)]
    if not excerpts:
        print("No alerts, so no clips.")
        return
    only_cabin = drive.header is not None and list(drive.header.sources) == ["cabin"]
    look = Look("cabin" if args.cabin or only_cabin else "road", args.units, args.width)
    written = render_with_progress(drive, excerpts, look, args.video)
    for excerpt in excerpts:
        print(excerpt.path if excerpt.path in written else f"{excerpt.path.name}: no video is left from that time")


def render_with_progress(
    drive: "Drive", excerpts: Sequence["Excerpt"], look: "Look", videos: Sequence[Path] = ()
) -> list[Path]:
    from dashwatch.commands.reading import progress_bar
    from edge.review.render import render

    start_s = min(excerpt.start_s for excerpt in excerpts)
    end_s = min(drive.duration_s, max(excerpt.end_s for excerpt in excerpts))
    with progress_bar("Drawing the video", end_s - start_s) as advance_to:
        return render(drive, excerpts, look, videos, lambda t: advance_to(t - start_s))


def _seconds(text: str) -> float:
    if not re.fullmatch(r"(\d+:){0,2}\d+(\.\d*)?", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a time such as 90, 1:30 or 1:02:30.5")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(text.split(":"))))
