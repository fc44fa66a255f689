"""Reads a drive as a stream of typed events.

import dashwatch

for event in dashwatch.open_drive("drives/000001-a3f9c1").events(dashwatch.Alert):
    print(event.t, event.result.kind, event.result.reason)
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dashwatch.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    """Imported on first use, since the command line passes through here too and must start quickly."""
    # Python asks here for a submodule, such as `cli`, before it imports one.
    if name == "__all__" or name[:1].isupper() or name in ("open_drive", "find_drives", "moments"):
        return getattr(importlib.import_module("dashwatch.api"), name)
    raise AttributeError(f"module 'dashwatch' has no attribute {name!r}")
