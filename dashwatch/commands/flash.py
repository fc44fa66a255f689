"""`dashwatch flash`: write an image to a card."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from edge.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("image", nargs="?", type=Path, metavar="IMAGE", help="an .img, .img.xz, .img.gz or .zip file")
    parser.add_argument(
        "target",
        nargs="?",
        type=Path,
        metavar="DEVICE_OR_FILE",
        help="such as /dev/sdb; leave it out to list the cards",
    )
    parser.add_argument("--yes", "-y", action="store_true", help="erase it without asking")
    parser.add_argument(
        "--non-removable", action="store_true", help="allow a disk that is not removable, such as an SSD"
    )


def run(args: argparse.Namespace) -> None:
    from deploy.flash import disks, writing

    if args.target is None:
        print("\n".join(map(str, disks.candidate_cards())) or "No removable card is plugged in.")
        if args.image:
            raise UserError("name the card to write to, after the image")
        return
    disk = disks.find_target(args.target)
    disks.refuse_unsafe(disk, args.non_removable)
    if args.image.exists() and args.image.samefile(args.target):
        raise UserError(f"{args.image} cannot be written onto itself")
    with writing.open_target(args.target) as target:
        with _progress("Checking", None) as advance:
            image = writing.check_image(args.image, advance)
        disks.refuse_too_small(disk, image.size)
        print(f"Everything on {disk} will be erased.", flush=True)
        if not args.yes and not _confirmed():
            raise UserError("nothing was written: answer yes, or pass --yes")
        with _progress("Writing", image.size) as advance:
            writing.write_image(image, target, advance)
        with _progress("Verifying", image.size) as advance:
            writing.verify(image, target, advance)
    print(f"Written and verified: {image.size:,} bytes on {disk.path}.")


def _confirmed() -> bool:
    print("Go on? [yes/no] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


@contextmanager
def _progress(step: str, total_bytes: int | None) -> Iterator[Callable[[int], None]]:
    from rich import progress
    from rich.console import Console

    columns = (
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(f"{step:9}", *columns, console=Console(stderr=True), transient=total_bytes is None) as bar:
        task = bar.add_task(step, total=total_bytes)
        yield lambda count: bar.advance(task, count)
