"""Files that are made from a drive."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edge.errors import UserError
from edge.logs.drives import OWN_FILE
from edge.logs.reader import Drive


@contextmanager
def new_output(path: Path, drive: Drive, *sources: Path) -> Iterator[Path]:
    """Gives a scratch path that replaces `path` once it is complete, so that a failure destroys nothing."""
    if path.is_dir():
        raise UserError(f"{path} is a folder: name a file")
    if path.exists() and not path.is_file():  # a pipe, or a device such as /dev/null
        yield path
        return
    target = path.resolve()
    replayed = [Path(file) for source in drive.header.sources.values() for file in source.files] if drive.header else []
    in_drive = target.parent == drive.folder.resolve() and (OWN_FILE.fullmatch(target.name) or target.suffix == ".zst")
    if in_drive or any(target == file.resolve() for file in (*replayed, *sources)):
        raise UserError(f"{path} is part of the drive's own recording: choose another name")
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".dashwatch-{os.getpid()}.part")
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)
