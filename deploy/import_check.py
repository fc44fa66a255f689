"""Run by a new release's own Python before it is used: everything that drives must import, and the models must run.

It also leaves the libraries' bytecode behind, which a read-only system would otherwise compile at every start.
"""

import importlib
import pkgutil
import sys
from pathlib import Path

import numpy as np

import edge
from deploy.system import System
from edge.model_store import ModelStore
from edge.perception.driver import DriverModels

# Those that the modules of edge/ import only when they are needed.
LIBRARIES = [
    "av",
    "jinja2",
    "mcap.writer",
    "pytest",
    "rich.progress",
    "rich.table",
    "systemd.daemon",
    "systemd.journal",
]
NEED_AN_EXTRA = ["edge.logs.parquet"]
PI_LIBRARIES = ["picamera2", "gpiozero"]


def check(models: Path) -> None:
    modules = [
        module.name for module in pkgutil.walk_packages(edge.__path__, "edge.") if module.name not in NEED_AN_EXTRA
    ]
    for name in [
        *modules,
        "dashwatch.live",
        "deploy.doctor",
        *LIBRARIES,
        *(PI_LIBRARIES if System().board == "pi" else []),
    ]:
        importlib.import_module(name)
    store = ModelStore(models)
    DriverModels.load(lambda name: store.face_model(name, download=False))
    road = store.load("road")
    width, height = road.size_wh
    road.run(np.zeros((height, width, 3), np.uint8))


if __name__ == "__main__":
    check(Path(sys.argv[1]))
