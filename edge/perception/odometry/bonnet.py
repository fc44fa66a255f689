"""The bonnet line: the row below which there is never any road."""

from collections import deque

import numpy as np

from edge.perception.road.scene import RoadScene


class Bonnet:
    def __init__(self, remembered_share: float) -> None:
        self.share = remembered_share
        self._recent: deque[float] = deque([remembered_share] * (20 if remembered_share else 0), maxlen=100)

    def observe(self, scene: RoadScene, horizon_row: float) -> None:
        surface, height = scene.surface, scene.size_wh[1]
        columns = surface.drivable.shape[1]
        road_rows = np.flatnonzero(surface.drivable[:, columns * 3 // 8 : columns * 5 // 8].mean(1) > 128)
        if len(road_rows) < 3:
            return
        lowest = float(surface.origin_xy[1]) + (int(road_rows[-1]) + 0.5) * surface.cell_px
        if lowest > min(height, scene.seen_xyxy[3]) - 1.5 * surface.cell_px:
            self._recent.append(0.0)
        elif lowest > horizon_row + 0.1 * height:
            self._recent.append(1 - lowest / height)
        if self._recent:
            # Whatever hides the road raises its edge, so the lower sightings are the true ones.
            self.share = sorted(self._recent)[len(self._recent) // 4]
