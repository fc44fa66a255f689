"""A TFLite file's main graph, for reading and editing."""

import copy
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

Operator: TypeAlias = schema.OperatorT
Activation = schema.ActivationFunctionType

KIND_OF_CODE = {code: kind for kind, code in vars(schema.BuiltinOperator).items() if isinstance(code, int)}
# These take (values, weights, bias). The axis is that of the weights' output channels; input channels come last.
OUTPUT_AXIS_OF_WEIGHTS = {"CONV_2D": 0, "DEPTHWISE_CONV_2D": 3, "FULLY_CONNECTED": 0}
# Once quantized, their output has their input's step and zero point.
SHARING_SCALE = frozenset({
    "RESHAPE", "TRANSPOSE", "PAD", "PADV2", "MIRROR_PAD", "MAX_POOL_2D", "AVERAGE_POOL_2D", "SLICE", "STRIDED_SLICE",
    "RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR", "GATHER", "GATHER_ND", "UNPACK", "BROADCAST_TO", "SPACE_TO_DEPTH",
})  # fmt: skip


class Graph:
    """Tensors go by their index, which holds until `to_bytes`. Their names hold after it too."""

    def __init__(self, content: bytes) -> None:
        self.model = flatbuffer_utils.read_model_from_bytearray(content)
        self.main = self.model.subgraphs[0]
        self.tensors: list[schema.TensorT] = self.main.tensors
        self.operators: list[Operator] = self.main.operators or []

    def copy(self) -> "Graph":
        """Shares the weights' memory, which edits replace and never change."""
        return copy.deepcopy(self, {id(buffer.data): buffer.data for buffer in self.model.buffers})

    def code(self, operator: Operator) -> int:
        return flatbuffer_utils.get_builtin_code_from_operator_code(self.model.operatorCodes[operator.opcodeIndex])

    def kind(self, operator: Operator) -> str:
        return KIND_OF_CODE[self.code(operator)]

    def name(self, tensor: int) -> str:
        return (self.tensors[tensor].name or b"").decode()

    def shape(self, tensor: int) -> tuple[int, ...]:
        return tuple(self.tensors[tensor].shape or ())

    def is_float(self, tensor: int) -> bool:
        return self.tensors[tensor].type == schema.TensorType.FLOAT32

    def producer(self, tensor: int) -> Operator | None:
        return next((operator for operator in self.operators if tensor in operator.outputs), None)

    def consumers(self, tensor: int) -> list[Operator]:
        return [operator for operator in self.operators if tensor in operator.inputs]

    def activations(self) -> list[int]:
        """The float tensors that depend on the sample, in the order they are computed."""
        computed = [tensor for operator in self.operators for tensor in operator.outputs]
        return [tensor for tensor in (*self.main.inputs, *computed) if self.is_float(tensor)]

    def scale_owner(self, tensor: int) -> int:
        """The tensor whose step and zero point this one inherits."""
        while (producer := self.producer(tensor)) and self.kind(producer) in SHARING_SCALE:
            tensor = producer.inputs[0]
        return tensor

    def outputs_by_name(self) -> dict[str, int]:
        return {output.name.decode(): output.tensorIndex for output in self.model.signatureDefs[0].outputs}

    def constant(self, tensor: int) -> np.ndarray | None:
        data = self.model.buffers[self.tensors[tensor].buffer].data if tensor >= 0 else None
        if data is None or not len(data):
            return None
        dtype = flatbuffer_utils.type_to_name(self.tensors[tensor].type).lower()
        return np.frombuffer(data, dtype).reshape(self.shape(tensor))

    def has_weights(self, operator: Operator) -> bool:
        if self.kind(operator) not in OUTPUT_AXIS_OF_WEIGHTS:
            return False
        return all(self.constant(tensor) is not None for tensor in operator.inputs[1:] if tensor >= 0)

    def weights(self, operator: Operator) -> tuple[np.ndarray, np.ndarray]:
        """The weights, with their output channels first, and the bias."""
        weights, bias = (self.constant(tensor) for tensor in (*operator.inputs, -1)[1:3])
        assert weights is not None
        weights = weights.swapaxes(0, OUTPUT_AXIS_OF_WEIGHTS[self.kind(operator)])
        return weights, np.zeros(len(weights), np.float32) if bias is None else np.resize(bias, len(weights))

    def set_weights(self, operator: Operator, weights: np.ndarray, bias: np.ndarray) -> None:
        """As new tensors, since other operators may share the old ones."""
        weights = weights.swapaxes(0, OUTPUT_AXIS_OF_WEIGHTS[self.kind(operator)])
        operator.inputs = [operator.inputs[0], self.add_constant(weights), self.add_constant(bias)]

    def multiply_adds(self, operator: Operator) -> int:
        per_value: int = self.weights(operator)[0][0].size if self.has_weights(operator) else 1
        return per_value * math.prod(self.shape(operator.outputs[0]))

    def total_multiply_adds(self) -> int:
        return sum(map(self.multiply_adds, self.operators))

    def add_tensor(self, shape: Sequence[int], label: str = "", data: np.ndarray | None = None) -> int:
        tensor, buffer = schema.TensorT(), schema.BufferT()
        if data is not None:
            buffer.data, tensor.type = data.ravel().view(np.uint8), getattr(schema.TensorType, data.dtype.name.upper())
        numbers = (int(other.name.split()[0][1:]) for other in self.tensors)
        tensor.name = f"#{max(numbers) + 1} {label}".encode()
        tensor.shape, tensor.buffer = list(shape), len(self.model.buffers)
        self.model.buffers.append(buffer)
        self.tensors.append(tensor)
        return len(self.tensors) - 1

    def add_constant(self, values: np.ndarray, dtype: type = np.float32) -> int:
        return self.add_tensor(values.shape, data=np.ascontiguousarray(values, dtype))

    def new_operator(self, kind: str, inputs: list[int], output: int, options: Any = None) -> Operator:
        operator, code = Operator(), schema.OperatorCodeT()
        code.builtinCode = getattr(schema.BuiltinOperator, kind)
        code.deprecatedBuiltinCode = min(code.builtinCode, schema.BuiltinOperator.PLACEHOLDER_FOR_GREATER_OP_CODES)
        operator.opcodeIndex, operator.inputs, operator.outputs = len(self.model.operatorCodes), inputs, [output]
        self.model.operatorCodes.append(code)
        if options is not None:
            operator.builtinOptions = options
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, type(options).__name__.removesuffix("T"))
        return operator

    def replace(self, operator: Operator, *replacements: Operator) -> None:
        at = self.operators.index(operator)
        self.operators[at : at + 1] = replacements

    def to_bytes(self) -> bytes:
        self._drop_unused()
        return bytes(flatbuffer_utils.convert_object_to_bytearray(self.model))

    def _drop_unused(self) -> None:
        lists = [self.main.inputs, self.main.outputs]
        lists += [part for op in self.operators for part in (op.inputs, op.outputs, op.intermediates) if part]
        used = sorted({tensor for tensors in lists for tensor in tensors} - {-1})
        new_index = {-1: -1} | {old: new for new, old in enumerate(used)}
        self.tensors[:] = [self.tensors[old] for old in used]
        for tensors in lists:
            tensors[:] = [new_index[tensor] for tensor in tensors]
        for end in (*self.model.signatureDefs[0].inputs, *self.model.signatureDefs[0].outputs):
            end.tensorIndex = new_index[end.tensorIndex]
        buffers = {tensor.buffer for subgraph in self.model.subgraphs for tensor in subgraph.tensors}
        for index, buffer in enumerate(self.model.buffers):
            if index not in buffers:
                buffer.data = None
        self.model.metadata = self.model.metadataBuffer = None


def activation(operator: Operator) -> Any:
    return getattr(operator.builtinOptions, "fusedActivationFunction", Activation.NONE)
