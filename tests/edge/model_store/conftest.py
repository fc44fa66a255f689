import pytest

from edge.model_store import FOLDER_VARIABLE, ModelStore


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "models"))
    return ModelStore()
