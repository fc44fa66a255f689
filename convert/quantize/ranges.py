"""Choosing the range of values that each integer tensor covers."""

import math
from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from convert.graph import Activation, Graph, activation
from convert.quantize.statistics import Channels, tensor_values

Range = tuple[float, float]

BINS = 1024
HEADROOM = 1.15
# For 16 bits, where it costs nothing, and for pooled features, which show only one value a channel in each sample.
WIDE_HEADROOM = 2.0
CLIP_SHARES = np.geomspace(1, 1 / 16, 33)
# Beyond these, the operator's result no longer changes.
TELLING_INPUTS = {
    "LOGISTIC": (-9.0, 9.0), "TANH": (-4.0, 4.0), "HARD_SWISH": (-3.0, math.inf), "GELU": (-5.0, math.inf),
    "RELU": (0.0, math.inf), "RELU6": (0.0, 6.0),
}  # fmt: skip
EVERYTHING = (-math.inf, math.inf)


def choose_ranges(
    content: bytes,
    channels: Mapping[str, Channels],
    inputs: Sequence[np.ndarray],
    bits: int,
    input_range: Range | None,
    output_ranges: Mapping[str, Range],
) -> dict[str, Range]:
    """Inner tensors are clipped where that lowers their squared error. Outputs never are: their peaks are the point."""
    graph = Graph(content)
    owners = {tensor: graph.scale_owner(tensor) for tensor in graph.activations()}
    unclipped = {owners[tensor]: EVERYTHING for tensor in graph.main.inputs}
    unclipped |= {owners[op.inputs[0]]: EVERYTHING for op in graph.operators if graph.kind(op) == "SOFTMAX"}
    for name, tensor in graph.outputs_by_name().items():
        unclipped[graph.scale_owner(tensor)] = output_ranges.get(name, EVERYTHING)
    ranges, to_clip = {}, {}
    for tensor in set(owners.values()) & set(owners):
        name, seen = graph.name(tensor), channels[graph.name(tensor)]
        pooled = math.prod(graph.shape(tensor)[:-1]) == 1
        clip = bits == 8 and tensor not in unclipped and not pooled
        room = 1.0 if clip else HEADROOM if bits == 8 and tensor in unclipped else WIDE_HEADROOM
        floor, ceiling = unclipped.get(tensor) or _telling_values(graph, tensor)
        if (producer := graph.producer(tensor)) and activation(producer) == Activation.RELU6:
            ceiling = min(ceiling, 6.0)
        ranges[name] = max(floor, room * min(0.0, seen.low.min())), min(ceiling, room * max(1e-12, seen.high.max()))
        if clip:
            to_clip[name] = ranges[name]
    for name, counts in _histograms(content, to_clip, inputs).items():
        ranges[name] = least_error_range(counts, to_clip[name])
    if input_range:
        ranges[graph.name(graph.main.inputs[0])] = input_range
    return {graph.name(tensor): ranges[graph.name(owner)] for tensor, owner in owners.items() if owner in owners}


def _telling_values(graph: Graph, tensor: int) -> Range:
    consumers = graph.consumers(tensor)
    kinds = [graph.kind(consumer) for consumer in consumers]
    if kinds == ["LOGISTIC", "MUL"] and consumers[0].outputs[0] in consumers[1].inputs:  # SiLU
        return TELLING_INPUTS["LOGISTIC"][0], math.inf
    return TELLING_INPUTS.get(kinds[0], EVERYTHING) if len(kinds) == 1 else EVERYTHING


def _histograms(content: bytes, ranges: Mapping[str, Range], inputs: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    histograms = {name: np.zeros(BINS) for name in ranges}
    for name, values in tensor_values(content, set(ranges), inputs if ranges else []):
        low, high = ranges[name]
        # calcHist leaves out a value that equals the upper end.
        edges = [float(low), float(high + 1e-4 * (high - low))]
        histograms[name] += cv2.calcHist([values.reshape(1, -1)], [0], None, [BINS], edges).ravel()
    return histograms


def least_error_range(counts: np.ndarray, whole: Range) -> Range:
    """The range whose 256 levels give the least squared error over this histogram of `whole`."""
    width = (whole[1] - whole[0]) / len(counts)
    values = whole[0] + (np.arange(len(counts)) + 0.5) * width
    lows, highs = whole[0] * CLIP_SHARES, whole[1] * CLIP_SHARES
    cut_low = (lows[:, None] - values).clip(0) ** 2 @ counts
    cut_high = (values - highs[:, None]).clip(0) ** 2 @ counts
    # Zero has a level of its own, and after a ReLU most values are zero.
    rounded = counts[abs(values) > width].sum()
    errors = cut_low[:, None] + cut_high + rounded * ((highs - lows[:, None]) / 255) ** 2 / 12
    low, high = np.unravel_index(errors.argmin(), errors.shape)
    return float(lows[low]), float(highs[high])
