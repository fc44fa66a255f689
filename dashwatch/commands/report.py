"""dashwatch report"""

import argparse
from pathlib import Path

from dashwatch.commands.reading import add_drive, add_units, open_named, tell_gaps


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_drive(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="FILE.html", help="default: the drive's name")
    add_units(parser)


def run(args: argparse.Namespace) -> None:
    from edge.review.report import write_report

    drive = open_named(args.drive)
    path = args.output or Path(f"{drive.name}.html")
    write_report(drive, path, args.units)
    print(path)
    tell_gaps(drive)
