"""dashwatch export"""

import argparse
import sys
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("drive", type=Path, metavar="DRIVE", help="a drive's folder")
    parser.add_argument("--format", type=str.lower, choices=["jsonl"], default="jsonl")


def run(args: argparse.Namespace) -> None:
    from edge.logs.jsonl import write_jsonl
    from edge.logs.reader import open_drive

    write_jsonl(open_drive(args.drive), sys.stdout.buffer)
