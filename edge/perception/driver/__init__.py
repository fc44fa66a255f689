"""The driver, from the cabin camera: face, head pose, gaze, eyes, yawns, phone and activity."""

from edge.perception.driver.models import DriverModels
from edge.perception.driver.monitor import DriverMonitor
from edge.perception.driver.still import driver_in_still

__all__ = ["DriverModels", "DriverMonitor", "driver_in_still"]
