"""dashwatch drives"""

import argparse
import json
import time
from pathlib import Path
from typing import TYPE_CHECKING

from edge.errors import UserError

if TYPE_CHECKING:
    from edge.logs.listing import Listed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, nargs="?", metavar="DIR", help="default: where `dashwatch run` stores them"
    )
    parser.add_argument("--config", type=Path, metavar="FILE")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--keep", metavar="DRIVE", help="have this drive deleted last: its number, name or path")
    action.add_argument("--release", metavar="DRIVE", help="undo --keep")
    action.add_argument("--json", action="store_true", help="print one JSON object for each drive")
    action.add_argument("--page-link", action="store_true", help="print the aiming page's address, with its token")


def run(args: argparse.Namespace) -> None:
    from msgspec import to_builtins

    from edge.config import load_config
    from edge.config.places import drives_folder
    from edge.logs import drives
    from edge.logs.listing import describe

    config = load_config(args.config)
    folder = args.folder or drives_folder(config)
    if args.page_link:
        from edge.review.page_token import page_link

        if not config.page.port:
            raise UserError("page.port is 0, so each run picks a port and prints the address; set one for a fixed link")
        print(page_link(config.page, folder))
    elif args.keep or args.release:
        drive = drives.named_drive(folder, args.keep or args.release)
        drives.set_kept(drive, bool(args.keep))
        print(f"{drive} {'will be deleted last' if args.keep else 'is no longer kept'}")
    elif args.folder and not folder.is_dir():
        raise UserError(f"{folder} is not a folder")
    else:
        listed = [describe(drive) for drive in ([folder] if drives.log_paths(folder) else drives.find_drives(folder))]
        if args.json:
            for drive_facts in listed:
                print(json.dumps(to_builtins(drive_facts)))
        elif listed:
            _print_table(listed)
        else:
            print(f"No drives in {folder}")


def _print_table(listed: list["Listed"]) -> None:
    from rich.console import Console
    from rich.filesize import decimal
    from rich.table import Column, Table

    from edge.review.words import clock, printable

    table = Table(
        *(Column(title, no_wrap=True) for title in ("drive", "started")),
        *(Column(title, justify="right", no_wrap=True) for title in ("length", "size")),
        *(Column(title, overflow="fold") for title in ("alerts", "notes")),
        box=None,
        pad_edge=False,
    )
    for drive in listed:
        started = time.strftime("%Y-%m-%d %H:%M", time.localtime(drive.started_unix_s)) if drive.started_unix_s else ""
        alerts = ", ".join(f"{count} {kind}" for kind, count in sorted(drive.alerts.items())) or "none"
        ending = drive.problem or ("" if drive.closed else "cut off or recording")
        notes = ", ".join(filter(None, ("kept" * drive.kept, "video" * drive.has_video, ending, drive.source)))
        cells = drive.name, started, clock(round(drive.duration_s)), decimal(drive.size_bytes), alerts, notes
        table.add_row(*map(printable, cells))
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = console.width if console.is_terminal else 1000
    console.print(table)
