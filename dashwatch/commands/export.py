"""dashwatch export"""

import argparse
import sys
from pathlib import Path
from pkgutil import resolve_name

from dashwatch.commands.reading import add_drive, open_named, tell_gaps
from edge.errors import UserError

WRITERS = {
    "jsonl": "edge.logs.jsonl:write_jsonl",
    "csv": "edge.logs.table:write_csv",
    "parquet": "edge.logs.parquet:write_parquet",
    "mcap": "edge.logs.mcap:write_mcap",
}
TEXT_FORMATS = ("jsonl", "csv")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_drive(parser)
    parser.add_argument("--format", type=str.lower, choices=WRITERS, help="default: the ending of -o, or jsonl")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="default: stdout for jsonl and csv, or the drive's name"
    )


def run(args: argparse.Namespace) -> None:
    from edge.logs.output import new_output

    ending = args.output.suffix[1:].lower() if args.output else ""
    if not args.format and ending not in (*WRITERS, "", "json", "ndjson", "txt"):
        raise UserError(f"there is no .{ending} export: end the name in .{', .'.join(WRITERS)}, or give --format")
    chosen = args.format or (ending if ending in WRITERS else "jsonl")
    drive, write = open_named(args.drive), resolve_name(WRITERS[chosen])
    if args.output == Path("-") or (args.output is None and chosen in TEXT_FORMATS):
        with open(sys.stdout.fileno(), "wb", closefd=False) as stdout:
            write(drive, stdout)
    else:
        path = args.output or Path(f"{drive.name}.{chosen}")
        with new_output(path, drive) as scratch, scratch.open("wb") as file:
            write(drive, file)
        if path.is_file():
            print(path)
    tell_gaps(drive)
