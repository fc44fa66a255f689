"""A TFLite model with its outputs bound by name."""

import hashlib
from pathlib import Path

import cv2
import numpy as np

from edge.errors import UserError
from edge.perception.manifest import Manifest, read_manifest

try:
    from ai_edge_litert.interpreter import Interpreter
except ImportError:
    from tflite_runtime.interpreter import Interpreter


class Model:
    def __init__(self, content: bytes, manifest: Manifest, threads: int = 1) -> None:
        self.manifest = manifest
        self._interpreter = Interpreter(model_content=content, num_threads=threads)
        self._interpreter.allocate_tensors()
        (self._input,) = self._interpreter.get_input_details()
        if self._interpreter.get_signature_list():
            self._outputs = self._interpreter.get_signature_runner().get_output_details()
        else:
            self._outputs = {detail["name"]: detail for detail in self._interpreter.get_output_details()}
        spec = manifest.input
        table = (np.arange(256)[:, None, None] * spec.scale - np.array(spec.mean)) / np.array(spec.std)
        step, zero = self._input["quantization"]
        if step:
            limits = np.iinfo(self._input["dtype"])
            table = (table / step + zero).round().clip(limits.min, limits.max)
        self._table = table.astype(self._input["dtype"])

    @classmethod
    def load(cls, path: Path, threads: int = 1) -> "Model":
        manifest, content = read_manifest(path), path.read_bytes()
        if hashlib.sha256(content).hexdigest() != manifest.sha256:
            raise UserError(f"{path} is not the file that its manifest describes")
        return cls(content, manifest, threads)

    @property
    def size_wh(self) -> tuple[int, int]:
        return self.manifest.input.shape[2], self.manifest.input.shape[1]

    def run(self, picture_bgr: np.ndarray) -> None:
        """Takes a uint8 picture of `size_wh`. The outputs stand until the next run."""
        if self.manifest.input.channels == "rgb":
            picture_bgr = cv2.cvtColor(picture_bgr, cv2.COLOR_BGR2RGB)
        cv2.LUT(picture_bgr, self._table, dst=self._interpreter.tensor(self._input["index"])()[0])
        self._interpreter.invoke()

    def raw(self, name: str) -> np.ndarray:
        """An output as the model wrote it, without its batch axis, so that it can be thresholded first."""
        return self._interpreter.get_tensor(self._outputs[name]["index"])[0]

    def quantization(self, name: str) -> tuple[float, int]:
        """Step and zero point: value = (raw - zero) * step."""
        step, zero = self._outputs[name]["quantization"]
        return (step, zero) if step else (1.0, 0)

    def output(self, name: str) -> np.ndarray:
        step, zero = self.quantization(name)
        return (self.raw(name).astype(np.float32) - zero) * step
