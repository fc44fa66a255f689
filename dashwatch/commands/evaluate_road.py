"""`dashwatch evaluate road`."""

import argparse
import json
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", type=Path, help="labelled stills, or a video with labelled tracks")
    parser.add_argument("--model", metavar="FILE", type=Path, help="a road .tflite (default: the one in use)")
    parser.add_argument("--split", help="train, val or held-out (default: val; with --model, held-out)")
    parser.add_argument("--limit", metavar="N", type=int, help="score only N pictures, evenly spread")
    parser.add_argument("--drivable-truth", metavar="ZIP", type=Path, help="0/1 masks named as the pictures are")
    parser.add_argument("--baselines", action="store_true", help="also score the classical lane finder")
    parser.add_argument("--vehicle-crops", metavar="ZIP", type=Path, help="also train and score the HOG detector")
    parser.add_argument("--worst", metavar="DIR", type=Path, default=Path("runs/worst"), help="for the worst cases")
    parser.add_argument("--json", action="store_true")


def run(args: argparse.Namespace) -> None:
    from rich.console import Console
    from rich.table import Table

    from train.road.comparison import compare

    figures = compare(
        args.data,
        args.split or ("held-out" if args.model else "val"),
        args.model,
        args.limit,
        args.drivable_truth,
        args.baselines,
        args.vehicle_crops,
        args.worst,
    )
    if args.json:
        print(json.dumps(figures))
        return
    for method, parts in figures.items():
        table = Table(method, *parts)
        for name in next(iter(parts.values())):
            table.add_row(name, *(f"{round(part[name], 3):g}" if name in part else "" for part in parts.values()))
        Console().print(table)
    if args.worst.is_dir():
        print(f"The worst cases are in {args.worst}, with the labels in magenta.")
