"""Trains several tails side by side, so that reading, augmenting and the frozen layers are paid for once."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn
from torch.nn import functional

from edge.capture.still import read_picture
from edge.perception.manifest import InputSpec
from edge.perception.model_input import fit_picture, input_writer
from train.distraction.augment import spliced, varied
from train.road.fit import Optimiser

UNUSED = -1
LABEL_SMOOTHING = 0.05


@dataclass(frozen=True)
class Recipe:
    steps: int
    frozen_share: float
    folds: int
    pseudo_confidence: float | None = None
    size: int = 224
    batch_size: int = 32
    learning_rate: float = 1e-3
    pretrained: bool = True

    @property
    def spec(self) -> InputSpec:
        return InputSpec((1, self.size, self.size, 3), mean=IMAGENET_DEFAULT_MEAN, std=IMAGENET_DEFAULT_STD)

    def rate_at(self, step: int) -> float:
        done = step / self.steps
        return self.learning_rate * min(done / 0.06 + 0.02, 1.0, (1 - done) / 0.8)


class Front:
    """From files to what the frozen layers make of them."""

    def __init__(self, layers: nn.Module, recipe: Recipe) -> None:
        self._layers, self._spec = layers, recipe.spec
        self._write = input_writer(self._spec, np.float32)
        # Emulated bfloat16 is slower than float32.
        self._dtype = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32

    @torch.no_grad()
    def features(self, paths: Sequence[Path], random: np.random.Generator | None = None) -> Tensor:
        """Augmented if `random` is given."""
        batch = np.empty((len(paths), *self._spec.shape[1:]), np.float32)
        for path, tensor in zip(paths, batch, strict=True):
            picture = fit_picture(read_picture(path), self._spec)
            self._write(varied(picture, random) if random else picture, tensor)
        return self._layers(torch.from_numpy(batch).to(self._dtype).permute(0, 3, 1, 2))


class Learner:
    """One tail. `labels` has an entry for every frame, UNUSED for those that it must not learn from."""

    def __init__(self, tail: nn.Module, labels: np.ndarray, recipe: Recipe) -> None:
        self.tail, self.labels, self.step = copy.deepcopy(tail), labels.copy(), 0
        self._recipe, self._optimiser = recipe, Optimiser(self.tail)
        self._waiting: list[tuple[Tensor, int]] = []

    def offer(self, features: Tensor, frames: np.ndarray, random: np.random.Generator) -> None:
        """Batches keep one size, since each new shape costs the CPU's kernels a fresh compilation."""
        pairs = zip(features.permute(0, 2, 3, 1), self.labels[frames].tolist(), strict=True)
        self._waiting += [(sample, label) for sample, label in pairs if label != UNUSED]
        size = self._recipe.batch_size
        if len(self._waiting) >= size:
            (samples, labels), self._waiting = zip(*self._waiting[:size], strict=True), self._waiting[size:]
            logits = self.tail(spliced(torch.stack(samples).permute(0, 3, 1, 2), np.array(labels), random))
            loss = functional.cross_entropy(logits, torch.tensor(labels), label_smoothing=LABEL_SMOOTHING)
            self.tail.zero_grad()
            loss.backward()
            self._optimiser.step(self._recipe.rate_at(self.step))
            self.step += 1


def _batches(frames: np.ndarray, size: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    order = frames[:0]
    while True:
        while len(order) < size:
            order = np.concatenate([order, random.permutation(frames)])
        yield order[:size]
        order = order[size:]


def fit(
    front: Front,
    learners: Sequence[Learner],
    paths: Sequence[Path],
    until_step: int,
    recipe: Recipe,
    progress: Callable[[int], None],
) -> None:
    random = np.random.default_rng(until_step)
    used = np.flatnonzero(np.any([learner.labels != UNUSED for learner in learners], 0))
    for frames in _batches(used, recipe.batch_size, random):
        behind = [learner for learner in learners if learner.step < until_step]
        if not behind:
            return
        features = front.features([paths[frame] for frame in frames], random)
        for learner in behind:
            learner.offer(features, frames, random)
        progress(sum(learner.step for learner in learners))


@torch.no_grad()
def pseudo_label(front: Front, learners: Sequence[Learner], paths: Sequence[Path], first: int, recipe: Recipe) -> None:
    """Labels the frames from `first` on. Each learner labels for itself, or its held-out drivers would leak in."""
    for start in range(first, len(paths), recipe.batch_size):
        frames = slice(start, start + recipe.batch_size)
        features = front.features(paths[frames])
        for learner in learners:
            confidence, labels = learner.tail(features).softmax(1).max(1)
            learner.labels[frames] = labels.where(confidence >= recipe.pseudo_confidence, UNUSED).numpy()
