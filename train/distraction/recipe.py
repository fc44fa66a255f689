"""From Kaggle's folder to an int8 activity model, with scores on drivers that it never saw."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
import numpy as np
import torch
from rich.progress import Progress
from safetensors.torch import save_file
from torch import nn

from convert.conversion import Options, convert
from convert.sources.pytorch import from_module
from edge.capture.still import read_picture
from edge.model_store.files import write_model
from edge.perception.classifier import Classifier
from edge.perception.manifest import read_manifest
from edge.perception.model import Model
from train.distraction.fit import UNUSED, Front, Learner, Recipe, fit, pseudo_label
from train.distraction.frames import LABELS, fold_of_each, labelled_frames, unlabelled_frames
from train.distraction.network import for_export, front_and_tail

MAX_UNLABELLED = 4000
CALIBRATION_FRAMES, CHECK_FRAMES = 64, 32
TERMS = "Those of the training data. State Farm's are reported to be for its competition only: do not share the model."


def train_distraction(data: Path, out: Path, recipe: Recipe, say: Callable[[str], None] = print) -> Path:
    """One model for each fold gives the scores; the one returned has learned from every driver."""
    frames = labelled_frames(data)
    folds = np.array(fold_of_each(frames, recipe.folds) if recipe.folds else [UNUSED] * len(frames))
    unlabelled = _some(unlabelled_frames(data), min(len(frames), MAX_UNLABELLED)) if recipe.pseudo_confidence else []
    out.mkdir(parents=True, exist_ok=True)
    say(f"{len(frames)} frames of {len({frame.driver for frame in frames})} drivers")
    paths, truth = [frame.path for frame in frames], np.array([LABELS.index(frame.label) for frame in frames])
    held_out = {f"fold-{fold + 1}": folds == fold for fold in range(recipe.folds)}
    held_out["activity"] = np.zeros(len(frames), bool)
    labels = [np.append(np.where(held, UNUSED, truth), [UNUSED] * len(unlabelled)) for held in held_out.values()]
    networks = _train([*paths, *unlabelled], np.array(labels, int), len(frames), recipe, say)
    for name, network in zip(held_out, networks, strict=True):
        save_file({key: value.contiguous() for key, value in network.state_dict().items()}, out / f"{name}.safetensors")

    probabilities = np.zeros((len(frames), len(LABELS)))
    for (name, held), network in zip(held_out.items(), networks, strict=True):
        model = out / f"{name}.tflite"
        _quantize(network, model, [path for path, hidden in zip(paths, held, strict=True) if not hidden], data, recipe)
        if held.any():
            classifier = Classifier(Model.load(model))
            for frame in np.flatnonzero(held):
                probabilities[frame] = list(classifier.probabilities(read_picture(paths[frame])).values())
            say(f"{name}, int8: {_described(scores_of(probabilities[held], truth[held]))}")
    if recipe.folds:
        scores, right = scores_of(probabilities, truth), probabilities.argmax(1) == truth
        say(f"all folds, int8: {_described(scores)}")
        say("recall: " + ", ".join(f"{LABELS[label]} {right[truth == label].mean():.2f}" for label in np.unique(truth)))
        write_model(model, model.read_bytes(), msgspec.structs.replace(read_manifest(model), scores=scores))
    return model


def scores_of(probabilities: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """Log loss as Kaggle has it."""
    of_truth = probabilities[np.arange(len(truth)), truth].clip(1e-15)
    accuracy, log_loss = np.mean(probabilities.argmax(1) == truth), -np.log(of_truth).mean()
    return {"accuracy": round(float(accuracy), 4), "log_loss": round(float(log_loss), 4)}


def _described(scores: dict[str, float]) -> str:
    return f"accuracy {scores['accuracy']:.3f}, log loss {scores['log_loss']:.3f}"


def _some(paths: Sequence[Path], count: int) -> list[Path]:
    return [paths[index] for index in np.random.default_rng(0).permutation(len(paths))[:count]]


def _train(
    paths: Sequence[Path], labels: np.ndarray, labelled: int, recipe: Recipe, say: Callable[[str], None]
) -> list[nn.Module]:
    """A network for each row of `labels`."""
    torch.manual_seed(0)
    layers, tail = front_and_tail(recipe.frozen_share, recipe.pretrained)
    front, learners = Front(layers, recipe), [Learner(tail, row, recipe) for row in labels]
    with Progress(transient=True) as bar:
        task = bar.add_task("training", total=recipe.steps * len(learners))

        def progress(steps: int) -> None:
            bar.update(task, completed=steps)

        if recipe.pseudo_confidence:
            fit(front, learners, paths, recipe.steps // 2, recipe, progress)
            pseudo_label(front, learners, paths, labelled, recipe)
            taken = np.count_nonzero(learners[-1].labels[labelled:] != UNUSED)
            say(f"{taken} of {len(paths) - labelled} unlabelled frames were model-labelled")
        fit(front, learners, paths, recipe.steps, recipe, progress)
    return [for_export(layers, learner.tail) for learner in learners]


def _quantize(network: nn.Module, model: Path, paths: Sequence[Path], data: Path, recipe: Recipe) -> None:
    pictures = [read_picture(path) for path in _some(paths, CALIBRATION_FRAMES + CHECK_FRAMES)]
    # The folds measure what int8 costs, so only a gross failure need stop the conversion.
    options = Options(
        rescue=False,
        max_error=math.inf,
        min_agreement=0.8,
        task="activity",
        labels=LABELS,
        training_data=data.resolve().name,
        terms=TERMS,
    )
    checked = max(len(pictures) // 3, 1)
    source = from_module(network, recipe.spec.shape, channels_first=True)
    convert(source, model, recipe.spec, pictures[checked:] or pictures, pictures[:checked], options)
