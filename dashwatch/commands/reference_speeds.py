"""What the commands that take drives with reference speeds have in common."""

import argparse
import math
from pathlib import Path
from typing import TYPE_CHECKING

from edge.errors import UserError

if TYPE_CHECKING:
    from train.speed.drives import Drive

DRIVES_HELP = "a video with NAME.speed.txt, NAME.csv or NAME.gpx beside it, an openpilot segment, or a folder of these"


def add_reference_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--speeds", type=Path, metavar="FILE", help="for one video: a speed a frame, a CSV or a GPX track")
    add(
        "--unit", type=lambda word: word.lower().replace("m/s", "mps").replace("/", ""),
        choices=["mps", "kmh", "mph", "knots"], help="of speeds whose heading names none (default: mps)",
    )  # fmt: skip
    add("--offset", type=float, metavar="S", help="from the track's start to the video's (default: found)")
    add("--fov", type=float, metavar="DEG", help="the lens's horizontal field of view")
    add("--height", type=float, metavar="M", help="the camera's height over the road")


def drives_of(paths: list[Path], args: argparse.Namespace) -> "list[Drive]":
    from edge.config import Config, overridden
    from train.speed.drives import Given, find_drives

    road = overridden(Config(), "road", fov_deg=args.fov, height_m=args.height).road
    if not math.isfinite(args.offset or 0):
        raise UserError("--offset must be a number of seconds")
    return find_drives(paths, Given(road.fov_deg, road.height_m, args.speeds, args.unit, args.offset))
