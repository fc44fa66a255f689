"""`dashwatch inspect`: what the models make of still pictures."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("images", metavar="IMAGE", type=Path, nargs="+")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each picture")
    parser.add_argument("--cabin", action="store_true", help="the pictures show the driver")
    parser.add_argument("--min-score", metavar="S", type=float, help="leave out boxes less sure than this (0.4)")
    parser.add_argument("--fov", metavar="DEG", type=float, help="the lens's horizontal field of view")
    parser.add_argument("--height", metavar="M", type=float, help="the camera's height over the road")
    parser.add_argument(
        "--out", metavar="DIR", type=Path, help="for the annotated pictures (default: inspected; none with --json)"
    )


def run(args: argparse.Namespace) -> int:
    from dashwatch.inspection import inspect_stills

    out = args.out or (None if args.json else Path("inspected"))
    return inspect_stills(args.images, args.cabin, args.min_score, args.fov, args.height, args.json, out)
