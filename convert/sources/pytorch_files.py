"""PyTorch models from files, without running anything pickled in them."""

import io
import json
import pickle
import pkgutil
import runpy
import sys
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

from convert.libraries import library_call
from convert.sources import Source, Wanted, is_channels_first
from convert.sources.pytorch import from_module
from edge.errors import UserError

RESAVE = (
    "where you trust it, load it and save it again with torch.export.save, "
    "or with torch.save(model.state_dict(), FILE) for use with a factory function"
)
CHECKPOINT_KEYS = ("state_dict", "model_state_dict", "model")
DATA_PARALLEL_PREFIX = "module."


def load_archive(path: Path, wanted: Wanted) -> Source:
    with library_call(f"cannot read {path} as a torch.export archive"):
        _refuse_pickles(path)
        program = torch.export.load(path)
        # The guards are Python source from the file.
        module = program.module(check_guards=False)
    names = program.graph_signature.user_inputs
    if len(names) != 1:
        raise UserError(f"{path} takes {len(names)} inputs, and must take one")
    example = next(node.meta["val"] for node in program.graph.nodes if node.name == names[0])
    return _from_shape(module, wanted.fixed_shape([side if isinstance(side, int) else None for side in example.shape]))


def load_factory(factory: str, weights: Path | None, wanted: Wanted) -> Source:
    """`factory` is package.module:function or file.py:function."""
    shape = wanted.fixed_shape(None)
    state = _read_state(weights) if weights else None
    try:
        with library_call(f"{factory} failed"):
            module = _resolve(factory)()
    except ModuleNotFoundError as error:
        raise UserError(f"{factory} failed: {error}") from error
    if not isinstance(module, torch.nn.Module):
        raise UserError(f"{factory} returned a {type(module).__name__}, not a torch.nn.Module")
    if state is not None:
        with library_call(f"{weights} does not fit {factory}"):
            module.load_state_dict(state)
    return _from_shape(module, shape)


def _from_shape(module: torch.nn.Module, shape: tuple[int, ...]) -> Source:
    if is_channels_first(shape):
        return from_module(module, (1, *shape[2:], shape[1]), channels_first=True)
    return from_module(module, shape)


def _resolve(factory: str) -> Callable[[], Any]:
    place, _, function = factory.rpartition(":")
    # As for `python file.py` and `python -m module`, so that it finds its neighbours.
    sys.path.insert(0, str(Path(place).parent) if place.endswith(".py") else "")
    return runpy.run_path(place)[function] if place.endswith(".py") else pkgutil.resolve_name(factory)


def _read_state(path: Path) -> Mapping[str, torch.Tensor]:
    with library_call(f"cannot read the weights {path}"):
        state = load_file(path) if path.suffix.lower() == ".safetensors" else _load_tensors(path, path)
        state = next((state[key] for key in CHECKPOINT_KEYS if isinstance(state.get(key), Mapping)), state)
    if all(str(name).startswith(DATA_PARALLEL_PREFIX) for name in state):
        return {name.removeprefix(DATA_PARALLEL_PREFIX): tensor for name, tensor in state.items()}
    return state


def _load_tensors(file: Path | io.BytesIO, path: Path) -> Any:
    try:
        return torch.load(file, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise _holds_code(path) from error


def _refuse_pickles(path: Path) -> None:
    """torch.export.load unpickles whatever it cannot read as plain tensors, and loads compiled libraries."""
    with zipfile.ZipFile(path) as archive:
        for entry in archive.infolist():
            name = entry.filename.lower()
            if "aotinductor/" in name:
                raise _holds_code(path)
            if name.endswith(".pt") and entry.file_size:
                _load_tensors(io.BytesIO(archive.read(entry)), path)
            if name.endswith(("_weights_config.json", "_constants_config.json")):
                for payload in json.loads(archive.read(entry))["config"].values():
                    if payload["use_pickle"] or not payload["path_name"].startswith(("weight_", "tensor_")):
                        raise _holds_code(path)


def _holds_code(path: Path) -> UserError:
    return UserError(f"{path} holds pickled objects, and loading them could run any code: {RESAVE}")
