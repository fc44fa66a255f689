"""Finding the layers whose rounding harms the outputs most."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ai_edge_litert import schema_py_generated as schema

from convert.graph import SHARING_SCALE, Graph, Operator
from convert.quantize.quantizer import ACTIVATION_BITS, Kept, Quantizer, has_many_weights


class Harm(NamedTuple):
    error: float
    """At the outputs, with this one thing rounded and all else exact."""
    cure: Kept


def measure_harms(quantizer: Quantizer, error_of: Callable[[bytes], float]) -> Iterator[Harm]:
    graph = Graph(quantizer.content)
    for position, layer in enumerate(graph.operators):
        name = graph.name(layer.outputs[0])
        # Large weights are tried on their own, so that they can stay small if only the layer's result suffers.
        apart = has_many_weights(graph, layer)
        weights = graph.has_weights(layer) and not apart
        result = name in quantizer.ranges and graph.kind(layer) not in SHARING_SCALE
        if apart:
            yield Harm(error_of(_rounded(quantizer, graph.copy(), position, True, False)), Kept((name,), (name,)))
        if weights or result:
            layers = (name, *(_readers(graph, layer) if result else ()))
            yield Harm(error_of(_rounded(quantizer, graph.copy(), position, weights, result)), Kept(layers))


def _rounded(quantizer: Quantizer, graph: Graph, position: int, weights: bool, result: bool) -> bytes:
    layer = graph.operators[position]
    if weights:
        quantizer.round_weights(graph, layer)
    if result:
        tensor = layer.outputs[0]
        layer.outputs[0] = graph.add_tensor(graph.shape(tensor))
        low, high = quantizer.ranges[graph.name(tensor)]
        low, high = (low, high) if quantizer.precision == "int8" else (-max(-low, high), max(-low, high))
        options = schema.FakeQuantOptionsT(float(low), float(high), ACTIVATION_BITS[quantizer.precision])
        graph.replace(layer, layer, graph.new_operator("FAKE_QUANT", layer.outputs[:1], tensor, options))
    return graph.to_bytes()


def _readers(graph: Graph, layer: Operator) -> Iterator[str]:
    """A result is rounded unless the layers that read it are in float too."""
    for reader in graph.consumers(layer.outputs[0]):
        yield graph.name(reader.outputs[0])
        if graph.kind(reader) in SHARING_SCALE:
            yield from _readers(graph, reader)
