"""The source models of `convert.architectures`."""

from pathlib import Path

import keras
import numpy as np
import timm
import torch
from keras import layers

BATCH = 4
KERAS_BODIES = {
    "vgg16": keras.applications.VGG16,
    "resnet50": keras.applications.ResNet50,
    "inception_v3": keras.applications.InceptionV3,
}
# As unlike as a speed, an angle and a pixel position.
VALUE_SIZES = np.array([30, 1, 1, 0.05, 200, 200])


def save_source(path: Path, timm_weights: str | None, fitting: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Returns the model's outputs for `others`."""
    network = timm.create_model(timm_weights, pretrained=True).eval() if timm_weights else None
    if network and path.suffix == ".pt2":
        inputs = torch.from_numpy(others).permute(0, 3, 1, 2)
        torch.export.save(torch.export.export(network, (inputs[:1].contiguous(),)), path)
        with torch.no_grad():
            return torch.cat([network(batch) for batch in inputs.split(BATCH)]).numpy()
    keras.utils.set_random_seed(0)
    if network:
        body = KERAS_BODIES[path.stem](include_top=False, weights=None, input_shape=fitting.shape[1:], pooling="avg")
        _copy_weights(network, body)
        model = _with_top(body, fitting, np.full(10, 2.0), "softmax")
    elif path.stem == "twelve_sigmoids":
        model = _with_top(_conv_conv_pool(fitting.shape[1:]), fitting, np.full(12, 2.0), "sigmoid")
    else:
        model = _with_top(_conv_conv_pool(fitting.shape[1:]), fitting, VALUE_SIZES, None)
    model.save(path)
    return model.predict(others, batch_size=BATCH, verbose=0)


def _conv_conv_pool(shape: tuple[int, ...]) -> keras.Model:
    stack = [keras.Input(shape)]
    for depth in (32, 64, 128):
        stack += [layers.Conv2D(depth, 3, activation="relu", kernel_initializer="he_normal") for _ in range(2)]
        stack += [layers.MaxPooling2D(), layers.Dropout(0.25)]
    return keras.Sequential([*stack, layers.Flatten(), layers.Dense(256, activation="relu")])


def _with_top(body: keras.Model, fitting: np.ndarray, sizes: np.ndarray, activation: str | None) -> keras.Model:
    """A last layer that tells the pictures apart without labels: their features' principal components, mixed."""
    features = body.predict(fitting, batch_size=BATCH, verbose=0)
    centred = features - features.mean(axis=0)
    mixing = np.linalg.qr(np.random.default_rng(0).normal(size=(len(sizes), len(sizes))))[0]
    kernel = np.linalg.svd(centred, full_matrices=False)[2][: len(sizes)].T @ mixing
    kernel *= sizes / (centred @ kernel).std(axis=0)
    top = layers.Dense(len(sizes), activation=activation)
    model = keras.Model(body.inputs[0], top(body.outputs[0]))
    top.set_weights([kernel, -features.mean(axis=0) @ kernel])
    return model


def _copy_weights(network: torch.nn.Module, body: keras.Model) -> None:
    """timm's ImageNet weights into the Keras layers, so that one source of weights serves every row."""

    def place(layer: layers.Layer) -> tuple[int, str]:
        # InceptionV3's layers are numbered as they were made. A ResNet block's shortcut, "_0_", comes last in timm.
        number = layer.name.rpartition("_")[2]
        return int(number) if number.isdigit() else 0, layer.name.replace("_0_", "_4_")

    def pairs(ours: type, theirs: type) -> zip:
        found = sorted((layer for layer in body.layers if isinstance(layer, ours)), key=place)
        return zip(found, (module for module in network.modules() if isinstance(module, theirs)), strict=False)

    network.requires_grad_(False)
    for layer, convolution in pairs(layers.Conv2D, torch.nn.Conv2d):
        layer.kernel.assign(convolution.weight.permute(2, 3, 1, 0).numpy())
        if convolution.bias is not None:
            layer.bias.assign(convolution.bias.numpy())
    convolutions = [layer for layer, _ in pairs(layers.Conv2D, torch.nn.Conv2d)]
    for layer, (norm, theirs) in zip(
        convolutions, pairs(layers.BatchNormalization, torch.nn.BatchNorm2d), strict=False
    ):
        # Keras's InceptionV3 has no gain in its normalisations, so the convolution takes it.
        gain = (theirs.weight / (theirs.running_var + theirs.eps).sqrt()).numpy()
        layer.kernel.assign(layer.kernel.numpy() * gain * np.sqrt(1 + norm.epsilon))
        norm.beta.assign(theirs.bias.numpy() - theirs.running_mean.numpy() * gain)
