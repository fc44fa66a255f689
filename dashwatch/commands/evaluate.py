"""`dashwatch evaluate TASK`."""

import argparse

from dashwatch.commands.tasks import add_tasks

TASKS = {
    "road": "boxes, tags, drivable area, lanes and tracks, beside the classical baselines",
    "speed": "speed against reference speeds, in unshuffled folds",
    "driver": "blinks, drowsiness and phone use on labelled clips and stills",
    "alerts": "collision and lane-departure warnings on rendered scenarios",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_tasks(parser, "evaluate", TASKS)


def run(args: argparse.Namespace) -> int | None:
    return args.run_task(args)
