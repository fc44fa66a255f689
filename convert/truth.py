"""The usual measures of a classifier, a tagger and a regression, from samples with known answers."""

from collections.abc import Sequence

import numpy as np

from convert.comparison import OutputKind
from convert.options import Metric
from edge.errors import UserError
from edge.perception.classifier import as_probabilities
from edge.perception.model import Model

ALLOWED_SHARE_LOST = 0.02
# Of the answers' own spread.
ALLOWED_ERROR_GAINED = 0.02


def labelled_metric(samples: Sequence[np.ndarray], answers: np.ndarray, kind: OutputKind) -> Metric:
    """An answer is a class's number, a 0 or 1 for each tag, or the true values."""
    # One sample that lies on the line between two answers must not fail a conversion.
    allowed = max(ALLOWED_SHARE_LOST, 1.5 / len(samples))
    answers = answers.reshape(len(answers), -1)

    def score(model: Model) -> dict[str, float]:
        outputs = np.stack([_only_output(model, sample, kind) for sample in samples])
        if kind == "classes":
            return _class_scores(outputs, answers[:, 0].astype(int))
        if outputs.shape != answers.shape:
            raise UserError(f"the model gives {outputs.shape[1]} values a sample, and the truth {answers.shape[1]}")
        if kind == "values":
            return {"mean_error": float(abs(outputs - answers).mean())}
        said, true = outputs >= 0.5, answers >= 0.5
        return {"f1": 2 * (said & true).sum() / max(1, said.sum() + true.sum())}

    losses = {
        "classes": {"accuracy": allowed},
        "tags": {"f1": allowed},
        "values": {"mean_error": ALLOWED_ERROR_GAINED * float(answers.std(axis=0).mean())},
    }
    return Metric(score, losses[kind], lower_is_better=("mean_error",), decides_alone=False)


def _only_output(model: Model, sample: np.ndarray, kind: OutputKind) -> np.ndarray:
    if len(model.manifest.outputs) != 1:
        raise UserError("--truth needs a model with one output")
    model.run(sample)
    (output,) = model.manifest.outputs
    values = model.output(output.name).ravel()
    return values if kind == "values" else as_probabilities(values, output, exclusive=kind == "classes")


def _class_scores(probabilities: np.ndarray, classes: np.ndarray) -> dict[str, float]:
    if classes.min() < 0 or classes.max() >= probabilities.shape[1]:
        raise UserError(f"the truth has a class outside the model's 0 to {probabilities.shape[1] - 1}")
    of_truth = probabilities[np.arange(len(classes)), classes]
    accuracy = (probabilities.argmax(axis=1) == classes).mean()
    return {"accuracy": float(accuracy), "log_loss": float(-np.log(of_truth.clip(1e-7)).mean())}
