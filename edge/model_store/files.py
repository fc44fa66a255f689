"""Writing a model with its manifest."""

import os
import tempfile
from pathlib import Path

from edge.perception.manifest import Manifest, encode_manifest, manifest_path


def write_model(path: Path, content: bytes, manifest: Manifest) -> None:
    """Both files are whole on the disk before either takes the place of an older one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    files = {path: content, manifest_path(path): encode_manifest(manifest)}
    with tempfile.TemporaryDirectory(prefix=".writing-", dir=path.parent) as folder:
        for target, data in files.items():
            with open(Path(folder, target.name), "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        for target in files:
            Path(folder, target.name).replace(target)
