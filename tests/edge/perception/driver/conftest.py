import cv2
import pytest

from edge.model_store import FaceModelsMissing, ModelStore
from edge.perception.driver import DriverModels


@pytest.fixture(scope="session")
def face_store(pytestconfig):
    store = ModelStore(pytestconfig.cache.mkdir("face-models"))
    try:
        store.download_face_models()
    except FaceModelsMissing as error:
        pytest.skip(str(error))
    return store


@pytest.fixture(scope="session")
def models(face_store):
    return DriverModels.load(face_store.face_model)


@pytest.fixture(scope="session")
def portrait():
    """NASA's portrait of Eileen Collins: facing the camera, eyes open."""
    pictures = pytest.importorskip("skimage.data")
    return cv2.cvtColor(pictures.astronaut()[:256, 96:352], cv2.COLOR_RGB2BGR)
