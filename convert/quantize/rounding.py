"""Rounding a layer's weights to int8 so that its results change least.

A picture's neighbouring pixels are nearly equal, so the rounding errors of an early layer add up instead of cancelling.
Here each weight's error is made good by the weights still to be rounded, as far as their inputs go together (GPTQ).
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from convert.graph import Graph, Operator
from convert.quantize.equalise import for_each_weight
from convert.quantize.statistics import tensor_values

LEVELS = 127
# The cost grows with the square of the inputs to one result, and the gain falls.
MOST_INPUTS = 1280
PATCHES_PER_SAMPLE = 128
BATCH = 512
DAMPING, SCARCITY_DAMPING = 0.005, 0.03


class InputMoments:
    """The covariance of the inputs that one result of a layer sees, for each group of channels."""

    def __init__(self, graph: Graph, layer: Operator) -> None:
        _, *kernel, self._depth = graph.weights(layer)[0].shape
        self._offsets = None
        if kernel:
            dilations = np.array([layer.builtinOptions.dilationHFactor, layer.builtinOptions.dilationWFactor])
            self._offsets = np.indices(kernel).reshape(2, 1, -1) * dilations.reshape(2, 1, 1)
        self._random = np.random.default_rng(0)
        self._count = 0
        self._origin = self._sums = self._products = np.zeros(1)
        self._waiting: list[np.ndarray] = []

    def add(self, values: np.ndarray) -> None:
        self._waiting.append(self._patches(values))
        if sum(patches.shape[1] for patches in self._waiting) >= BATCH:
            self._add_waiting()

    def covariance(self) -> np.ndarray:
        """Damped, and the more so the fewer patches it rests on."""
        self._add_waiting()
        means = self._sums / self._count
        covariance = self._products / self._count - means.swapaxes(1, 2) * means
        inputs = covariance.shape[1]
        variance = np.trace(covariance, axis1=1, axis2=2).clip(0) / inputs
        damping = (DAMPING + SCARCITY_DAMPING * inputs / self._count) * variance + 1e-12
        return covariance + damping[:, None, None] * np.eye(inputs)

    def _patches(self, values: np.ndarray) -> np.ndarray:
        """As (group, patch, input)."""
        if self._offsets is None:
            return values.reshape(1, -1, self._depth)[:, :PATCHES_PER_SAMPLE]
        sides = values.shape[1:3]
        places = self._random.permutation(sides[0] * sides[1])[:PATCHES_PER_SAMPLE]
        corners = np.array(np.unravel_index(places, sides))[..., None] - self._offsets[..., -1:] // 2
        rows, columns = (corners + self._offsets).clip(0, np.reshape(sides, (2, 1, 1)) - 1)
        patches = values[0, rows, columns].reshape(*rows.shape, -1, self._depth)
        return patches.transpose(2, 0, 1, 3).reshape(patches.shape[2], len(places), -1)

    def _add_waiting(self) -> None:
        if not self._waiting:
            return
        patches, self._waiting = np.concatenate(self._waiting, axis=1), []
        # From near the mean, so that float32 does not lose a small variance beside a large offset.
        self._origin = self._origin if self._count else patches.mean(axis=1, keepdims=True)
        patches -= self._origin
        self._count += patches.shape[1]
        self._sums = self._sums + patches.sum(axis=1, keepdims=True)
        self._products = self._products + patches.swapaxes(1, 2) @ patches


def measure_moments(content: bytes, inputs: Sequence[np.ndarray]) -> dict[str, InputMoments]:
    graph, moments, readers = Graph(content), {}, defaultdict(list)
    for layer in graph.operators:
        if graph.has_weights(layer) and 1 < graph.weights(layer)[0][0].size <= MOST_INPUTS:
            moments[graph.name(layer.outputs[0])] = measured = InputMoments(graph, layer)
            readers[graph.name(layer.inputs[0])].append(measured)
    for name, values in tensor_values(content, set(readers), inputs if readers else []):
        for measured in readers[name]:
            measured.add(values)
    return moments


def rounded_weights(
    graph: Graph, layer: Operator, input_step: float | None, means: np.ndarray | None, covariance: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Weights that the quantizer will take as they are, and a bias that takes back the mean shift they cause."""
    weights, bias = graph.weights(layer)
    rows = weights.reshape(len(weights), -1).copy()
    if input_step:
        # The bias becomes an int32 in units of input step times weight step, which a dead channel's would overflow.
        smallest = LEVELS * abs(bias) / (input_step * 2**30)
        dead = abs(rows).max(axis=1) < smallest
        rows[dead, 0] = smallest[dead]
    steps = abs(rows).max(axis=1, keepdims=True).clip(1e-30) / LEVELS
    levels = (rows / steps).round() if covariance is None else _round_with_feedback(rows / steps, covariance)
    rounded = (levels * steps).astype(np.float32).reshape(weights.shape)
    if means is not None:
        shifts = (weights - rounded) * for_each_weight(graph, layer, means.astype(np.float32))
        bias = bias + shifts.reshape(len(bias), -1).sum(axis=1)
    return rounded, bias


def _round_with_feedback(rows: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    groups, count, _ = covariance.shape
    feedback = np.linalg.cholesky(np.linalg.inv(covariance))
    exact = rows.reshape(groups, -1, count).swapaxes(1, 2).astype(np.float64)
    levels, errors = exact.round(), np.zeros(exact.shape)
    for column in range(count):
        wanted = exact[:, column] - (feedback[:, None, column, :column] @ errors[:, :column])[:, 0]
        # Each row's largest weight sets its step, so it stays where it is.
        np.copyto(levels[:, column], wanted.round().clip(-LEVELS, LEVELS), where=abs(levels[:, column]) < LEVELS)
        errors[:, column] = (wanted - levels[:, column]) / feedback[:, column, column, None]
    return levels.swapaxes(1, 2).reshape(rows.shape)
