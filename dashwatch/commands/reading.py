"""What the commands that read a drive have in common."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edge.logs.reader import Drive


def add_drive(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("drive", type=Path, metavar="DRIVE", help="a drive's folder, as `dashwatch drives` lists it")


def add_units(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--units", type=lambda word: word.lower().replace("/", ""), choices=["kmh", "mph"], default="kmh",
        help="for speeds (default: kmh)",
    )  # fmt: skip


def tell_gaps(drive: "Drive") -> None:
    for gap in drive.gaps:
        print(f"dashwatch: nothing is known {'from ' if gap.end_s is not None else ''}{gap}", file=sys.stderr)
