"""The models that watch the driver."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

from edge.perception.classifier import Classifier
from edge.perception.driver.networks import Detector, Network
from edge.perception.model import Model


@dataclass(frozen=True)
class DriverModels:
    face_detection: Detector
    face_landmark: Network
    iris_landmark: Network
    palm_detection: Detector
    load_hand_landmark: Callable[[], Model]
    activity: Classifier | None = None

    @classmethod
    def load(cls, load: Callable[[str], Model], activity: Classifier | None = None) -> "DriverModels":
        """`load` is given the stems of MediaPipe's files."""
        load_hand_landmark = partial(load, "hand_landmark_lite")
        load_hand_landmark()  # a bad file is refused now, not in the middle of a drive
        return cls(
            Detector(load("face_detection_short_range")),
            Network(load("face_landmark")),
            Network(load("iris_landmark")),
            Detector(load("palm_detection_lite")),
            load_hand_landmark,
            activity,
        )

    @cached_property
    def hand_landmark(self) -> Network:
        """It holds 13 MB, and is not needed until a palm shows by the head."""
        return Network(self.load_hand_landmark())

    @property
    def runs(self) -> dict[str, int]:
        return {name: network.runs for name, network in vars(self).items() if isinstance(network, Network)}
