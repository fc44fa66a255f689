"""Giving a tensor's channels similar ranges, without changing what the graph computes.

All channels of an int8 tensor share one step, so one wide channel leaves the others a few levels each. Weights have a
step for each output channel. So a layer can divide each channel by its range, and the next layers multiply it back.
"""

import math
from dataclasses import dataclass, field

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from convert.graph import Activation, Graph, Operator, activation
from convert.quantize.statistics import Channels

# Under 1, so that a channel which was quiet on the samples keeps room to be louder on the road.
STRENGTH = 0.75
NARROWEST_SHARE = 1 / 256
PASSING_SCALES = frozenset({
    "PAD", "MIRROR_PAD", "MAX_POOL_2D", "AVERAGE_POOL_2D", "RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR", "RELU",
    "MEAN", "SUM", "RESHAPE",
})  # fmt: skip


@dataclass
class _Stream:
    """Tensors whose channels must be scaled together, with the layers that write and read them."""

    tensors: set[int] = field(default_factory=set)
    writers: list[Operator] = field(default_factory=list)
    readers: list[Operator] = field(default_factory=list)


def split_hard_swishes(graph: Graph) -> dict[str, float]:
    """Write each as x/6 * relu6(x + 3), which lets scales through and runs in XNNPACK.

    Returns, by tensor, the value below which the result is zero anyway.
    """
    floors: dict[str, float] = {}
    for operator in [operator for operator in graph.operators if graph.kind(operator) == "HARD_SWISH"]:
        (values,), layer = operator.inputs, graph.producer(operator.inputs[0])
        alone = len(graph.consumers(values)) == 1 and values not in graph.main.outputs
        if not (
            alone and layer and graph.has_weights(layer) and not activation(layer) and len(graph.shape(values)) == 4
        ):
            continue
        weights, bias = graph.weights(layer)
        graph.set_weights(layer, weights / 6, bias / 6)
        gate = graph.add_tensor(graph.shape(values), graph.name(operator.outputs[0]).partition(" ")[2])
        options = schema.DepthwiseConv2DOptionsT(schema.Padding.VALID, 1, 1, 1, Activation.RELU6)
        gating = graph.new_operator("DEPTHWISE_CONV_2D", [values], gate, options)
        graph.set_weights(gating, np.full((len(bias), 1, 1, 1), 6.0), np.full(len(bias), 3.0))
        graph.replace(
            operator, gating, graph.new_operator("MUL", [values, gate], operator.outputs[0], schema.MulOptionsT())
        )
        floors[graph.name(values)] = -0.5
    return floors


def equalise(graph: Graph, channels: dict[str, Channels]) -> None:
    """Edits the graph's weights, and `channels` to match."""
    done: set[int] = set()
    for tensor in graph.activations():
        if tensor in done or not (stream := _stream_of(graph, tensor)):
            continue
        done |= stream.tensors
        measured = [channels[graph.name(member)] for member in stream.tensors]
        reach = np.array([np.maximum(-seen.low, seen.high) for seen in measured])
        shares = (reach / reach.max(axis=1, keepdims=True).clip(1e-20)).max(axis=0)
        scales = shares.clip(NARROWEST_SHARE) ** STRENGTH
        for seen in measured:
            seen.divide(scales)
        for layer in stream.writers:
            weights, bias = graph.weights(layer)
            graph.set_weights(layer, (weights.T / scales).T, bias / scales)
        for layer in stream.readers:
            weights, bias = graph.weights(layer)
            graph.set_weights(layer, weights * for_each_weight(graph, layer, scales), bias)


def for_each_weight(graph: Graph, layer: Operator, by_input_channel: np.ndarray) -> np.ndarray:
    """Spreads a value for each input channel so that it broadcasts over the layer's weights."""
    weights, _ = graph.weights(layer)
    if weights.ndim == 2:
        # A dense layer flattens its input, whose channels then repeat.
        return np.resize(by_input_channel, weights.shape[1])
    groups = by_input_channel.reshape(-1, 1, 1, weights.shape[3])
    return groups.repeat(len(weights) // len(groups), axis=0)


def _stream_of(graph: Graph, first: int) -> _Stream | None:
    """None when something that touches the stream would notice the scales."""
    stream, waiting = _Stream(), [first]
    while waiting:
        if (tensor := waiting.pop()) in stream.tensors:
            continue
        stream.tensors.add(tensor)
        producer = graph.producer(tensor)
        if producer is None or tensor in graph.main.outputs or graph.shape(tensor)[-1:] != graph.shape(first)[-1:]:
            return None
        if activation(producer) not in (Activation.NONE, Activation.RELU):
            return None
        if graph.has_weights(producer):
            stream.writers.append(producer)
        elif carried := _carried_inputs(graph, producer):
            waiting += carried
        else:
            return None
        for consumer in graph.consumers(tensor):
            if graph.has_weights(consumer):
                stream.readers.append(consumer)
            elif tensor in _carried_inputs(graph, consumer):
                waiting += consumer.outputs
            else:
                return None
    return stream


def _carried_inputs(graph: Graph, operator: Operator) -> list[int]:
    """The inputs whose channel scales come out of this operator unchanged."""
    kind, inputs = graph.kind(operator), operator.inputs
    if kind in ("MEAN", "SUM"):
        axes, rank = graph.constant(inputs[1]), len(graph.shape(inputs[0]))
        return [] if axes is None or rank - 1 in axes % rank else inputs[:1]
    if kind in PASSING_SCALES:
        return inputs[:1]
    if kind == "ADD":
        return inputs
    if kind == "MUL" and inputs[0] != inputs[1]:
        # The other is a gate.
        return [max(inputs, key=lambda tensor: math.prod(graph.shape(tensor)))]
    return []
