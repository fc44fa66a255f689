"""`dashwatch evaluate alerts`."""

import argparse
import json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("cases", nargs="*", metavar="CASE", help="such as stopped_lead or drift (default: all)")
    parser.add_argument("--trials", type=int, default=20, metavar="N", help="for each case and lens (default: 20)")
    parser.add_argument("--first", type=int, default=0, metavar="N", help="the number of the first trial (default: 0)")
    parser.add_argument(
        "--fov", type=float, nargs="+", default=[62.0, 102.0], metavar="DEG", help="the lenses (default: 62 102)"
    )
    parser.add_argument("--width", type=int, default=640, metavar="PX", help="of the 16:9 pictures (default: 640)")
    parser.add_argument(
        "--slowdown", type=float, metavar="N", help="simulate a board N times slower than a server core"
    )
    parser.add_argument("--json", action="store_true", help="print one object for each case and lens")


def run(args: argparse.Namespace) -> None:
    from train.scenarios.scoring import score_cases

    numbers = range(args.first, args.first + args.trials)
    for score in score_cases(args.cases, args.fov, numbers, args.width, args.slowdown):
        print(json.dumps(score.figures()) if args.json else score.text(), flush=True)
