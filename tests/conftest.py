import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real footage and labels, which is not part of the project."""
    folder = os.environ.get("DASHWATCH_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs real footage: set DASHWATCH_DATA")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def own_folders(tmp_path_factory):
    """So that no model, calibration or configuration of the developer's changes a result, or is changed."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DASHWATCH_MODELS", str(tmp_path_factory.mktemp("models")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        for name in ("DASHWATCH_CONFIG", "DASHWATCH_STATE"):
            patch.delenv(name, raising=False)
        yield
