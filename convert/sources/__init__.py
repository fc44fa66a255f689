"""A trained model, in whichever framework, as a float TFLite graph and a way to run the original."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Source:
    framework: str
    size_bytes: int
    tflite: bytes
    predict: Callable[[np.ndarray], dict[str, np.ndarray]]
    """The original's outputs, by the graph's names, for one float input. Both have a batch axis of 1."""
