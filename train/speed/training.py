"""From cached flow to a scored, quantized speed network."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from convert.conversion import Metric, Options, convert
from convert.sources.pytorch import from_module
from edge.perception.manifest import InputSpec
from edge.perception.model import Model
from edge.perception.odometry.dense import FLOW_SHAPE, learnt_speed
from train.speed.flow_cache import Flows
from train.speed.network import fit, predict
from train.speed.scores import folds_of

CHECKED_FRAMES = 200
ALLOWED_LOSS_MPS = 0.3


def cross_validated_mse(drives: Sequence[Flows], extra: Sequence[Flows], folds: int, steps: int) -> float:
    """Of the network alone, frame by frame. The `extra` drives are only ever trained on."""
    flow, mps, height_m = _joined([*drives, *extra])
    fold_of = np.full(len(mps), -1)
    real = folds_of([len(drive.speed_mps) for drive in drives], folds)
    fold_of[: len(real)] = real
    errors = []
    for fold in range(folds):
        held = fold_of == fold
        network = fit(flow[~held], (mps / height_m)[~held], steps)
        errors.append(predict(network, flow[held, 0]) * height_m[held] - mps[held])
    return float(np.mean(np.concatenate(errors) ** 2))


def train_network(drives: Sequence[Flows], steps: int, out: Path) -> None:
    flow, mps, height_m = _joined(drives)
    network = fit(flow, mps / height_m, steps)
    chosen = np.linspace(0, len(mps) - 1, 2 * CHECKED_FRAMES).astype(int)
    samples, checked = flow[chosen, 0].astype(np.float32), chosen[1::2]

    def score(model: Model) -> dict[str, float]:
        speeds = np.array([learnt_speed(model, sample)[0] for sample in samples[1::2]]) * height_m[checked]
        return {"training_error_mps": float(np.abs(speeds - mps[checked]).mean())}

    spec = InputSpec(shape=(1, *FLOW_SHAPE), scale=1.0, channels="other")
    metric = Metric(score, {"training_error_mps": ALLOWED_LOSS_MPS}, lower_is_better=("training_error_mps",))
    options = Options(task="speed", training_data=", ".join(drive.name for drive in drives), metric=metric)
    convert(from_module(network, spec.shape), out, spec, list(samples[::2]), list(samples[1::2]), options)


def _joined(drives: Sequence[Flows]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    heights = np.repeat([drive.height_m for drive in drives], [len(drive.speed_mps) for drive in drives])
    return np.concatenate([d.flow for d in drives]), np.concatenate([d.speed_mps for d in drives]), heights
