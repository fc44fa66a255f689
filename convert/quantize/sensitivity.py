"""Finding the layers whose rounding harms the outputs most."""

from collections.abc import Callable

from ai_edge_litert import schema_py_generated as schema

from convert.graph import SHARING_SCALE, Graph, Operator
from convert.quantize.quantizer import ACTIVATION_BITS, Quantizer


def rank_layers(quantizer: Quantizer, error_of: Callable[[bytes], float]) -> list[tuple[str, ...]]:
    """Round one layer at a time in the float graph and measure the outputs. The worst comes first.

    Each entry holds the layers that must stay in float for that one's weights and result to go unrounded.
    """
    graph, errors = Graph(quantizer.content), []
    for position, layer in enumerate(graph.operators):
        rounds_result = graph.name(layer.outputs[0]) in quantizer.ranges and graph.kind(layer) not in SHARING_SCALE
        if rounds_result or graph.has_weights(layer):
            layers = (graph.name(layer.outputs[0]), *(_readers(graph, layer) if rounds_result else ()))
            errors.append((error_of(_rounded_alone(quantizer, graph.copy(), position)), layers))
    return [layers for _, layers in sorted(errors, key=lambda entry: -entry[0])]


def _rounded_alone(quantizer: Quantizer, graph: Graph, position: int) -> bytes:
    layer = graph.operators[position]
    if graph.has_weights(layer):
        quantizer.round_weights(graph, layer)
    result = layer.outputs[0]
    if covered := quantizer.ranges.get(graph.name(result)):
        layer.outputs[0] = graph.add_tensor(graph.shape(result))
        options = schema.FakeQuantOptionsT(*map(float, covered), ACTIVATION_BITS[quantizer.precision])
        graph.replace(layer, layer, graph.new_operator("FAKE_QUANT", layer.outputs[:1], result, options))
    return graph.to_bytes()


def _readers(graph: Graph, layer: Operator) -> list[str]:
    names = []
    for reader in graph.consumers(layer.outputs[0]):
        names.append(graph.name(reader.outputs[0]))
        if graph.kind(reader) in SHARING_SCALE:
            names += _readers(graph, reader)
    return names
