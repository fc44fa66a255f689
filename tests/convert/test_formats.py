"""One small model in each format, through the command, against its own framework."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from convert.sources import Wanted
from convert.sources.load import load_source
from edge.perception.model import Model
from tests.convert.networks import SHAPE, pictures

FILES = Path(__file__).parent / "files"
FACTORY = """
from torch import nn

def build():
    layers = nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(3, 2, 1), nn.Dropout(), nn.Flatten()
    return nn.Sequential(*layers, nn.Linear(8 * 7 * 11, 5))
"""


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch", reason="needs the convert extra")


@pytest.fixture(scope="module")
def keras():
    pytest.importorskip("tensorflow", reason="needs the convert extra")
    return pytest.importorskip("keras")


@pytest.fixture
def network(torch, tmp_path):
    (tmp_path / "nets.py").write_text(FACTORY)
    torch.manual_seed(1)
    exec(FACTORY, names := {})
    return names["build"]().eval()


class Unusual:
    """Stands for any object that only unpickling could restore."""


def assert_agrees(out, original, name="output", scale=1 / 255):
    model, new = Model.load(out), pictures(16, seed=5)
    expected = np.asarray(original(np.array(new, np.float32)[..., ::-1].copy() * np.float32(scale)))
    got = np.array([(model.run(picture), model.output(name))[1] for picture in new])
    assert (got - expected).std() < 0.15 * expected.std(axis=0).mean()


def assert_agrees_with_torch(out, torch, network):
    assert_agrees(out, lambda values: network(torch.from_numpy(values).permute(0, 3, 1, 2)).detach())


def keras_model(keras, *first, sides=SHAPE[1:]):
    keras.utils.set_random_seed(0)
    layers = keras.layers.Conv2D(8, 3, activation="relu"), keras.layers.GlobalMaxPooling2D(), keras.layers.Dense(4)
    return keras.Sequential([keras.Input(sides), *first, *layers])


@pytest.mark.parametrize("ending", [".keras", ".h5"])
def test_keras(command, keras, out, tmp_path, ending):
    (model := keras_model(keras)).save(tmp_path / f"model{ending}")
    command(tmp_path / f"model{ending}", "--outputs", "values")
    assert_agrees(out, model)


def test_a_keras_model_that_rescales_pixels_itself_is_fed_raw_ones(command, keras, out, tmp_path):
    model = keras_model(keras, keras.layers.Rescaling(1 / 255), sides=(None, None, 3))
    model.save(path := tmp_path / "model.keras")
    assert "--size" in command(path)
    command(path, "--size", "24x16", "--outputs", "values")
    assert_agrees(out, model, scale=1)


def test_a_keras_2_file_gives_what_keras_2_gave(keras):
    source = load_source(str(FILES / "keras2.h5"), None, Wanted())
    got = source.predict(np.random.default_rng(0).random(SHAPE, np.float32))["output"]
    assert got == pytest.approx(np.load(FILES / "keras2_output.npy"), abs=1e-5)


def test_saved_model(command, keras, out, tmp_path):
    (model := keras_model(keras)).export(tmp_path / "saved", verbose=False)
    command(tmp_path / "saved", "--outputs", "values")
    assert_agrees(out, model, "output_0")


@pytest.mark.parametrize("ending", [".keras", ".h5"])
def test_python_code_in_a_keras_file_is_refused(command, keras, tmp_path, ending):
    keras_model(keras, keras.layers.Lambda(lambda values: values * 2)).save(tmp_path / f"model{ending}")
    message = command(tmp_path / f"model{ending}")
    assert "Lambda" in message and "SavedModel" in message


def test_keras_weights_alone_are_refused(command, keras, tmp_path):
    keras_model(keras).save_weights(tmp_path / "model.weights.h5")
    assert "holds only weights" in command(tmp_path / "model.weights.h5")


def test_an_operator_that_the_board_lacks_is_named(command, keras, tmp_path):
    import tensorflow as tf

    module = tf.Module()
    module.serve = tf.function(lambda values: tf.math.erfinv(values / 2), input_signature=[tf.TensorSpec(SHAPE)])
    tf.saved_model.save(module, str(tmp_path / "saved"), signatures=module.serve)
    assert "does not have these operators: Erfinv" in command(tmp_path / "saved")


def test_torch_export_archive(command, torch, network, out, tmp_path):
    torch.export.save(torch.export.export(network, (torch.zeros(1, 3, 16, 24),)), tmp_path / "model.pt2")
    assert not any("XNNPACK" in note for note in command(tmp_path / "model.pt2")["notes"])
    assert_agrees_with_torch(out, torch, network)


def test_torch_factory_with_a_checkpoint(command, torch, network, out, tmp_path):
    state = {f"module.{name}": tensor for name, tensor in network.state_dict().items()}
    torch.save({"epoch": 3, "state_dict": state}, weights := tmp_path / "last.pth")
    command(f"{tmp_path}/nets.py:build", "--weights", weights, "--size", "24x16")
    assert_agrees_with_torch(out, torch, network)


def test_pickled_or_unfitting_torch_weights_are_refused(command, torch, network, tmp_path):
    words = f"{tmp_path}/nets.py:build", "--size", "24x16", "--weights", tmp_path / "weights.pt"
    torch.save(network, words[-1])
    assert "torch.save(model.state_dict()" in command(*words)
    torch.save(network[0].state_dict(), words[-1])
    assert "does not fit" in command(*words)


def test_an_archive_with_pickled_objects_is_refused(command, torch, network, tmp_path):
    program = torch.export.export(network, (torch.zeros(1, 3, 16, 24),))
    program._example_inputs = ((Unusual(),), {})
    torch.export.save(program, tmp_path / "model.pt2")
    assert "holds pickled objects" in command(tmp_path / "model.pt2")


def test_onnx(command, out, tmp_path):
    if not os.environ.get("DASHWATCH_ONNX2TF"):
        pytest.skip("needs onnx2tf in its own environment: set DASHWATCH_ONNX2TF")
    session = pytest.importorskip("onnxruntime").InferenceSession(str(FILES / "small.onnx"))
    command(copy := shutil.copy(FILES / "small.onnx", tmp_path))

    def original(name, values):
        return session.run([name], {"picture": values.transpose(0, 3, 1, 2)})[0]

    assert_agrees(out, lambda values: original("values", values), "values")
    assert_agrees(out, lambda values: original("maps", values).transpose(0, 2, 3, 1), "maps")
    assert Path(copy).read_bytes() == (FILES / "small.onnx").read_bytes()


def test_onnx_without_onnx2tf_says_how_to_get_it(command, monkeypatch, tmp_path):
    monkeypatch.setenv("DASHWATCH_ONNX2TF", str(tmp_path / "absent"))
    assert "pip install onnx2tf" in command(FILES / "small.onnx")
