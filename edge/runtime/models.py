"""The models that a pipeline needs, loaded once."""

from collections.abc import Collection
from dataclasses import dataclass

from edge.config import Config
from edge.errors import UserError
from edge.model_store import ModelStore
from edge.model_store.store import SHIPPED
from edge.perception.driver import DriverModels
from edge.perception.model import Model
from edge.perception.road.perception import RoadPerception
from edge.results import CameraName


@dataclass(frozen=True)
class Models:
    road: RoadPerception | None
    speed: Model | None
    driver: DriverModels | None
    why_no_driver: str | None
    sha256: dict[str, str]

    @classmethod
    def load(cls, config: Config, cameras: Collection[CameraName], problems: list[str] | None = None) -> "Models":
        """Without the face models the road side runs on.

        Given `problems`, as the service does, it downloads nothing, and adds to them what it would have raised.
        """
        store = ModelStore()
        road = speed = driver = why_no_driver = None
        if "road" in cameras:
            try:
                road = RoadPerception(store.load("road"), store.detector(), store.tagger())
                speed = store.load("speed") if config.road.speed_model else None
            except UserError as error:
                if problems is None:
                    raise
                problems.append(f"{error}; the shipped models are used instead")
                store.loaded_sha256.clear()
                shipped = ModelStore(SHIPPED).load("road")
                road, store.loaded_sha256["road"] = RoadPerception(shipped), shipped.manifest.sha256
        if "cabin" in cameras:
            try:
                driver = DriverModels.load(lambda name: store.face_model(name, problems is None), store.activity())
            except UserError as error:
                if road is None and problems is None:
                    raise
                why_no_driver = str(error)
        return cls(road, speed, driver, why_no_driver, store.loaded_sha256)
