"""The JSON file beside each model, which says how to feed it and what it gives."""

from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from edge.errors import UserError

FORMAT = 1


class InputSpec(Struct, frozen=True):
    """The model takes (pixel * scale - mean) / std, channels last."""

    shape: tuple[int, ...]
    scale: float = 1 / 255
    mean: tuple[float, ...] = (0.0,)
    std: tuple[float, ...] = (1.0,)
    channels: Literal["rgb", "bgr", "grey", "other"] = "rgb"


class OutputSpec(Struct, frozen=True):
    name: str
    shape: tuple[int, ...]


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


def manifest_path(model: Path) -> Path:
    return model.with_suffix(".json")


def read_manifest(model: Path) -> Manifest:
    path = manifest_path(model)
    try:
        return msgspec.json.decode(path.read_bytes(), type=Manifest)
    except (OSError, msgspec.DecodeError) as error:
        raise UserError(f"cannot read the manifest {path}: {error}") from error
