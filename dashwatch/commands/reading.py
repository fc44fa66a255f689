"""What the commands that read a drive have in common."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edge.logs.reader import Drive


def add_drive(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("drive", metavar="DRIVE", help="its folder, or its name or number in `dashwatch drives`")


def open_named(word: str) -> "Drive":
    from edge.logs.reader import open_drive

    if Path(word).exists() or "/" in word:
        return open_drive(word)
    from edge.config import load_config
    from edge.config.places import drives_folder
    from edge.logs.drives import named_drive

    return open_drive(named_drive(drives_folder(load_config()), word))


def add_units(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--units", type=lambda word: word.lower().replace("/", ""), choices=["kmh", "mph"], default="kmh",
        help="for speeds (default: kmh)",
    )  # fmt: skip


def tell_gaps(drive: "Drive") -> None:
    for gap in drive.gaps:
        print(f"dashwatch: nothing is known {'from ' if gap.end_s is not None else ''}{gap}", file=sys.stderr)


@contextmanager
def progress_bar(title: str, total: float) -> Iterator[Callable[[float], None]]:
    """Shown only in a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task(title, total=total)
        yield lambda done: progress.update(task, completed=done)
