from functools import cache
from itertools import islice

import pytest

from edge.config import Config
from edge.runtime.models import Models
from edge.sim.drives import heavy_traffic_drive
from edge.sim.renderer import Renderer


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """Nothing that a developer has installed or calibrated leaks in, and nothing leaks out."""
    monkeypatch.setenv("DASHWATCH_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("DASHWATCH_STATE", str(tmp_path / "state"))
    monkeypatch.delenv("DASHWATCH_CONFIG", raising=False)
    monkeypatch.delenv("NOTIFY_SOCKET", raising=False)


@pytest.fixture
def models(own_folders):
    return Models.load(Config(), ["road"])


@cache
def _traffic():
    return list(islice(Renderer(heavy_traffic_drive((512, 288))).pictures(), 24))


@pytest.fixture
def traffic():
    """Pictures of a busy road, 20 to the second."""
    return _traffic()
