"""Writes the Keras 2 and ONNX files beside it. Run it with the Python of onnx2tf's environment."""

from pathlib import Path

import numpy as np
import onnx
import tf_keras as keras
from onnx import helper, numpy_helper

HERE = Path(__file__).parent
PICTURE = np.random.default_rng(0).random((1, 16, 24, 3), np.float32)

keras.utils.set_random_seed(0)
layers = keras.layers
model = keras.Sequential([
    layers.Conv2D(4, 3, input_shape=PICTURE.shape[1:]), layers.BatchNormalization(), layers.ReLU(),
    layers.DepthwiseConv2D(3), layers.SeparableConv2D(4, 3), layers.MaxPooling2D(), layers.Flatten(),
    layers.Dropout(0.5), layers.Dense(3),
])  # fmt: skip
model.compile("adam", "mse")
model.save(HERE / "keras2.h5")
np.save(HERE / "keras2_output.npy", model.predict(PICTURE))

random = np.random.default_rng(0)
weights = {"kernel": random.normal(size=(4, 3, 3, 3)), "dense": random.normal(size=(4, 2))}
nodes = [
    helper.make_node("Conv", ["picture", "kernel"], ["convolved"], strides=[2, 2]),
    helper.make_node("Relu", ["convolved"], ["maps"]),
    helper.make_node("ReduceMean", ["maps"], ["pooled"], axes=[2, 3], keepdims=0),
    helper.make_node("MatMul", ["pooled", "dense"], ["values"]),
]
shapes = {"picture": ["batch", 3, 16, 24], "values": ["batch", 2], "maps": ["batch", 4, 7, 11]}
picture, *outputs = (
    helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, sides) for name, sides in shapes.items()
)
constants = [numpy_helper.from_array(values.astype(np.float32), name) for name, values in weights.items()]
graph = helper.make_graph(nodes, "small", [picture], outputs, constants)
onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), HERE / "small.onnx")
