"""Speed, yaw rate and the camera's calibration from the road picture alone."""

from edge.perception.odometry.odometry import Odometry
from edge.perception.odometry.self_calibration import CameraFacts

__all__ = ["CameraFacts", "Odometry"]
