"""Speed, yaw rate and the camera's calibration from the road picture alone."""

from edge.perception.odometry.odometry import CameraFacts, Odometry

__all__ = ["CameraFacts", "Odometry"]
