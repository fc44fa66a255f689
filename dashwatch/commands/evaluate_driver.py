"""`dashwatch evaluate driver`."""

import argparse
import json
import math
from pathlib import Path

from edge.errors import UserError

FOLDERS = {
    "blinks": "clips and clip_labels.csv (file, subject, frame, blink_id, eyes)",
    "eyes": "stills and labels.csv (file, subject, eyes)",
    "pose": "stills and labels.csv (file, subject, yaw, pitch)",
    "phone": "State Farm's frames, in Kaggle's layout",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name, content in FOLDERS.items():
        parser.add_argument(f"--{name}", metavar="DIR", type=Path, help=content)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> None:
    folders = {name: folder for name in FOLDERS if (folder := getattr(args, name))}
    if not folders:
        raise UserError(f"name what to score, with one or more of {', '.join(f'--{name}' for name in FOLDERS)}")
    from edge.model_store import ModelStore
    from edge.perception.driver import DriverModels
    from train.driver.blinks import score_blinks
    from train.driver.eyes import score_eyes
    from train.driver.stills import score_phone, score_pose

    # No activity model: it may have been trained on these very frames.
    models = DriverModels.load(ModelStore().face_model)
    scorers = {"blinks": score_blinks, "eyes": score_eyes, "pose": score_pose, "phone": score_phone}
    scores = {
        name: {
            key: None if math.isnan(value) else round(value, 3) for key, value in scorers[name](models, folder).items()
        }
        for name, folder in folders.items()
    }
    lines = (f"{name:8}{key:34}{value}" for name, figures in scores.items() for key, value in figures.items())
    print(json.dumps(scores) if args.json else "\n".join(lines))
