"""The shipped models under tflite-runtime 2.14, which needs numpy 1 and so a Python of its own."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from edge.model_store.store import SHIPPED
from edge.perception.model import Model
from edge.perception.model_input import fit_picture
from edge.sim.drives import demo_drive
from edge.sim.renderer import Renderer

ROOT = Path(__file__).parents[3]
PROGRAM = """
import sys, pathlib, numpy, tflite_runtime
from edge.perception.model import Interpreter, Model

assert tflite_runtime.__version__ == "2.14.0" and Interpreter.__module__.startswith("tflite_runtime")
model, outputs = Model.load(pathlib.Path(sys.argv[1])), {}
for sample in numpy.load(sys.argv[2]):
    model.run(sample)
    for output in model.manifest.outputs:
        outputs.setdefault(output.name, []).append(model.output(output.name))
numpy.savez(sys.argv[3], **outputs)
"""


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*.tflite")), ids=lambda path: path.stem)
def test_a_shipped_model_agrees_under_both_runtimes(path, tmp_path):
    if not (python := os.environ.get("DASHWATCH_TFLITE_RUNTIME_PYTHON")):
        pytest.skip("needs a Python with tflite-runtime 2.14: set DASHWATCH_TFLITE_RUNTIME_PYTHON")
    model, renderer = Model.load(path), Renderer(drive := demo_drive())
    spec, frames = model.manifest.input, range(0, drive.frame_count, drive.frame_count // 6)
    if spec.is_picture:
        samples = np.array([fit_picture(renderer.picture(frame), spec) for frame in frames])
    else:
        samples = np.random.default_rng(0).normal(size=(len(frames), *spec.shape[1:]))
    np.save(tmp_path / "in.npy", samples)
    command = [python, "-c", PROGRAM, path, tmp_path / "in.npy", tmp_path / "out.npz"]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, check=True)
    for name, theirs in np.load(tmp_path / "out.npz").items():
        ours = np.array([(model.run(sample), model.output(name))[1] for sample in samples])
        # The two runtimes' kernels round differently, and the layers after them carry that on.
        assert np.sqrt(np.square(theirs - ours).mean()) < 0.1 * ours.std(), name
