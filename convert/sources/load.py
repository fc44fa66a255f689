"""Choosing the reader for what the user named. Only that framework is imported."""

from pathlib import Path

from convert.sources import Source, Wanted
from convert.sources.tflite import from_content, with_channels_last
from edge.errors import UserError

KINDS = ".keras, .h5, a SavedModel folder, .pt2, module:function with --weights, .onnx or a float .tflite"
CHECKPOINT_ENDINGS = (".pt", ".pth", ".ckpt", ".bin", ".pkl", ".safetensors")


def load_source(model: str, weights: Path | None, wanted: Wanted) -> Source:
    return with_channels_last(_load(model, weights, wanted))


def _load(model: str, weights: Path | None, wanted: Wanted) -> Source:
    path = Path(model)
    ending = path.suffix.lower()
    if not path.exists() and model.rpartition(":")[2].isidentifier() and ":" in model:
        from convert.sources.pytorch_files import load_factory

        return load_factory(model, weights, wanted)
    if not path.exists():
        raise UserError(f"{path} does not exist")
    if weights:
        raise UserError("--weights goes with a factory function, such as nets.py:build")
    if (path / "saved_model.pb").exists() or path.name == "saved_model.pb":
        from convert.sources.tensorflow import load_saved_model

        return load_saved_model(path if path.is_dir() else path.parent, wanted)
    if ending in (".keras", ".h5", ".hdf5"):
        from convert.sources.tensorflow import load_keras

        return load_keras(path, wanted)
    if ending == ".pt2":
        from convert.sources.pytorch_files import load_archive

        return load_archive(path, wanted)
    if ending == ".onnx":
        from convert.sources.onnx import load_onnx

        return load_onnx(path, wanted)
    if ending == ".tflite":
        try:
            return from_content(path.read_bytes())
        except UserError as error:
            raise UserError(f"{path}: {error}") from error
    if ending in CHECKPOINT_ENDINGS:
        raise UserError(
            f"{path} holds either weights alone or a pickled model, which is never run. For weights, name the function "
            f"that builds the network: dashwatch convert nets.py:build --weights {path.name}. A whole model must be "
            "saved again: torch.export.save(torch.export.export(model.eval(), (example,)), 'model.pt2')"
        )
    raise UserError(f"{path} is none of {KINDS}")
