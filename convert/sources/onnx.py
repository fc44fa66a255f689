"""ONNX files, through onnx2tf. It pins its own TensorFlow, so it runs as a program from another environment."""

import os
import shutil
import subprocess
import tempfile
from itertools import permutations
from pathlib import Path

import numpy as np

from convert.graph import Graph
from convert.libraries import library_call
from convert.sources import Source, Wanted, is_channels_first
from convert.sources.tflite import from_content
from edge.errors import UserError

PROGRAM_VARIABLE = "DASHWATCH_ONNX2TF"
# onnx2tf downloads this file unless it finds it in its working folder.
TRIAL_PICTURES = "calibration_image_sample_data_20x128x128x3_float32.npy"


def load_onnx(path: Path, wanted: Wanted) -> Source:
    program = shutil.which(os.environ.get(PROGRAM_VARIABLE) or "onnx2tf")
    if not program:
        raise UserError(
            "ONNX needs onnx2tf in an environment of its own: python3.11 -m venv FOLDER, "
            f"FOLDER/bin/pip install onnx2tf==1.29.24, then set {PROGRAM_VARIABLE}=FOLDER/bin/onnx2tf"
        )
    with library_call(f"cannot read {path} as an ONNX model"):
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    if len(session.get_inputs()) != 1:
        raise UserError(f"{path} takes {len(session.get_inputs())} inputs, and must take one")
    (declared,), names = session.get_inputs(), [output.name for output in session.get_outputs()]
    shape = wanted.fixed_shape([side if isinstance(side, int) else None for side in declared.shape])
    turned = is_channels_first(shape)

    def run(values: np.ndarray) -> list[np.ndarray]:
        return session.run(names, {declared.name: np.moveaxis(values, -1, 1) if turned else values})

    converted = from_content(_onnx2tf(Path(program).absolute(), path, declared.name, shape))
    trial = np.random.default_rng(0).random((1, *shape[2:], shape[1]) if turned else shape, np.float32)
    with library_call(f"{path} does not run on one input of shape {shape}"):
        expected, got = run(trial), converted.predict(trial)
    # onnx2tf renames and reorders the outputs, and puts their channels last.
    matches = {name: _match(name, values, got) for name, values in zip(names, expected, strict=True)}
    graph = Graph(converted.tflite)
    onnx_names = {theirs: name for name, (theirs, _) in matches.items()}
    for output in graph.model.signatureDefs[0].outputs:
        output.name = onnx_names.get(output.name.decode(), output.name.decode()).encode()

    def predict(values: np.ndarray) -> dict[str, np.ndarray]:
        return {name: output.transpose(matches[name][1]) for name, output in zip(names, run(values), strict=True)}

    return Source("ONNX", path.stat().st_size, graph.to_bytes(), predict)


def _onnx2tf(program: Path, path: Path, input_name: str, shape: tuple[int, ...]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, TRIAL_PICTURES), np.random.default_rng(0).random((20, 128, 128, 3), np.float32))
        # It simplifies its input in place, so it gets a copy, with any weights that are stored beside it.
        for part in (path, *filter(Path.exists, [path.with_name(f"{path.name}.data")])):
            shutil.copyfile(part, Path(folder, part.name))
        command = [str(program), "-i", f"./{path.name}", "-o", "out", "-osd", "-v", "error"]
        command += ["-ois", f"{input_name}:{','.join(map(str, shape))}"]
        command += [] if is_channels_first(shape) else ["-kat", input_name]
        environment = {**os.environ, "PATH": f"{program.parent}{os.pathsep}{os.environ.get('PATH', '')}"}
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, errors="replace")
        made = list(Path(folder).glob("out/*_float32.tflite"))
        if done.returncode or not made:
            errors = [line for line in (done.stdout + done.stderr).splitlines() if "error" in line.lower()]
            raise UserError(f"onnx2tf cannot convert {path}: {errors[0][:300] if errors else done.returncode}")
        return made[0].read_bytes()


def _match(name: str, expected: np.ndarray, outputs: dict[str, np.ndarray]) -> tuple[str, tuple[int, ...]]:
    """The TFLite output nearest to `expected`, and the order of axes that makes them alike."""
    errors = {
        (theirs, axes): float(abs(expected.transpose(axes) - values).max())
        for theirs, values in outputs.items()
        for axes in permutations(range(expected.ndim))
        if expected.transpose(axes).shape == values.shape
    }
    if not errors:
        raise UserError(f"onnx2tf lost the output {name} of shape {expected.shape}")
    return min(errors, key=errors.__getitem__)
