"""The models that watch the driver."""

from collections.abc import Callable
from dataclasses import dataclass

from edge.perception.classifier import Classifier
from edge.perception.driver.networks import Detector, Network
from edge.perception.model import Model


@dataclass(frozen=True)
class DriverModels:
    face_detection: Detector
    face_landmark: Network
    iris_landmark: Network
    palm_detection: Detector
    hand_landmark: Network
    activity: Classifier | None = None

    @classmethod
    def load(cls, load: Callable[[str], Model], activity: Classifier | None = None) -> "DriverModels":
        """`load` is given the stems of MediaPipe's files."""
        return cls(
            Detector(load("face_detection_short_range")),
            Network(load("face_landmark")),
            Network(load("iris_landmark")),
            Detector(load("palm_detection_lite")),
            Network(load("hand_landmark_lite")),
            activity,
        )

    @property
    def runs(self) -> dict[str, int]:
        return {name: network.runs for name, network in vars(self).items() if isinstance(network, Network)}
