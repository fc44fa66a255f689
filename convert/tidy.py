"""Bringing a float TFLite file from any converter into the one form that the rest expects."""

import re

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from convert.graph import Activation, Graph, activation
from convert.libraries import library_call
from edge.errors import UserError

LABEL_LENGTH = 60


def tidy(content: bytes) -> bytes:
    """Float32 throughout, one signature, and short tensor names that are unique."""
    with library_call("it is not a whole TFLite file"):
        graph = Graph(content)
    _refuse_unsuitable(graph)
    _ensure_signature(graph)
    for number, subgraph in enumerate(graph.model.subgraphs):
        for index, tensor in enumerate(subgraph.tensors):
            tensor.name = (f"{number}.{index}" if number else f"#{index} {_label(graph.name(index))}").encode()
    _widen_half_precision(graph)
    _pad_with_zeros(graph)
    for operator in graph.operators:
        # A torch.export archive has lost its modules' names.
        if graph.name(result := operator.outputs[0]).endswith(" "):
            sides = "x".join(map(str, graph.shape(result)[1:]))
            graph.tensors[result].name += f"{graph.kind(operator)} {sides}".encode()
    return graph.to_bytes()


def _refuse_unsuitable(graph: Graph) -> None:
    if any(tensor.quantization and tensor.quantization.scale for tensor in graph.tensors):
        raise UserError("it is already quantized: convert the float model that it came from")
    if custom := sorted({code.customCode.decode() for code in graph.model.operatorCodes if code.customCode}):
        raise UserError(f"the board's runtime does not have these operators: {', '.join(custom)}")
    if len(graph.main.inputs) != 1 or len(graph.model.signatureDefs or ()) > 1:
        raise UserError("it must have one signature with one input")
    if not graph.is_float(graph.main.inputs[0]):
        raise UserError("its input must be float32")
    if -1 in (graph.tensors[graph.main.inputs[0]].shapeSignature or ())[1:]:
        raise UserError("its input has no fixed size: export it with one")


def _ensure_signature(graph: Graph) -> None:
    def ends(tensors: list[int]) -> list[schema.TensorMapT]:
        return [schema.TensorMapT(name=graph.name(tensor).encode(), tensorIndex=tensor) for tensor in tensors]

    if not graph.model.signatureDefs:
        inputs, outputs = ends(graph.main.inputs), ends(graph.main.outputs)
        graph.model.signatureDefs = [schema.SignatureDefT(inputs, outputs, b"serving_default")]


def _label(name: str) -> str:
    """Converters join the paths of all the layers that they fused; PyTorch's spell out each module's class."""
    if tidied := re.fullmatch(r"#\d+ (.*)", name):
        return tidied[1]
    path = [part for part in name.split(";")[0].split("/") if "_NamedOutputs" not in part]
    return (
        ".".join(re.sub(r"^.*\.[^_.]*_?|^.*\..*", "", part) for part in path)
        .strip(".")
        .removeprefix("model.")[-LABEL_LENGTH:]
    )


def _widen_half_precision(graph: Graph) -> None:
    for operator in list(graph.operators):
        if graph.kind(operator) == "DEQUANTIZE" and (values := graph.constant(operator.inputs[0])) is not None:
            widened = graph.tensors[graph.add_constant(values)]
            graph.tensors[operator.outputs[0]].buffer = widened.buffer
            graph.replace(operator)


def _pad_with_zeros(graph: Graph) -> None:
    """PyTorch pads a max pool with minus infinity, which XNNPACK cannot. After a ReLU, zeros do the same."""
    for operator in list(graph.operators):
        if graph.kind(operator) != "PADV2" or not (producer := graph.producer(operator.inputs[0])):
            continue
        filler, (padded,) = graph.constant(operator.inputs[2]), operator.outputs
        pooled = {graph.kind(consumer) for consumer in graph.consumers(padded)} == {"MAX_POOL_2D"}
        if pooled and activation(producer) == Activation.RELU and filler is not None and np.all(filler <= 0):
            graph.replace(operator, graph.new_operator("PAD", operator.inputs[:2], padded, schema.PadOptionsT()))
