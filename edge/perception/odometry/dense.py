"""Dense optical flow of the road as the speed network takes it, the same for every lens, mount and frame rate."""

import math

import cv2
import numpy as np

from edge.perception.camera import Camera
from edge.perception.model import Model
from edge.perception.odometry.ground import WARP
from edge.perception.odometry.window import Window

VIEW_WH = (128, 48)
FLOW_SHAPE = (12, 32, 3)
"""Sideways flow, downward flow, and whether the cell is in the picture."""
VIEW_FOCAL_PX = 200.0
# From the view's pixels to directions from the heading: 0.32 to each side, and from the horizon down to 0.24.
_FROM_VIEW = np.array([[1, 0, -VIEW_WH[0] / 2], [0, 1, 0], [0, 0, VIEW_FOCAL_PX]])
# Flow is about linear below this many pixels a second and logarithmic above, so that int8 serves all speeds.
KNEE_PX_PER_S = 10.0


class DenseFlow:
    def __init__(self, window: Window) -> None:
        self._window = window
        self._previous: tuple[float, np.ndarray] | None = None
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(1)

    def follow(self, t: float, grey: np.ndarray, camera: Camera) -> np.ndarray | None:
        previous, self._previous = self._previous, (t, grey)
        return self.between(previous[1], grey, t - previous[0], camera) if previous else None

    def between(self, earlier: np.ndarray, grey: np.ndarray, seconds: float, camera: Camera) -> np.ndarray:
        to_window = self._window.from_source @ camera.projection @ _FROM_VIEW
        bonnet_row = max(1, int(self._window.from_source[1] @ (0, camera.bonnet_row, 1)))
        before, after, seen = (
            cv2.warpPerspective(picture[:bonnet_row], to_window, VIEW_WH, flags=WARP)
            for picture in (earlier, grey, np.full_like(grey, 255))
        )
        flow = self._flow.calc(before, after, None)  # type: ignore[call-overload]
        flow, seen = (cv2.resize(plane, FLOW_SHAPE[1::-1], interpolation=cv2.INTER_AREA) for plane in (flow, seen))
        seen = seen[..., None] / np.float32(255)
        return np.dstack([np.arcsinh(flow / np.float32(KNEE_PX_PER_S * seconds)) * seen, seen])


def learnt_speed(model: Model, flow: np.ndarray) -> tuple[float, float]:
    """In camera heights a second, with its standard deviation."""
    model.run(flow)
    return model.output("speed").item(), math.exp(model.output("log_std").item())
