"""`dashwatch evaluate speed`."""

import argparse
import json
from pathlib import Path
from typing import Any

from dashwatch.commands.reference_speeds import DRIVES_HELP, add_reference_arguments, drives_of
from edge.errors import UserError

COLUMNS = {
    "mse": ("MSE", ".2f"),
    "median_error_share": ("median error", ".1%"),
    "valid": ("valid", ".1%"),
    "valid_but_wrong": ("valid but wrong", ".1%"),
    "within_2_std": ("within 2 std", ".0%"),
    "median_std": ("median std", ".2f"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("drives", nargs="+", type=Path, metavar="DRIVE", help=DRIVES_HELP)
    add_reference_arguments(parser)
    add("--fit-scale", action="store_true", help="scale each block of a drive as fits its other blocks")
    add("--folds", type=int, default=5, help="contiguous blocks, for --fit-scale (default: %(default)s)")
    add("--model", type=Path, metavar="FILE", help="add a speed network's reading to the filter")
    add("--out", type=Path, metavar="DIR", default=Path("runs/speed"), help="for plot and clip (default: %(default)s)")
    add("--json", action="store_true", help="print the figures as JSON")


def run(args: argparse.Namespace) -> None:
    if args.folds < 2:
        raise UserError("--folds must be 2 or more")
    drives = drives_of(args.drives, args)
    from edge.model_store.store import load_for_task
    from train.speed import evaluation
    from train.speed.trace import trace_of

    network = load_for_task(args.model, "speed") if args.model else None
    seen = network.manifest.training_data.split(", ") if network else []
    if trained_on := [drive.name for drive in drives if drive.name in seen]:
        raise UserError(f"{args.model} was trained on {trained_on[0]}: score it on other drives")
    args.out.mkdir(parents=True, exist_ok=True)
    traces = [trace_of(drive, network) for drive in drives]
    if args.fit_scale:
        traces = evaluation.with_fitted_scale(traces, args.folds)
    evaluation.plot(traces, args.out / "speed.png")
    name, start_s = evaluation.write_worst_clip(traces, args.out / "worst.mp4")
    report = evaluation.report(traces) | {"worst": {"drive": name, "start_s": start_s}}
    if args.json:
        print(json.dumps(report))
    else:
        _print(report, args.out)


def _print(report: dict[str, Any], out: Path) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    def shown(value: float | None, form: str) -> str:
        return "" if value is None else format(value, form)

    table = Table(
        Column("drive", no_wrap=True), *(Column(title, justify="right") for title, _ in COLUMNS.values()), box=None
    )
    for name, figures in [*report["drives"].items(), ("all", report["all"])]:
        table.add_row(name, *(shown(figures[key], form) for key, (_, form) in COLUMNS.items()))
    Console(markup=False, emoji=False).print(table)
    bands = [f"{band} m/s: {mse:.2f}" for band, mse in report["mse_by_band_mps"].items() if mse is not None]
    print("MSE by speed, in (m/s)²: " + "; ".join(bands))
    print(f"Plot: {out / 'speed.png'}")
    print(f"Worst ten seconds, {report['worst']['drive']} from {report['worst']['start_s']:.0f} s: {out / 'worst.mp4'}")
