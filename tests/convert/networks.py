"""Small float TFLite networks and pictures, made without any training framework."""

import hashlib

import cv2
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

from convert.graph import Activation, Graph
from edge.model_store.files import write_model
from edge.perception.manifest import InputSpec, Manifest, OutputSpec
from edge.perception.model import open_interpreter, output_specs

SHAPE = (1, 16, 24, 3)


class Network:
    """Each method adds a layer and returns its result's tensor."""

    def __init__(self, shape=SHAPE):
        tensor = schema.TensorT(shape=list(shape), name=b"#0 input")
        main = schema.SubGraphT(tensors=[tensor], inputs=[0], outputs=[0], operators=[])
        model = schema.ModelT(version=3, subgraphs=[main], buffers=[schema.BufferT()])
        self.graph = Graph(bytes(flatbuffer_utils.convert_object_to_bytearray(model)))
        self.graph.model.operatorCodes, self.graph.main.operators = [], self.graph.operators
        self.random, self.input = np.random.default_rng(0), 0

    def add(self, kind, inputs, shape=None, options=None, label=""):
        result = self.graph.add_tensor(shape or self.graph.shape(inputs[0]), label)
        self.graph.operators.append(self.graph.new_operator(kind, list(inputs), result, options))
        return result

    def conv(self, values, depth, relu=True, gains=1.0, input_gains=1.0):
        *sides, inputs = self.graph.shape(values)
        options = schema.Conv2DOptionsT(schema.Padding.SAME, 1, 1, Activation.RELU if relu else Activation.NONE)
        result = self.add("CONV_2D", [values], (*sides, depth), options)
        weights = self.random.normal(size=(depth, 3, 3, inputs)) / np.sqrt(4 * inputs) * input_gains
        weights -= weights.mean(axis=(1, 2), keepdims=True) / 2
        self.graph.set_weights(self.graph.operators[-1], (weights.T * gains).T, np.full(depth, 0.1) * gains)
        return result

    def dense(self, values, count, gains=1.0, bias=0.0, weights=None, label=""):
        inputs = int(np.prod(self.graph.shape(values)))
        result = self.add("FULLY_CONNECTED", [values], (1, count), schema.FullyConnectedOptionsT(), label)
        weights = self.random.normal(size=(count, inputs)) / np.sqrt(inputs) if weights is None else weights
        self.graph.set_weights(self.graph.operators[-1], (weights.T * gains).T, np.zeros(count) + bias)
        return result

    def mean(self, values):
        axes, depth = self.graph.add_constant(np.array([1, 2]), np.int32), self.graph.shape(values)[-1]
        return self.add("MEAN", [values, axes], (1, depth), schema.ReducerOptionsT())

    def reshape(self, values, shape):
        return self.add("RESHAPE", [values, self.graph.add_constant(np.array(shape), np.int32)], shape)

    def join(self, *parts):
        count = sum(self.graph.shape(part)[1] for part in parts)
        return self.add("CONCATENATION", parts, (1, count), schema.ConcatenationOptionsT(axis=1), "joined")

    def finish(self, **outputs):
        self.graph.main.outputs = list(outputs.values())
        ends = [schema.TensorMapT(name.encode(), tensor) for name, tensor in outputs.items()]
        self.graph.model.signatureDefs = [
            schema.SignatureDefT([schema.TensorMapT(b"input", 0)], ends, b"serving_default")
        ]
        return self.graph.to_bytes()


def classifier(count=10, shape=SHAPE):
    net = Network(shape)
    return net.finish(output=net.dense(net.conv(net.conv(net.input, 8), 8), count, gains=4))


def constant(values):
    """Gives `values`, whatever the picture."""
    net, values = Network(), np.asarray(values, float)
    flat = net.dense(net.mean(net.input), values.size, gains=0, bias=values.ravel())
    return net.finish(output=net.reshape(flat, (1, *values.shape)))


def pictures(count, seed=0, size_wh=(24, 16)):
    random = np.random.default_rng(seed)
    return [cv2.resize(random.integers(0, 256, (3, 4, 3), np.uint8), size_wh) for _ in range(count)]


def manifest_of(content, spec=None, probabilities=False, **fields):
    outputs = tuple(OutputSpec(o.name, o.shape, probabilities) for o in output_specs(open_interpreter(content)))
    return Manifest(hashlib.sha256(content).hexdigest(), spec or InputSpec(SHAPE), outputs, **fields)


def save(path, content, spec=None, **fields):
    write_model(path, content, manifest_of(content, spec, **fields))
    return path
