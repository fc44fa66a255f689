"""`dashwatch label`."""

import argparse
from pathlib import Path

from dashwatch.commands.calibrate import add_board
from edge.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("videos", metavar="VIDEO", type=Path, nargs="+", help="each file or folder of clips is a ride")
    parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="a COCO data set, made or added to")
    parser.add_argument("--every", metavar="S", type=float, default=1.0, help="seconds between pictures (default: 1)")
    parser.add_argument("--fov", metavar="DEG", type=float, help="the lens's horizontal field of view")
    parser.add_argument("--height", metavar="M", type=float, help="the camera's height over the road")
    parser.add_argument("--chessboards", metavar="DIR", type=Path, help="pictures that measure the lens, to undistort")
    add_board(parser)


def run(args: argparse.Namespace) -> None:
    from edge.capture.video import VideoSource
    from edge.config import Config, overridden
    from train.road.labelling import label_video
    from train.speed.chessboard import fit_lens, pictures_at

    if not args.every > 0:
        raise UserError(f"--every is {args.every:g}; it must be more than 0")
    lens = fit_lens(pictures_at([args.chessboards]), args.board) if args.chessboards else None
    config = overridden(Config(), "road", fov_deg=lens.fov_deg if lens else args.fov, height_m=args.height)
    for video in [VideoSource(path) for path in args.videos]:
        counts = label_video(video, args.out, config, args.every, lens.undistort if lens else None)
        print(f"{video.info.name}: " + ", ".join(f"{count} {what}" for what, count in counts.items()))
    print(f"To learn from them: dashwatch train road {args.out}")
