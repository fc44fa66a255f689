"""Keras files and SavedModels, through TensorFlow's converter."""

import json
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from convert.libraries import library_call
from convert.sources import Source, Wanted, named_outputs
from edge.errors import UserError

with library_call("TensorFlow does not start"):
    import h5py
    import keras
    import tensorflow as tf

EXPORT_AGAIN = (
    "where you trust it, load it in the Keras that wrote it and save it again as a SavedModel: "
    "model.export(FOLDER), or model.save(FOLDER) before Keras 2.12"
)


def load_keras(path: Path, wanted: Wanted) -> Source:
    with library_call(f"cannot read {path} as a Keras model"):
        model = _read_keras(path)
        if len(model.inputs) != 1:
            raise UserError(f"{path} takes {len(model.inputs)} inputs, and must take one")
    shape = wanted.fixed_shape(model.inputs[0].shape)

    def call(values: tf.Tensor) -> dict[str, tf.Tensor]:
        outputs = model(values, training=False)
        several = isinstance(outputs, list | tuple) and len(outputs) > 1
        return dict(zip(model.output_names, outputs, strict=True)) if several else named_outputs(outputs)

    rescales = any(isinstance(layer, keras.layers.Rescaling) and np.max(layer.scale) < 0.01 for layer in _layers(model))
    return _converted("Keras", path.stat().st_size, call, model, shape, rescales)


def load_saved_model(folder: Path, wanted: Wanted) -> Source:
    with library_call(f"cannot read {folder} as a SavedModel"):
        model = tf.saved_model.load(str(folder))
    if not model.signatures:
        raise UserError(f"{folder} has no signature: save it with one")
    signature = model.signatures.get("serving_default") or next(iter(model.signatures.values()))
    inputs = signature.structured_input_signature[1]
    if len(inputs) != 1:
        raise UserError(f"{folder} takes {len(inputs)} inputs, and must take one")
    ((name, spec),) = inputs.items()
    shape = wanted.fixed_shape(spec.shape.as_list() if spec.shape.rank else [None, None, None, wanted.depth])
    size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    return _converted("SavedModel", size, lambda values: signature(**{name: values}), model, shape)


def _converted(
    framework: str, size: int, call: Callable[[Any], Any], owner: Any, shape: tuple[int, ...], rescales: bool = False
) -> Source:
    """Traced with a batch of one, so that no operator is left to work out shapes on the board."""
    with library_call("TensorFlow cannot convert it to TFLite's built-in operators"):
        function = tf.function(lambda values: call(values), autograph=False)
        traced = function.get_concrete_function(tf.TensorSpec(shape, tf.float32))
        holder = tf.Module()
        holder.owner, holder.read = owner, list(traced.variables)
        with tempfile.TemporaryDirectory() as folder:
            tf.saved_model.save(holder, folder, signatures=traced)
            converter = tf.lite.TFLiteConverter.from_saved_model(folder)
            # So that they are refused by name later, rather than in pages of compiler output here.
            converter.allow_custom_ops = True
            tflite = converter.convert()

    def predict(values: np.ndarray) -> dict[str, np.ndarray]:
        return {name: output.numpy() for name, output in traced(tf.constant(values)).items()}

    return Source(framework, size, tflite, predict, rescales)


def _layers(model: keras.Model) -> Iterator[keras.Layer]:
    for layer in model.layers:
        yield from _layers(layer) if isinstance(layer, keras.Model) else [layer]


def _read_keras(path: Path) -> keras.Model:
    config = _read_config(path)
    kinds = {layer["class_name"] for layer in _layer_configs(config)}
    if code := kinds & {"Lambda", "TorchModuleWrapper"}:
        raise UserError(f"{path} holds Python code in a {min(code)} layer, which is never run: {EXPORT_AGAIN}")
    try:
        with tempfile.TemporaryDirectory() as folder:
            # Keras goes by the ending, whatever the file holds.
            copy = shutil.copyfile(path, Path(folder, "model.h5" if h5py.is_hdf5(path) else "model.keras"))
            if copy.suffix == ".h5":
                with h5py.File(copy, "r+") as file:
                    file.attrs["model_config"] = json.dumps(_for_keras_3(config))
            return keras.saving.load_model(copy, compile=False, safe_mode=True)
    except (TypeError, ValueError) as error:
        cause = str(error).strip().splitlines()[-1].removeprefix("Exception encountered: ")[:200]
        raise UserError(f"Keras {keras.version()} cannot load {path} ({cause}): {EXPORT_AGAIN}") from error


def _read_config(path: Path) -> Any:
    if not h5py.is_hdf5(path):
        with zipfile.ZipFile(path) as archive:
            return json.loads(archive.read("config.json"))
    with h5py.File(path) as file:
        if "model_config" not in file.attrs:
            raise UserError(
                f"{path} holds only weights: build the model, load them, and call model.save('model.keras')"
            )
        return json.loads(file.attrs["model_config"])


def _layer_configs(config: Any) -> Iterator[dict[str, Any]]:
    if isinstance(config, dict) and "class_name" in config:
        yield config
    if isinstance(config, dict | list):
        for part in config.values() if isinstance(config, dict) else config:
            yield from _layer_configs(part)


def _for_keras_3(config: Any) -> Any:
    """Keras 2 wrote settings for these layers that it ignored, and that Keras 3 refuses."""
    ignored = {
        "DepthwiseConv2D": ("groups", "kernel_initializer", "kernel_regularizer", "kernel_constraint"),
        "SeparableConv2D": ("groups", "kernel_initializer", "kernel_regularizer", "kernel_constraint"),
        "Conv2DTranspose": ("groups",),
    }
    for layer in _layer_configs(config):
        for setting in ignored.get(layer["class_name"], ()):
            layer["config"].pop(setting, None)
    return config
