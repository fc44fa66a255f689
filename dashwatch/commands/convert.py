"""`dashwatch convert`: a trained model as a checked, quantized TFLite file."""

import argparse
import os
from fractions import Fraction
from pathlib import Path

from dashwatch.commands.models import TASK_NAMES, label_list


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help=".keras, .h5, SavedModel folder, .pt2, file.py:function, .onnx or .tflite")
    add("--samples", metavar="DIR", type=Path, required=True, help="a folder of pictures, a video or a .npy file")
    add("-o", "--out", metavar="OUT.tflite", type=Path, required=True, help="the manifest goes beside it")
    add("--weights", metavar="FILE", type=Path, help="for a factory function: .safetensors, or a state dict")
    add("--precision", choices=("int8", "int16", "dynamic", "float16"), default="int8", help="default: int8")
    add("--json", action="store_true", help="print the report as JSON")

    add = parser.add_argument_group("input", "The model is fed (pixel x scale - mean) / std.").add_argument
    add("--scale", metavar="S", type=number, help="default: 1/255, or 1 if the model rescales pixels itself")
    add("--mean", metavar="M", type=numbers, nargs="+", help="one value, or one for each channel in the model's order")
    add("--std", metavar="S", type=numbers, nargs="+", help="likewise")
    add("--bgr", action="store_true", help="the model takes blue, green, red (default: red, green, blue)")
    add("--grey", action="store_true", help="a factory function's model takes one channel")
    add("--size", metavar="WxH", type=size, help="of the input, if the model leaves it open")
    add("--resize", choices=("stretch", "crop", "letterbox"), help="default: stretch, or letterbox for a detector")

    add = parser.add_argument_group("checks").add_argument
    add("--truth", metavar="PATH", type=Path, help="the samples' answers: CSV, .npy, or a folder for each class")
    add("--outputs", choices=("classes", "tags", "values"), help="what the model gives (default: guessed)")
    add("--max-samples", metavar="N", type=int, help="half calibrate, half check (256; fewer if they are large)")
    add("--max-error", metavar="E", type=number, default=0.2, help="as a share of each output's variation (0.2)")
    add("--min-agreement", metavar="A", type=share, default=0.9, help="of decisions, with the source (0.9)")
    add("--no-rescue", action="store_true", help="fail rather than keep any layer in float")

    add = parser.add_argument_group("manifest").add_argument
    add("--task", choices=TASK_NAMES, help="what `dashwatch models install` will use it for")
    add("--labels", metavar="A,B,...", type=label_list, default=(), help="the outputs' names, in order")
    add("--training-data", metavar="TEXT", default="")
    add("--terms", metavar="TEXT", default="", help="the licence of the weights")


def run(args: argparse.Namespace) -> None:
    # The table compares times on one thread, as the daemon runs its models.
    for variable in ("OMP_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"):
        os.environ.setdefault(variable, "1")
    from dashwatch.conversion import convert_file

    convert_file(args)


def number(text: str) -> float:
    above, _, below = text.partition("/")
    if not Fraction(below or 1):
        raise ValueError(text)
    return float(Fraction(above) / Fraction(below or 1))


def numbers(text: str) -> list[float]:
    return [number(part) for part in text.strip("[]()").replace(",", " ").split()]


def share(text: str) -> float:
    if not 0 <= (value := number(text)) <= 1:
        raise argparse.ArgumentTypeError("must be from 0 to 1")
    return value


def size(text: str) -> tuple[int, int]:
    width, _, height = text.lower().partition("x")
    if not all(1 <= side <= 8192 for side in (int(width), int(height or width))):
        raise argparse.ArgumentTypeError("each side must be from 1 to 8192")
    return int(width), int(height or width)
