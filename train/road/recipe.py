"""From folders of labelled pictures to a road model that is ready to install."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from accelerate import PartialState

from edge.model_store.store import SHIPPED
from edge.perception.manifest import read_manifest
from train.road.datasets import read_dataset, read_splits
from train.road.export import export
from train.road.fit import Schedule, fit
from train.scenarios.stills import write_stills

SHIPPED_CHECKPOINT = Path(__file__).with_name("road.safetensors")
MAX_SCORED_PICTURES = 2000


def train_road(
    folders: Sequence[Path],
    start: Path | None,
    schedule: Schedule,
    out: Path,
    rendered: int,
    training_data: str,
    terms: str,
) -> None:
    processes = PartialState()
    say = partial(processes.print, flush=True)
    training, validation = read_splits(folders)
    say(f"{len(training)} pictures to train on, {len(validation)} of other rides to score on")
    if rendered:
        with processes.main_process_first():
            if not (out / "rendered/labels.json").exists():
                write_stills(out / "rendered", rendered)
        training += read_dataset(out / "rendered", "train")
        training_data += f", {rendered} rendered pictures"
    if start == SHIPPED_CHECKPOINT:
        shipped = read_manifest(SHIPPED / "road.tflite")
        training_data += f"; fine-tuned from a model of {shipped.training_data}"
        terms = f"{terms} {shipped.terms}".strip()
    checkpoint = fit(training, start, schedule, out, say)
    if checkpoint is not None:
        scored = np.random.default_rng(0).permutation(len(validation))[:MAX_SCORED_PICTURES]
        model = out / "road.tflite"
        say(export(checkpoint, model, training, [validation[index] for index in scored], training_data, terms))
        say(f"To drive with it: dashwatch models install {model}")
