"""A float TFLite file, which is its own source."""

import math
from dataclasses import replace

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from convert.graph import Graph
from convert.sources import Source, is_channels_first
from convert.tidy import tidy
from edge.perception.model import open_interpreter, output_details


def from_content(content: bytes) -> Source:
    tidied, interpreter = tidy(content), open_interpreter(content)
    outputs = output_details(interpreter)

    def predict(values: np.ndarray) -> dict[str, np.ndarray]:
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], values)
        interpreter.invoke()
        return {name: interpreter.get_tensor(detail["index"]) for name, detail in outputs.items()}

    return Source("TFLite", len(content), tidied, predict)


def input_shape(source: Source) -> tuple[int, ...]:
    graph = Graph(source.tflite)
    return graph.shape(graph.main.inputs[0])


def bytes_per_sample(source: Source) -> int:
    """Of its input and outputs, which a conversion holds for every sample."""
    graph = Graph(source.tflite)
    return sum(4 * math.prod(graph.shape(tensor)) for tensor in (*graph.main.inputs, *graph.main.outputs))


def with_channels_last(source: Source) -> Source:
    """A graph that takes NCHW pictures gets a transposition in front."""
    if not is_channels_first(shape := input_shape(source)):
        return source
    graph = Graph(tidy(source.tflite))
    pictures, axes = graph.add_tensor((1, *shape[2:], shape[1])), graph.add_constant(np.array([0, 3, 1, 2]), np.int32)
    graph.operators.insert(
        0, graph.new_operator("TRANSPOSE", [pictures, axes], graph.main.inputs[0], schema.TransposeOptionsT())
    )
    graph.main.inputs[0] = graph.model.signatureDefs[0].inputs[0].tensorIndex = pictures
    return replace(
        source, tflite=graph.to_bytes(), predict=lambda values: source.predict(np.moveaxis(values, -1, 1).copy())
    )
