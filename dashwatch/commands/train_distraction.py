"""`dashwatch train distraction`."""

import argparse
from pathlib import Path

from edge.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", type=Path, help="holds driver_imgs_list.csv and imgs/train/c0 to c9")
    add("--out", metavar="DIR", type=Path, default=Path("runs/distraction"), help="(default: %(default)s)")
    add("--steps", type=int, default=600, help="batches of 32 frames for each model (default: %(default)s)")
    add(
        "--frozen",
        metavar="SHARE",
        type=float,
        default=0.3,
        help="of the layers, from the first (default: %(default)s)",
    )
    add("--folds", type=int, default=5, help="by driver; 0 trains without scoring (default: %(default)s)")
    add("--pseudo-label", metavar="CONFIDENCE", type=float, help="also learn from imgs/test where this sure, say 0.9")
    add("--no-install", action="store_true", help="leave the models in use as they are")


def run(args: argparse.Namespace) -> None:
    if args.steps < 1:
        raise UserError("--steps must be at least 1")
    if not 0 <= args.frozen <= 1:
        raise UserError("--frozen must be from 0 to 1")
    if args.folds < 0 or args.folds == 1:
        raise UserError("--folds must be 0, or 2 or more")
    if args.pseudo_label is not None and not 0 < args.pseudo_label < 1:
        raise UserError("--pseudo-label must be between 0 and 1")
    from train.distraction.frames import labelled_frames

    labelled_frames(args.data)  # a wrong folder is refused before the slow imports
    from edge.model_store import ModelStore
    from train.distraction.fit import Recipe
    from train.distraction.recipe import train_distraction

    model = train_distraction(args.data, args.out, Recipe(args.steps, args.frozen, args.folds, args.pseudo_label))
    print(f"wrote {model}")
    if not args.no_install:
        print(f"installed as {ModelStore().install(model)}; it expects a camera that sees the driver from the side")
