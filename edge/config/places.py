"""Where the unit keeps what it writes. The service sets DASHWATCH_STATE to its one writable folder."""

import os
from pathlib import Path

from edge.config import Config


def drives_folder(config: Config) -> Path:
    return Path(os.environ.get("DASHWATCH_STATE", "")) / os.path.expanduser(config.storage.folder)


def calibration_folder() -> Path:
    state = os.environ.get("DASHWATCH_STATE")
    own = Path(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")) / "dashwatch"
    return (Path(state) if state else own) / "calibration"
