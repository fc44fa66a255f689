"""`dashwatch train road`."""

import argparse
from pathlib import Path

from edge.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", type=Path, nargs="+", help="BDD100K, COCO, YOLO or TuSimple folders")
    parser.add_argument("--out", metavar="DIR", type=Path, default=Path("runs/road"), help="a run here is resumed")
    parser.add_argument("--steps", type=int, default=2000, help="(default: %(default)s)")
    parser.add_argument("--batch-size", type=int, default=32, help="crops a step on each device (default: %(default)s)")
    parser.add_argument("--learning-rate", type=float, help="(default: 0.0004, or 0.002 with --fresh)")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--start", metavar="FILE", type=Path, help="a checkpoint (default: the shipped one)")
    start.add_argument("--fresh", action="store_true", help="start from ImageNet's backbone, free of BDD100K's terms")
    parser.add_argument("--rendered", metavar="N", type=int, default=0, help="mix in N rendered pictures")
    parser.add_argument("--compile", action="store_true", help="much quicker for a long run; needs a C++ compiler")
    parser.add_argument("--workers", type=int, default=0, help="processes that cut crops; a GPU needs about 8")
    parser.add_argument("--training-data", metavar="TEXT", help="for the manifest (default: the folders' names)")
    parser.add_argument("--terms", metavar="TEXT", default="", help="the data's terms of use, for the manifest")


def run(args: argparse.Namespace) -> None:
    if min(args.steps, args.batch_size) < 1 or min(args.workers, args.rendered) < 0:
        raise UserError("--steps and --batch-size must be at least 1, --workers and --rendered at least 0")
    from train.road.fit import Schedule
    from train.road.recipe import SHIPPED_CHECKPOINT, train_road

    rate = args.learning_rate or (2e-3 if args.fresh else 4e-4)
    train_road(
        args.data,
        None if args.fresh else args.start or SHIPPED_CHECKPOINT,
        Schedule(args.steps, args.batch_size, rate, args.compile, args.workers),
        args.out,
        rendered=args.rendered,
        training_data=args.training_data or ", ".join(folder.resolve().name for folder in args.data),
        terms=args.terms,
    )
