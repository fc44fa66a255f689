"""A model with one score for each label: the driver's activity, or a road picture's tags."""

import numpy as np

from edge.perception.manifest import OutputSpec
from edge.perception.model import Model
from edge.perception.model_input import fit_picture

TAG_THRESHOLD = 0.5


class Classifier:
    def __init__(self, model: Model, exclusive: bool = True) -> None:
        """`exclusive`: exactly one label is true of each picture."""
        self.model = model
        self._exclusive = exclusive
        (self._output,) = model.manifest.outputs

    def probabilities(self, picture_bgr: np.ndarray) -> dict[str, float]:
        self.model.run(fit_picture(picture_bgr, self.model.manifest.input))
        scores = as_probabilities(self.model.output(self._output.name).ravel(), self._output, self._exclusive)
        return dict(zip(self.model.manifest.labels, scores.tolist(), strict=True))

    def tags(self, picture_bgr: np.ndarray) -> tuple[str, ...]:
        return tuple(label for label, share in self.probabilities(picture_bgr).items() if share >= TAG_THRESHOLD)


def as_probabilities(scores: np.ndarray, output: OutputSpec, exclusive: bool) -> np.ndarray:
    if not output.probabilities:
        scores = np.exp(scores - scores.max()) if exclusive else 0.5 + 0.5 * np.tanh(scores / 2)
    return scores / (scores.sum() or 1.0) if exclusive else scores
