"""PyTorch modules, through litert-torch."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from convert.libraries import library_call
from convert.sources import Source, named_outputs


class _NamedOutputs(torch.nn.Module):
    def __init__(self, module: torch.nn.Module, channels_first: bool) -> None:
        super().__init__()
        self.model, self.channels_first = module, channels_first
        # Not through eval(), which an exported program's module refuses.
        self.training = False

    def forward(self, values: torch.Tensor) -> dict[str, torch.Tensor]:
        return named_outputs(self.model(values.movedim(-1, 1) if self.channels_first else values))


def from_module(module: torch.nn.Module, shape: Sequence[int], channels_first: bool = False) -> Source:
    """`shape` is the TFLite input's, channels last. `channels_first` says that the module itself takes NCHW."""
    if not isinstance(module, torch.fx.GraphModule):
        module.eval()
    wrapped = _NamedOutputs(module, channels_first)

    @torch.no_grad()
    def predict(values: np.ndarray) -> dict[str, np.ndarray]:
        return {name: output.numpy() for name, output in wrapped(torch.from_numpy(values)).items()}

    with library_call(f"the model does not run on an input of shape {tuple(shape)}"):
        predict(np.zeros(shape, np.float32))
    with library_call("litert-torch cannot convert the model"), tempfile.TemporaryDirectory() as folder:
        import litert_torch

        path = Path(folder, "float.tflite")
        litert_torch.convert(wrapped, (torch.zeros(*shape),)).export(str(path))
        tflite = path.read_bytes()
    return Source("PyTorch", sum(tensor.nbytes for tensor in module.state_dict().values()), tflite, predict)
