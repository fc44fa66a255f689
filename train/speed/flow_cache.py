"""Flow and speeds in HDF5, one group a drive.

flow       float16 (frames, variants, 12, 32, 3)   variant 0 is the drive as it is, the others are augmented
speed_mps  float32 (frames,)
t          float64 (frames,)
attributes fov_deg, height_m, and `source`, which tells when the group is out of date
"""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import h5py
import numpy as np

from edge.capture.frames import Frame
from edge.errors import UserError
from edge.perception.camera import Camera
from edge.perception.odometry.dense import DenseFlow
from edge.perception.odometry.window import Window
from train.speed.drives import Drive
from train.speed.trace import trace_of

FORMAT = 1
VARIANTS = 3
# How wrong the calibration may be while the network is in use.
PITCH_STD_RAD, YAW_STD_RAD = 0.004, 0.015
NEW_AUGMENTATION_EVERY = 20


@dataclass(frozen=True)
class Flows:
    name: str
    flow: np.ndarray
    speed_mps: np.ndarray
    height_m: float


class FlowCache:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._file = h5py.File(path, "a")
        except OSError as error:
            raise UserError(f"cannot open {path} as an HDF5 file: {error}") from error
        if self._file.attrs.get("dashwatch_flow", None if len(self._file) else FORMAT) != FORMAT:
            self._file.close()
            raise UserError(f"{path} is not a flow cache of this release: name another file")
        self._file.attrs["dashwatch_flow"] = FORMAT

    def close(self) -> None:
        self._file.close()

    def of_drive(self, drive: Drive) -> Flows:
        files = [(name, Path(name).stat().st_size, Path(name).stat().st_mtime_ns) for name in drive.video.info.files]
        facts = files, drive.fov_deg, drive.height_m, drive.offset_s, drive.first_true_frame
        source = hashlib.sha256(repr(facts).encode() + drive.reference.mps.tobytes()).hexdigest()
        if not self.holds(drive.name, source):
            trace = trace_of(drive)
            camera = Camera.calibrated((0, 0), trace.calibration)
            self.add(drive.name, source, drive.video, trace.truth, camera)
        return self.read(drive.name)

    def holds(self, name: str, source: str) -> bool:
        return name in self._file and self._file[name].attrs.get("source") == source

    def add(self, name: str, source: str, frames: Iterable[Frame], truth: np.ndarray, camera: Camera) -> None:
        rows = [(t, truth[index], flow) for index, t, flow in _flows(frames, camera) if np.isfinite(truth[index])]
        self._file.pop(name, None)
        group = self._file.create_group(name)
        group["t"], group["speed_mps"] = [row[0] for row in rows], np.array([row[1] for row in rows], np.float32)
        group["flow"] = np.array([row[2] for row in rows])
        # The source comes last, so that a group that was cut short is made again.
        group.attrs.update(fov_deg=camera.fov_deg, height_m=camera.height_m, source=source)
        self._file.flush()

    def read(self, name: str) -> Flows:
        group = self._file[name]
        return Flows(name, group["flow"][:], group["speed_mps"][:], float(group.attrs["height_m"]))


def _flows(frames: Iterable[Frame], camera: Camera) -> Iterator[tuple[int, float, np.ndarray]]:
    random, levels = np.random.default_rng(0), np.arange(256) / 255
    window, previous = None, None
    for frame in frames:
        if window is None:
            camera, window = replace(camera, size_wh=frame.size_wh), Window(frame.size_wh, camera.fov_deg)
            dense = DenseFlow(window)
        if frame.index % NEW_AUGMENTATION_EVERY == 0 or previous is None:
            variants = [(levels, camera)]
            for _ in range(VARIANTS - 1):
                pitch, yaw = random.normal((camera.pitch_rad, camera.yaw_rad), (PITCH_STD_RAD, YAW_STD_RAD))
                tones = random.uniform(0.3, 1.5) * levels ** random.uniform(0.7, 1.4)
                variants.append((tones, replace(camera, pitch_rad=pitch, yaw_rad=yaw)))
            tables = [((255 * tones).round().clip(0, 255).astype(np.uint8), mount) for tones, mount in variants]
        grey = window.cut(frame.picture)
        if previous and frame.t > previous[0]:
            seconds, before = frame.t - previous[0], previous[1]
            flows = [
                dense.between(cv2.LUT(before, table), cv2.LUT(grey, table), seconds, mount) for table, mount in tables
            ]
            yield frame.index, frame.t, np.array(flows, np.float16)
        previous = frame.t, grey
