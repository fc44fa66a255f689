"""`dashwatch train TASK`."""

import argparse

from dashwatch.commands.tasks import add_tasks

TASKS = {
    "road": "the road network: boxes, lane lines, drivable area and tags",
    "speed": "a speed network for your own camera, from drives with known speeds",
    "distraction": "the ten driver activities, from State Farm's folder layout",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_tasks(parser, "train", TASKS)


def run(args: argparse.Namespace) -> int | None:
    return args.run_task(args)
