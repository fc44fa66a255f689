"""Errors of a speed estimate. Folds are never shuffled: neighbouring frames are near copies of each other."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from edge.errors import UserError
from train.speed.trace import Trace

BAND_EDGES_MPS = (-np.inf, 2, 10, 20, np.inf)
BAND_NAMES = ("under 2", "2 to 10", "10 to 20", "over 20")
WORST_S = 10.0
MOVING_MPS = 2.0


def folds_of(lengths: Sequence[int], count: int) -> np.ndarray:
    """The fold of each frame: whole drives when there are enough of them, else contiguous blocks."""
    if count < 2 or sum(lengths) < count:
        raise UserError(f"cannot split {sum(lengths)} frames into {count} folds")
    if len(lengths) >= count:
        return np.repeat(np.arange(len(lengths)) * count // len(lengths), lengths)
    return np.arange(sum(lengths)) * count // sum(lengths)


def fitted_scale(mps: np.ndarray, truth: np.ndarray) -> float:
    """What the estimate must be multiplied by. A median, weighted by distance, so that wild readings do not count."""
    moving = (mps > MOVING_MPS / 2) & (truth > MOVING_MPS)
    if moving.sum() < 10:
        raise UserError("the scale cannot be fitted: there are too few frames in which the car is seen to move")
    ratios, weights = truth[moving] / mps[moving], truth[moving]
    order = ratios.argsort()
    return float(ratios[order][np.searchsorted(weights[order].cumsum(), weights.sum() / 2)])


def scaled_by_other_folds(mps: np.ndarray, truth: np.ndarray, folds: np.ndarray) -> np.ndarray:
    scales = np.array([fitted_scale(mps[folds != fold], truth[folds != fold]) for fold in range(folds.max() + 1)])
    return mps * scales[folds]


def figures(traces: Sequence[Trace]) -> dict[str, float | None]:
    truth, mps, std, valid = (pooled(traces, name) for name in ("truth", "mps", "std", "valid"))
    error, moving = np.abs(mps - truth), np.abs(truth) > MOVING_MPS
    return {
        "frames": len(error),
        "mse": _mean(error**2),
        "median_error_share": _median(error[moving] / np.abs(truth[moving])),
        "valid": _mean(valid),
        "valid_but_wrong": _mean(valid & (error > np.maximum(3, truth / 4))),
        "within_2_std": _mean(error[valid] <= 2 * std[valid]),
        "median_std": _median(std[valid]),
    }


def mse_by_band(mps: np.ndarray, truth: np.ndarray) -> dict[str, float | None]:
    bands = zip(BAND_NAMES, pairwise(BAND_EDGES_MPS), strict=True)
    return {name: _mean((mps - truth)[(low <= truth) & (truth < high)] ** 2) for name, (low, high) in bands}


def pooled(traces: Sequence[Trace], name: str) -> np.ndarray:
    return np.concatenate([getattr(trace, name)[trace.scored] for trace in traces])


def worst_stretch(traces: Sequence[Trace]) -> tuple[Trace, float]:
    """The drive and the start of the ten seconds with the most squared error."""

    def worst(trace: Trace) -> tuple[float, float]:
        squares = np.where(trace.scored, trace.mps - trace.truth, 0) ** 2 * np.gradient(trace.t)
        sums = np.append(0, squares.cumsum())
        starts = np.flatnonzero(trace.t <= max(0, trace.t[-1] - WORST_S))
        totals = sums[np.searchsorted(trace.t, trace.t[starts] + WORST_S)] - sums[starts]
        return totals.max(), trace.t[totals.argmax()]

    trace = max(traces, key=worst)
    return trace, float(worst(trace)[1])


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None


def _median(values: np.ndarray) -> float | None:
    return float(np.median(values)) if len(values) else None
