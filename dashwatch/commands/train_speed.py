"""`dashwatch train speed`."""

import argparse
from contextlib import closing
from pathlib import Path

from dashwatch.commands.reference_speeds import DRIVES_HELP, add_reference_arguments, drives_of
from edge.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("drives", nargs="+", type=Path, metavar="DRIVE", help=DRIVES_HELP)
    add_reference_arguments(parser)
    add("--out", type=Path, metavar="DIR", default=Path("runs/speed"), help="(default: %(default)s)")
    add("--import-only", action="store_true", help="stop once flow and speeds are in DIR/flow.h5")
    add("--rendered", type=int, default=24, metavar="N", help="rendered drives to add (default: %(default)s)")
    add("--steps", type=int, default=1500, help="batches of 64 frames for each model (default: %(default)s)")
    add("--folds", type=int, default=3, help="whole drives, or blocks; 0 skips scoring (default: %(default)s)")
    add("--no-install", action="store_true", help="leave the models in use as they are")


def run(args: argparse.Namespace) -> None:
    if args.steps < 1 or args.rendered < 0:
        raise UserError("--steps must be at least 1, and --rendered at least 0")
    if args.folds < 0 or args.folds == 1:
        raise UserError("--folds must be 0, or 2 or more")
    drives = drives_of(args.drives, args)
    from train.speed.flow_cache import FlowCache
    from train.speed.rendered import rendered_flows

    with closing(FlowCache(args.out / "flow.h5")) as cache:
        real = [cache.of_drive(drive) for drive in drives]
        print(f"{sum(len(flows.speed_mps) for flows in real)} frames are in {args.out / 'flow.h5'}", flush=True)
        if args.import_only:
            return
        extra = [rendered_flows(cache, seed) for seed in range(args.rendered)]
    from edge.model_store import ModelStore
    from train.speed.training import cross_validated_mse, train_network

    if args.folds:
        mse = cross_validated_mse(real, extra, args.folds, args.steps)
        print(f"MSE of the network alone, unfiltered, on {args.folds} held-out folds: {mse:.2f} (m/s)²", flush=True)
    train_network([*real, *extra], args.steps, model := args.out / "speed.tflite")
    print(f"wrote {model}; try it on other drives with: dashwatch evaluate speed --model {model}")
    if not args.no_install:
        print(f"installed as {ModelStore().install(model)}; to use it, set speed_model = true under [road]")
