"""`dashwatch run` on cameras or a paced video: in a terminal, where a fault is an error, or as the service."""

import argparse
import gc
import os
import sys
from collections.abc import Mapping
from pathlib import Path

from dashwatch.commands.run import on_stop_signal
from edge.capture.camera import CameraError
from edge.capture.discovery import choose_cameras, find_cameras
from edge.capture.frames import Source
from edge.config import Config, config_path, overridden, salvage_config
from edge.config.places import drives_folder
from edge.config.toml_text import was_written
from edge.errors import UserError
from edge.results import CameraName
from edge.runtime.daemon import Daemon, cameras_in_use
from edge.runtime.models import Models
from edge.runtime.rig import missing_camera, remembered_roles
from edge.runtime.service import Systemd
from edge.runtime.sources import open_videos

# How long a job may wait for the interpreter's lock. Python's own 5 ms is a tenth of the frame budget.
SWITCH_INTERVAL_S = 0.001


def run_in_terminal(config: Config, out: Path, videos: Mapping[CameraName, Source]) -> None:
    from dashwatch.drive_summary import print_summary

    daemon = Daemon(config, Models.load(config, cameras_present(config, videos)), out, videos)
    print(f"Logging to {daemon.drive}. Ctrl-C ends the drive.", file=sys.stderr)
    run_until_stopped(daemon)
    try:
        print_summary(daemon.drive, [remark for video in videos.values() for remark in getattr(video, "remarks", ())])
    finally:
        _leave_if_stuck(daemon)


def run_service(args: argparse.Namespace) -> None:
    """Nobody is there to read an error, so it runs on with whatever is sound, and sounds the fault."""
    config, problems = Config(), list[str]()
    path = config_path(args.config)
    if path and was_written(path):
        config, problems = salvage_config(path)
    config = overridden(config, "road", fov_deg=args.fov, height_m=args.height)
    try:
        config, videos = open_videos(config, {"road": args.road, "cabin": args.cabin}, args.fps)
    except UserError as error:
        problems.append(f"{error}; looking for a road camera instead")
        config, videos = overridden(overridden(config, "road", source="auto"), "cabin", source="off"), {}
    models = Models.load(config, cameras_in_use(config, videos), problems)
    daemon = Daemon(config, models, args.out or drives_folder(config), videos, loop=True)
    for problem in problems:
        daemon.fault("configuration", problem)
    run_until_stopped(daemon)
    _leave_if_stuck(daemon)


def cameras_present(config: Config, videos: Mapping[CameraName, Source]) -> list[CameraName]:
    """Raises for one that is needed and is not there."""
    roles = cameras_in_use(config, videos)
    found = find_cameras() if len(roles) > len(videos) else []
    chosen = choose_cameras(config, found, remembered_roles())
    present = [role for role in roles if role in videos or role in chosen]
    for role in roles:
        source = getattr(config, role).source
        if role not in present and not (role == "cabin" and source.lower() == "auto" and present):
            hint = "; to replay a video, give --road FILE" if source.lower() == "auto" and not found else ""
            raise CameraError(f"{role}: {missing_camera(source, found)}{hint}")
    return present


def run_until_stopped(daemon: Daemon, seconds: float = float("inf")) -> float:
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    # A full collection would stop every job while it walked all that was loaded.
    gc.freeze()
    with on_stop_signal(daemon.stop):
        return daemon.run(Systemd(), seconds)


def _leave_if_stuck(daemon: Daemon) -> None:
    if daemon.stuck_at_exit:
        # The log is closed, and picamera2's exit handler would wait for the camera.
        sys.stdout.flush()
        os._exit(0)
