"""How far one model's outputs are from another's, over the same samples."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from msgspec import Struct

OutputKind = Literal["classes", "tags", "values"]

BAND_RATIO = 16
# A few channels may each be a quantity of its own, so they are told apart more finely.
FEW_CHANNELS, FINE_BAND_RATIO = 8, 4
# An output that hardly differs between samples is judged against this share of its size instead.
LEAST_VARIATION = 0.05
PROBABILITY_SLACK = 1e-3
COLLAPSED_LEVELS = 4
COLLAPSED_ERROR = 0.3
SATURATED_SHARE = 0.1
SATURATED_ERROR = 0.1
RIVALS = 8


class Comparison(Struct, frozen=True):
    error: float
    """RMS error over the reference's own RMS variation, in the worst band of channels."""
    largest_error: float
    agreement: float | None = None
    """For classes, the share of samples with the same winner. For tags, the share of equal decisions."""
    fault: str = ""


def are_probabilities(values: np.ndarray) -> bool:
    return bool(values.min() >= -PROBABILITY_SLACK and values.max() <= 1 + PROBABILITY_SLACK)


def guess_kind(values: np.ndarray, only_output: bool) -> OutputKind:
    """`values` has one row for each sample. Logits look like any vector, so a model's only vector counts as classes."""
    rows = values.reshape(len(values), -1)
    if values.dtype.kind != "f" or rows.shape[1] != max(values.shape[1:], default=1):
        return "values"
    if are_probabilities(rows):
        return "classes" if rows.shape[1] > 1 and np.allclose(rows.sum(axis=1), 1, atol=0.01) else "tags"
    return "classes" if only_output and rows.shape[1] > 1 and len(list(_bands(rows, BAND_RATIO))) == 1 else "values"


def compare(reference: np.ndarray, values: np.ndarray, kind: OutputKind) -> Comparison:
    """Both have one row for each sample."""
    if not np.isfinite(values).all():
        return Comparison(float("inf"), float("inf"), fault="is not finite")
    expected, got = _by_channel(reference, values)
    errors, faults = [], []
    for band in _bands(expected, FINE_BAND_RATIO if expected.shape[1] <= FEW_CHANNELS else BAND_RATIO):
        errors.append(relative_error(expected[:, band], got[:, band]))
        faults.append(_fault(expected[:, band], got[:, band], errors[-1], whole=bool(band.all())))
    largest = float(abs(expected - got).max())
    return Comparison(max(errors), largest, _agreement(reference, values, kind), next(filter(None, faults), ""))


def relative_error(expected: np.ndarray, got: np.ndarray) -> float:
    variation = max(expected.var(axis=0).mean(), LEAST_VARIATION**2 * np.square(expected).mean(), 1e-30)
    return float(np.sqrt(np.square(got - expected).mean() / variation))


def leading_scores(reference: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`values` for the classes that lead each sample in `reference`, best first, from their own mean."""
    leaders = np.argsort(-reference.reshape(len(reference), -1), axis=1)[:, :RIVALS]
    scores = np.take_along_axis(values.reshape(len(values), -1), leaders, axis=1)
    return scores - scores.mean(axis=1, keepdims=True)


def likely_agreement(reference: np.ndarray, values: np.ndarray, more_references: np.ndarray) -> float:
    """Top-1 agreement if any sample could meet any sample's errors: steadier than a count over a few samples."""
    errors = leading_scores(reference, values) - leading_scores(reference, reference)
    contests = np.concatenate([reference, more_references])
    return float(((leading_scores(contests, contests)[:, None] + errors).argmax(axis=2) == 0).mean())


def _agreement(reference: np.ndarray, values: np.ndarray, kind: OutputKind) -> float | None:
    expected, got = (array.reshape(len(array), -1) for array in (reference, values))
    if kind == "classes":
        return float((expected.argmax(axis=1) == got.argmax(axis=1)).mean())
    threshold = 0.5 if are_probabilities(expected) else 0.0
    return float(((expected >= threshold) == (got >= threshold)).mean()) if kind == "tags" else None


def _by_channel(reference: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As tables with a column for each channel. Channels come last, or first if that axis is the short one (YOLO's)."""
    sides = [side for side in reference.shape[1:] if side > 1] or [1]
    axis = 1 if len(sides) > 1 and sides[0] < min(sides[1:]) else -1
    expected, got = (np.moveaxis(array.reshape(-1, *sides), axis, -1) for array in (reference, values))
    return expected.reshape(-1, expected.shape[-1]).astype(np.float32), got.reshape(-1, got.shape[-1]).astype(
        np.float32
    )


def _bands(table: np.ndarray, ratio: float) -> Iterator[np.ndarray]:
    """Masks of the channels of like size, largest first, so that pixel coordinates cannot hide an error in scores."""
    spans = np.ptp(table, axis=0)
    left = np.ones(len(spans), bool)
    while left.any():
        widest = spans[left].max()
        # Among probabilities, a class that is always near zero is no band of its own.
        ends = widest <= 1e-6 * spans.max() or (widest > 0.1 and are_probabilities(table[:, left]))
        band = left if ends else left & (spans > widest / ratio)
        yield band
        left = left & ~band


def _fault(expected: np.ndarray, got: np.ndarray, error: float, whole: bool) -> str:
    if error > COLLAPSED_ERROR and len(np.unique(got[:, np.ptp(got, axis=0).argmax()])) <= COLLAPSED_LEVELS:
        cause = "" if whole else f": {got.shape[1]} of its channels share one step with much larger ones"
        return f"has collapsed to a few levels{cause}"
    step = np.ptp(got) / 255
    beyond = (expected > got.max() + 2 * step) | (expected < got.min() - 2 * step)
    if error > SATURATED_ERROR and beyond.mean() > SATURATED_SHARE:
        return f"is saturated: {beyond.mean():.0%} of its values lie beyond {got.min():.3g} to {got.max():.3g}"
    return ""
