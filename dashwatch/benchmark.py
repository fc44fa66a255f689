"""The two passes of `dashwatch bench`: what a frame costs, and how late a warning comes."""

import argparse
import tempfile
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from dashwatch.live import cameras_present, run_until_stopped
from edge import VERSION
from edge.capture.frames import Source
from edge.config import load_config, overridden
from edge.errors import UserError
from edge.results import CameraName
from edge.runtime.bench.cost import measure_cost
from edge.runtime.bench.latency import WARM_UP_S, LatencyTally
from edge.runtime.bench.report import Report, Spread, read_report
from edge.runtime.bench.slowed import slowed_events
from edge.runtime.bench.verdict import BOARDS, baseline_checks, board_of, budget_checks, machine_name
from edge.runtime.daemon import Daemon
from edge.runtime.models import Models
from edge.runtime.sources import open_videos


def benchmark(args: argparse.Namespace) -> Report:
    earlier = read_report(args.baseline) if args.baseline else None
    if args.against and not args.against.is_file():
        raise UserError(f"{args.against}: no such file")
    config = overridden(load_config(args.config), "road", fov_deg=args.fov, height_m=args.height)
    config = overridden(overridden(config, "sound", enabled=False), "page", enabled=False)
    videos: Mapping[CameraName, Source] = {}
    cameras: list[CameraName] = ["road", "cabin"]
    if named := args.road or args.cabin:
        config, videos = open_videos(config, {"road": args.road, "cabin": args.cabin}, threads=False)
        cameras = cameras_present(config, videos)
    models = Models.load(config, cameras)
    if models.why_no_driver:
        raise UserError(f"the driver's side cannot be measured: {models.why_no_driver}")
    with tempfile.TemporaryDirectory(prefix="dashwatch-bench-") as name:
        scratch, cost_config, footage = Path(name), config, videos
        if not videos:
            from edge.runtime.bench.footage import rendered_footage

            cost_config, rendered = rendered_footage(config, scratch)
            footage = {camera: rendered[camera] for camera in cameras}
        if not named:
            config, videos = cost_config, footage
        # A cabin video shows the real cost. Anything else may have no face in view.
        rehearse = not (named and "cabin" in videos)
        tally, ended_t, latency = LatencyTally(cameras, config.budget.frame_ms), WARM_UP_S + args.seconds, None
        if args.slowdown:
            for events in slowed_events(cost_config, models, footage, scratch, args.slowdown, ended_t, rehearse):
                tally.add(events)
        elif args.seconds:
            daemon = Daemon(
                config, models, scratch, videos, loop=True, trial=True, rehearse=rehearse, on_frame=tally.add
            )
            ended_t = run_until_stopped(daemon, ended_t)
        paced_runs = _model_runs(models)
        # Last, or the blocks of frames that it holds would count as the daemon's memory.
        cost = measure_cost(cost_config, models, footage, scratch, args.against, rehearse)
    if args.seconds:
        live_cameras = len(videos) < len(cameras) and not args.slowdown
        latency = tally.result(ended_t, live_cameras, dict(+paced_runs))
        latency = replace(latency, slowdown=args.slowdown)
    machine = machine_name()
    report = Report(
        version=VERSION,
        machine=machine,
        board=args.board or board_of(machine),
        footage=", ".join(f"{camera} {source.info.name}" for camera, source in footage.items()),
        frames=len(cost.frames_ms),
        frame_cpu_ms=round(cost.frame_cpu_ms, 3),
        against_ms=cost.against_ms and round(cost.against_ms, 3),
        frame_ms=Spread.of(cost.frames_ms),
        stage_cpu_ms={stage: Spread.of(values) for stage, values in cost.stages_ms.items()},
        model_runs=dict(_model_runs(models) - paced_runs),
        latency=latency,
    )
    checks = list(budget_checks(latency, BOARDS[report.board])) if latency and report.board else []
    return replace(report, checks=checks + (list(baseline_checks(report, earlier)) if earlier else []))


def _model_runs(models: Models) -> Counter[str]:
    return Counter(models.driver.runs if models.driver else {})
