"""The `dashwatch` command. Only the chosen subcommand is imported, so that each starts quickly."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

from edge import VERSION
from edge.errors import UserError

# Each has a module in dashwatch.commands with add_arguments(parser) and run(args).
COMMANDS = {
    "demo": "put a rendered drive through the real pipeline, ending in a report",
    "run": "run on the cameras, or replay a video, and log the drive",
    "inspect": "find vehicles, lanes and tags, or the driver, in still pictures",
    "drives": "list drives, or mark one to keep",
    "report": "write a drive's report as one HTML file",
    "render": "write a drive's annotated video",
    "export": "write a drive as JSON Lines, CSV, Parquet or MCAP",
    "calibrate": "measure the lens from chessboards, or the scale from reference speeds",
    "doctor": "check cameras, models, disk, sound, temperature and calibration",
    "bench": "measure latency on this machine",
    "models": "list, download or install models",
    "convert": "turn a trained model into a checked, quantized TFLite file",
    "train": "train the road, speed or distraction model",
    "evaluate": "score a model on labelled data",
    "label": "turn your own video into training data",
    "install": "set up the service on this Raspberry Pi or Jetson",
    "uninstall": "remove the service; drives and configuration stay",
    "image": "build an SD-card image",
    "flash": "write an image to an SD card and verify it",
}
EXTRA_OF_COMMAND = {
    "convert": "convert", "train": "train", "evaluate": "train", "label": "train", "export": "parquet",
    "image": "image",
}  # fmt: skip


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="dashwatch", description="Driver assistance from one or two cameras.")
    parser.add_argument("--version", action="version", version=VERSION)
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:
            command = importlib.import_module(f"dashwatch.commands.{name}")
            command.add_arguments(subparser)
    args = parser.parse_args(words)
    try:
        return command.run(args) or 0
    except BrokenPipeError:
        # The reader, such as `head`, has had enough; the interpreter's last flush must not complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (UserError, OSError) as error:
        return _fail(str(error))
    except ModuleNotFoundError as error:
        if args.command not in EXTRA_OF_COMMAND:
            raise
        extra = EXTRA_OF_COMMAND[args.command]
        return _fail(f'{args.command} needs {error.name}: in the dashwatch checkout, run pip install ".[{extra}]"')
    except KeyboardInterrupt:
        return 130


def _fail(message: str) -> int:
    print(f"dashwatch: {message}", file=sys.stderr)
    return 1
