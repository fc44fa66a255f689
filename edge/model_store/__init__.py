"""Finding, checking, installing and loading the model for each task."""

from edge.model_store.face_models import FaceModelsMissing
from edge.model_store.store import FOLDER_VARIABLE, ModelStore

__all__ = ["FOLDER_VARIABLE", "FaceModelsMissing", "ModelStore"]
