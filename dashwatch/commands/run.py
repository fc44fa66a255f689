"""`dashwatch run`."""

import argparse
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from edge.errors import UserError

if TYPE_CHECKING:
    from edge.capture.frames import Source
    from edge.config import Config
    from edge.results import Event


def add_source_arguments(parser: argparse.ArgumentParser) -> None:
    source = 'videos, a folder of clips, a camera\'s name, "auto" or "off"'
    parser.add_argument("--road", nargs="+", metavar="SRC", help=f"the road: {source}")
    parser.add_argument("--cabin", nargs="+", metavar="SRC", help="the driver: likewise")
    parser.add_argument("--config", type=Path, metavar="FILE", help="a TOML configuration")
    parser.add_argument("--fov", type=float, metavar="DEG", help="the road lens's horizontal field of view")
    parser.add_argument("--height", type=float, metavar="M", help="the road camera's height over the road")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="where to make the drive's folder (default: drives)")
    parser.add_argument("--fps", type=float, help="the frame rate of a bare H.264 or HEVC stream")
    parser.add_argument("--realtime", action="store_true", help="pace a video and apply the frame budget")
    parser.add_argument("--service", action="store_true", help="run on through any fault (the default under systemd)")


def run(args: argparse.Namespace) -> None:
    # No matrix here is large enough for OpenBLAS's threads, which spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from edge.config import load_config, overridden
    from edge.config.places import drives_folder
    from edge.runtime.service import journal_handler, under_systemd
    from edge.runtime.sources import open_videos

    logging.basicConfig(format="%(message)s", handlers=[journal_handler() or logging.StreamHandler()])
    if args.fps is not None and not 1 <= args.fps <= 1000:
        raise UserError(f"--fps is {args.fps}, but must be a number from 1 to 1000")
    if args.service or under_systemd():
        from dashwatch.live import run_service

        run_service(args)
        return
    config = overridden(load_config(args.config), "road", fov_deg=args.fov, height_m=args.height)
    config, videos = open_videos(config, {"road": args.road, "cabin": args.cabin}, args.fps)
    out = args.out or drives_folder(config)
    if args.realtime or any(getattr(config, one).source.lower() != "off" for one in {"road", "cabin"} - videos.keys()):
        from dashwatch.live import run_in_terminal

        run_in_terminal(config, out, videos)
    else:
        replay_with_progress(config, out, videos.get("road"), videos.get("cabin"))


def replay_with_progress(config: "Config", out: Path, road: "Source | None", cabin: "Source | None" = None) -> Path:
    """Ends with the summary. After Ctrl-C it does too, and then raises KeyboardInterrupt."""
    from edge.runtime.drive import replay_drive

    sources = [source for source in (road, cabin) if source is not None]
    durations_s, asked_to_stop = [source.duration_s or 0 for source in sources], []
    with (
        _progress_bar(max(durations_s) if all(durations_s) else None) as advance,
        on_stop_signal(lambda: asked_to_stop.append(True)),
    ):
        drive = replay_drive(config, out, road, cabin, advance, stopped=lambda: bool(asked_to_stop))

    from dashwatch.drive_summary import print_summary

    remarks = [remark for source in sources for remark in getattr(source, "remarks", ())]
    print_summary(drive, ["Stopped before the end.", *remarks] if asked_to_stop else remarks)
    if asked_to_stop:
        raise KeyboardInterrupt
    return drive


@contextmanager
def _progress_bar(duration_s: float | None) -> Iterator[Callable[[list["Event"]], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, refresh_per_second=4) as progress:
        task = progress.add_task("Replaying", total=duration_s)
        yield lambda events: progress.update(task, completed=events[-1].t) if events[-1].frame % 8 == 0 else None


@contextmanager
def on_stop_signal(stop: Callable[[], None]) -> Iterator[None]:
    """Ctrl-C and SIGTERM end a drive between two frames. A second Ctrl-C interrupts at once."""

    def handle(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        stop()

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
