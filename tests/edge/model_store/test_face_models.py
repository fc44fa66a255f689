"""pip is pointed at a folder that holds a small stand-in for the MediaPipe wheel."""

import hashlib
import zipfile

import numpy as np
import pytest

from dashwatch.cli import main
from edge.model_store import FaceModelsMissing
from edge.model_store.face_models import FACE_MODELS
from tests.convert.networks import SHAPE, Network


@pytest.fixture
def index(tmp_path, monkeypatch):
    (folder := tmp_path / "index").mkdir()
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    return folder


@pytest.fixture
def content():
    net = Network()
    return net.finish(colour=net.mean(net.input))


@pytest.fixture
def wheel(index, content):
    with zipfile.ZipFile(path := index / "mediapipe-0.10.21-cp311-cp311-manylinux_2_28_x86_64.whl", "w") as archive:
        archive.writestr(
            "mediapipe-0.10.21.dist-info/METADATA", "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.21"
        )
        archive.writestr("mediapipe-0.10.21.dist-info/WHEEL", "Wheel-Version: 1.0")
        for name, model in FACE_MODELS.items():
            archive.writestr(f"mediapipe/modules/{model.module}/{name}.tflite", content)
    return path


@pytest.fixture
def pinned(monkeypatch, content):
    for name, model in FACE_MODELS.items():
        monkeypatch.setitem(FACE_MODELS, name, model._replace(sha256=hashlib.sha256(content).hexdigest()))


@pytest.mark.usefixtures("pinned")
def test_they_are_downloaded_once_on_first_need(store, wheel):
    store.face_model("iris_landmark")
    wheel.unlink()
    for name, expected in {"face_landmark": [1, 0, 0], "face_detection_short_range": [1, -1, -1]}.items():
        (model := store.face_model(name)).run(np.full(SHAPE[1:], (0, 0, 255), np.uint8))
        assert model.output("colour") == pytest.approx(expected, abs=1e-5)
    assert store.problems() == {}


@pytest.mark.usefixtures("pinned")
def test_a_damaged_file_is_reported_and_then_replaced(store, wheel):
    store.download_face_models(wheel)
    (store.folder / "face_landmark.tflite").write_bytes(b"")
    assert list(store.problems()) == ["face_landmark"]
    assert main(["models", "download", "--wheel", str(wheel)]) == 0
    assert store.problems() == {}


def test_a_file_with_another_hash_is_never_unpacked(store, wheel):
    with pytest.raises(FaceModelsMissing, match="SHA-256 differs"):
        store.download_face_models(wheel)
    assert not store.folder.exists()


@pytest.mark.usefixtures("index")
def test_offline_says_why_and_what_to_do(store):
    with pytest.raises(FaceModelsMissing, match="could not download.*dashwatch models download"):
        store.face_model("face_landmark")
