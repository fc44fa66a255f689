"""`dashwatch bench`."""

import argparse
import logging
import os
from pathlib import Path

from dashwatch.commands.run import add_source_arguments
from edge.errors import UserError

SUSTAINED_S = 900


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Without --road or --cabin it runs on a rendered drive; `--road auto` takes the live cameras."
    add_source_arguments(parser)
    parser.add_argument("--against", type=Path, metavar="MODEL.tflite", help="also time this model's bare invoke")
    length = parser.add_mutually_exclusive_group()
    length.add_argument(
        "--seconds", type=float, help="of the paced run; 0 leaves it out (default: 10, or 0 with --against)"
    )
    length.add_argument(
        "--sustained", dest="seconds", action="store_const", const=SUSTAINED_S, help="15 minutes, to show throttling"
    )
    parser.add_argument(
        "--slowdown", type=float, metavar="N", help="simulate four cores, each N times slower than this"
    )
    parser.add_argument("--board", choices=("pi4", "pi5", "orin-nano"), help="whose budget applies (default: this one)")
    parser.add_argument("--baseline", type=Path, metavar="FILE.json", help="fail if slower than this earlier --json")
    parser.add_argument("--junit", type=Path, metavar="FILE.xml", help="write the checks as JUnit XML")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    if args.seconds is None:
        args.seconds = 0 if args.against and not (args.board or args.slowdown) else 10
    if not (args.seconds == 0 or 2 <= args.seconds <= 86_400):
        raise UserError(f"--seconds is {args.seconds:g}, but must be 0, or from 2 to 86400")
    if args.slowdown is not None and not 0.1 <= args.slowdown <= 1000:
        raise UserError(f"--slowdown is {args.slowdown:g}, but must be from 0.1 to 1000")
    if (args.board or args.slowdown) and not args.seconds:
        raise UserError("--board and --slowdown are for the paced run, which --seconds 0 leaves out")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The footage's warnings are not the benchmark's.
    logging.getLogger("edge.runtime.outputs").setLevel(logging.ERROR)
    import msgspec

    from dashwatch.bench_table import print_report
    from dashwatch.benchmark import benchmark
    from edge.runtime.bench.verdict import junit_xml

    report = benchmark(args)
    if args.json:
        print(msgspec.json.encode(report).decode())
    else:
        print_report(report)
    if args.junit:
        args.junit.write_bytes(junit_xml(report.checks))
    return int(not all(check.passed for check in report.checks))
