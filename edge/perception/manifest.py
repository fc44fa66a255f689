"""The JSON file beside each model, which says how to feed it and what it gives."""

from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from edge.errors import UserError

FORMAT = 1


class InputSpec(Struct, frozen=True):
    """The model takes (pixel * scale - mean) / std, channels last. Mean and std are in the model's channel order."""

    shape: tuple[int, ...]
    scale: float = 1 / 255
    mean: tuple[float, ...] = (0.0,)
    std: tuple[float, ...] = (1.0,)
    channels: Literal["rgb", "bgr", "grey", "other"] = "rgb"
    resize: Literal["stretch", "crop", "letterbox"] = "stretch"

    def __post_init__(self) -> None:
        if len(self.shape) < 2 or self.shape[0] != 1 or min(self.shape) < 1:
            raise ValueError(f"the input's shape {self.shape} is not a batch of one")
        if self.is_picture and (len(self.shape) != 4 or self.shape[3] != (1 if self.channels == "grey" else 3)):
            raise ValueError(f"the input's shape {self.shape} is not that of a channels-last {self.channels} picture")
        if not {len(self.mean), len(self.std)} <= {1, self.shape[-1]}:
            raise ValueError(f"mean and std need one value, or one for each of the {self.shape[-1]} channels")
        if self.scale == 0 or 0 in self.std:
            raise ValueError("scale and std cannot be zero")

    @property
    def is_picture(self) -> bool:
        return self.channels != "other"

    @property
    def size_wh(self) -> tuple[int, int]:
        return self.shape[2], self.shape[1]


class OutputSpec(Struct, frozen=True):
    name: str
    shape: tuple[int, ...]
    probabilities: bool = False
    """The model ends in its own softmax or sigmoid."""


class Manifest(Struct, frozen=True):
    sha256: str
    input: InputSpec
    outputs: tuple[OutputSpec, ...]
    task: str = ""
    quantization: str = "int8"
    labels: tuple[str, ...] = ()
    training_data: str = ""
    terms: str = ""
    scores: dict[str, float] = {}
    format: int = FORMAT


class _AnyFormat(Struct):
    format: int = FORMAT


def manifest_path(model: Path) -> Path:
    return model.with_suffix(".json")


def read_manifest(model: Path) -> Manifest:
    path = manifest_path(model)
    try:
        text = path.read_text("utf-8-sig")
        if msgspec.json.decode(text, type=_AnyFormat).format > FORMAT:
            raise UserError(f"{path} was written by a newer dashwatch: upgrade, or convert the model again")
        return msgspec.json.decode(text, type=Manifest)
    except FileNotFoundError as error:
        raise UserError(f"{model} has no manifest {path.name} beside it: `dashwatch convert` writes one") from error
    except (OSError, UnicodeError, msgspec.DecodeError) as error:
        raise UserError(f"cannot read the manifest {path}: {error}") from error


def encode_manifest(manifest: Manifest) -> bytes:
    return msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"
