"""What the float graph's tensors hold over the calibration samples."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from convert.graph import Graph
from edge.perception.model import open_interpreter

# Beyond this, or NaN, a value is padding or belongs to a branch that is not taken.
LARGEST_VALUE = 1e30


@dataclass
class Channels:
    """One value for each index of a tensor's last axis."""

    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray

    def divide(self, scales: np.ndarray) -> None:
        self.low, self.high, self.mean = self.low / scales, self.high / scales, self.mean / scales


def tensor_values(content: bytes, names: set[str], inputs: Sequence[np.ndarray]) -> Iterator[tuple[str, np.ndarray]]:
    """Each named tensor's values, for one input after another."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*experimental_preserve_all_tensors")
        interpreter = open_interpreter(content, experimental_preserve_all_tensors=True)
    indices = {
        detail["name"]: detail["index"] for detail in interpreter.get_tensor_details() if detail["name"] in names
    }
    for values in inputs:
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], values)
        interpreter.invoke()
        for name, index in indices.items():
            yield name, interpreter.get_tensor(index)


def measure_channels(content: bytes, inputs: Sequence[np.ndarray]) -> dict[str, Channels]:
    graph = Graph(content)
    measured: dict[str, Channels] = {}
    for name, values in tensor_values(content, {graph.name(tensor) for tensor in graph.activations()}, inputs):
        low, high, mean = _reduce(np.atleast_1d(values))
        low, high = (np.where(abs(bound) < LARGEST_VALUE, bound, 0) for bound in (low, high))
        seen = measured.setdefault(name, Channels(low, high, np.zeros(len(mean))))
        seen.low, seen.high = np.minimum(seen.low, low), np.maximum(seen.high, high)
        seen.mean += np.where(abs(mean) < LARGEST_VALUE, mean, 0) / len(inputs)
    return measured


def _reduce(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows first: numpy is quick along long runs, and a picture has few channels."""
    rows = values.reshape(values.shape[1] if values.ndim == 4 else 1, -1)
    with np.errstate(over="ignore", invalid="ignore"):
        low, high, mean = (reduce(rows, 0).reshape(-1, values.shape[-1]) for reduce in (np.min, np.max, np.mean))
        return low.min(0), high.max(0), mean.mean(0)
