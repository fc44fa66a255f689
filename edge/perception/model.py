"""A TFLite model with its outputs bound by name."""

import hashlib
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from edge.errors import UserError
from edge.perception.manifest import Manifest, OutputSpec, read_manifest
from edge.perception.model_input import input_writer
from edge.perception.native_output import STDERR, silenced

try:
    with warnings.catch_warnings():
        # JetPack's Python is 3.10, and its users cannot act on this.
        warnings.filterwarnings("ignore", "ai-edge-litert support for Python", FutureWarning)
        from ai_edge_litert.interpreter import Interpreter
except ImportError:
    from tflite_runtime.interpreter import Interpreter


class Model:
    def __init__(self, content: bytes, manifest: Manifest, threads: int = 1) -> None:
        self.manifest = manifest
        self._interpreter = open_interpreter(content, threads)
        self._outputs = output_details(self._interpreter)
        inputs = self._interpreter.get_input_details()
        shapes = [tuple(detail["shape"].tolist()) for detail in inputs]
        if shapes != [manifest.input.shape]:
            raise UserError(f"its manifest says that it takes {manifest.input.shape}, but it takes {shapes}")
        actual = {output.name: output.shape for output in output_specs(self._interpreter)}
        for output in manifest.outputs:
            if actual.get(output.name) != output.shape:
                raise UserError(f"its manifest lists an output {output.name} {output.shape}, but it gives {actual}")
        self._input = self._interpreter.tensor(inputs[0]["index"])
        self._write = input_writer(manifest.input, inputs[0]["dtype"], inputs[0]["quantization"])
        # Given any other shape, OpenCV would quietly write to a new array instead of the tensor.
        shape = manifest.input.shape[1:]
        self._sample_shapes = {shape, shape[:2], (*shape[:2], 3)} if manifest.input.channels == "grey" else {shape}

    @classmethod
    def load(cls, path: Path, threads: int = 1) -> "Model":
        content, manifest = path.read_bytes(), read_manifest(path)
        if hashlib.sha256(content).hexdigest() != manifest.sha256:
            raise UserError(f"{path} is cut short, damaged or not the file that its manifest describes (SHA-256)")
        try:
            return cls(content, manifest, threads)
        except UserError as error:
            raise UserError(f"{path}: {error}") from error

    @property
    def size_wh(self) -> tuple[int, int]:
        return self.manifest.input.size_wh

    def run(self, sample: np.ndarray) -> None:
        """Takes a BGR uint8 picture of `size_wh` or, if the input is no picture, an array without the batch axis."""
        if sample.shape not in self._sample_shapes or (self.manifest.input.is_picture and sample.dtype != np.uint8):
            raise ValueError(f"the model takes {self.manifest.input.shape[1:]}, not {sample.dtype} {sample.shape}")
        self._write(sample, self._input()[0])
        self._interpreter.invoke()

    def raw(self, name: str) -> np.ndarray:
        """An output as the model wrote it, without its batch axis, so that it can be thresholded first."""
        return self._interpreter.get_tensor(self._outputs[name]["index"])[0]

    def quantization(self, name: str) -> tuple[float, int]:
        """Step and zero point: value = (raw - zero) * step."""
        step, zero = self._outputs[name]["quantization"]
        return (step, zero) if step else (1.0, 0)

    def output(self, name: str) -> np.ndarray:
        step, zero = self._outputs[name]["quantization"]
        values = self.raw(name).astype(np.float32, copy=False)
        return (values - zero) * step if step else values


def open_interpreter(content: bytes, threads: int = 1, **options: Any) -> Interpreter:
    try:
        interpreter = Interpreter(model_content=content, num_threads=threads, **options)
        # The runtime announces XNNPACK, with no switch for it. Its errors also come as exceptions.
        with silenced(STDERR):
            interpreter.allocate_tensors()
    except (ValueError, RuntimeError) as error:
        raise UserError(f"the TFLite runtime cannot load it: {' '.join(str(error).split())}") from error
    return interpreter


def output_specs(interpreter: Interpreter) -> tuple[OutputSpec, ...]:
    details = output_details(interpreter).items()
    return tuple(OutputSpec(name, tuple(detail["shape"].tolist())) for name, detail in details)


def output_details(interpreter: Interpreter) -> dict[str, dict[str, Any]]:
    if len(interpreter.get_signature_list()) == 1:
        return interpreter.get_signature_runner().get_output_details()
    return {detail["name"]: detail for detail in interpreter.get_output_details()}
