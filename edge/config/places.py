"""Where the unit keeps what it writes. The service sets DASHWATCH_STATE to its one writable folder."""

import os
from pathlib import Path

from edge.config import Config


def drives_folder(config: Config) -> Path:
    return Path(os.environ.get("DASHWATCH_STATE", "")) / os.path.expanduser(config.storage.folder)


def calibration_folder() -> Path:
    return _state_folder() / "calibration"


def camera_roles_folder() -> Path:
    return _state_folder() / "cameras"


def _state_folder() -> Path:
    state_home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return Path(os.environ.get("DASHWATCH_STATE") or Path(state_home, "dashwatch"))
