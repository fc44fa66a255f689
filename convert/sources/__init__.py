"""A trained model, in whichever framework, as a float TFLite graph and a way to run the original."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edge.errors import UserError


@dataclass(frozen=True)
class Source:
    framework: str
    size_bytes: int
    tflite: bytes
    predict: Callable[[np.ndarray], dict[str, np.ndarray]]
    """The original's outputs, by the graph's names, for one float input. Both have a batch axis of 1."""
    rescales_pixels: bool = False
    """Its own first layer divides by 255 or so."""


@dataclass(frozen=True)
class Wanted:
    """What the user has said about the input, for models that leave it open."""

    size_wh: tuple[int, int] | None = None
    depth: int = 3
    array_shape: tuple[int, ...] | None = None
    """Of one sample that is no picture."""

    def fixed_shape(self, declared: Sequence[int | None] | None) -> tuple[int, ...]:
        """A batch of one, in the model's own layout. None stands for a side, or a whole shape, that is left open."""
        if declared is None:
            declared = (1, *self.array_shape) if self.array_shape else (1, self.depth, None, None)
        sides = list(declared[1:])
        if None in sides and self.array_shape and len(sides) == len(self.array_shape):
            sides = list(self.array_shape)
        elif None in sides and self.size_wh and len(sides) == 3:
            at = 1 if is_channels_first(declared) else 0
            sides[at : at + 2] = self.size_wh[::-1]
        if None in sides:
            raise UserError("the model does not fix its input's size: give --size WIDTHxHEIGHT")
        return (1, *filter(None, sides))


def is_channels_first(shape: Sequence[int | None]) -> bool:
    return len(shape) == 4 and shape[1] in (1, 3) and shape[3] not in (1, 3)


def named_outputs(outputs: Any) -> dict[str, Any]:
    """However a model returns its tensors, as a dictionary."""
    if hasattr(outputs, "_asdict"):
        return outputs._asdict()
    if isinstance(outputs, Mapping):
        return dict(outputs)
    several = list(outputs) if isinstance(outputs, list | tuple) else [outputs]
    return {"output": several[0]} if len(several) == 1 else {f"output_{n}": one for n, one in enumerate(several)}
