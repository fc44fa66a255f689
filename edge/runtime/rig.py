"""The unit's real cameras: which looks where, and what is remembered of them between drives."""

import threading
from collections.abc import Callable
from contextlib import suppress

from edge.capture.camera import Camera, CameraError, CameraInfo
from edge.capture.discovery import ROLES, choose_cameras, find_cameras, open_camera
from edge.config import Config
from edge.config.places import calibration_folder, camera_roles_folder
from edge.errors import UserError
from edge.logs.drives import names_in
from edge.perception.odometry import CameraFacts
from edge.perception.odometry.lenses import fov_of_camera_model
from edge.results import Calibration, CameraName
from edge.runtime.calibration_store import load_calibration, save_calibration
from edge.runtime.work import Work

# Frames that show a lane going by, before a camera that was only guessed to face the road is believed to.
FRAMES_TO_CONFIRM = 20
CONFIRMING_MPS = 3.0


def remembered_roles() -> dict[str, CameraName]:
    """Each is an empty file, NAME.road or NAME.cabin, which a power cut cannot leave half written."""
    names = names_in(camera_roles_folder())
    return {name.removesuffix(f".{role}"): role for role in ROLES for name in names if name.endswith(f".{role}")}


class Rig:
    def __init__(
        self, config: Config, use_road_camera: Callable[[CameraFacts], None], fault: Callable[[str, str], None]
    ) -> None:
        self._config, self._use_road_camera, self._fault = config, use_road_camera, fault
        self._roles = remembered_roles()
        self._remembered = set(self._roles)
        self._lock = threading.Lock()
        self._confirmations = 0
        self._saved: Calibration | None = None
        self.in_use: dict[CameraName, CameraInfo] = {}
        self.road_is_guessed = False
        """Then it may be facing the driver, and its pictures must not be stored."""

    def connect(self, role: CameraName) -> Camera | None:
        found, source = find_cameras(), getattr(self._config, role).source
        with self._lock:
            chosen = choose_cameras(self._config, found, self._roles)
            # Roles hold for the whole drive, so that unplugging one camera never turns the other round.
            self._roles |= {info.name: its_role for its_role, info in chosen.items()}
        if role not in chosen:
            if role == "cabin" and source.lower() == "auto" and role not in self.in_use:
                return None
            raise CameraError(missing_camera(source, found))
        info, before = chosen[role], self.in_use.get(role)
        self.in_use[role] = info
        if role == "road" and (before is None or before.name != info.name):
            cabin_named = "cabin" in chosen and self._config.cabin.source.lower() != "auto"
            # With a new camera beside them, the old ones may have been moved.
            familiar = all(camera.name in self._remembered for camera in chosen.values())
            self.road_is_guessed = source.lower() == "auto" and len(found) > 1 + cabin_named and not familiar
            self._use_road_camera(self._facts(info))
        return open_camera(info, role, self._config)

    def saw(self, work: Work) -> None:
        moving = work.speed and work.speed.valid and work.speed.mps > CONFIRMING_MPS
        if self.road_is_guessed and moving and work.lanes and work.lanes.left and work.lanes.right:
            self._confirmations += 1
            self.road_is_guessed = self._confirmations < FRAMES_TO_CONFIRM

    def save(self, calibration: Calibration | None) -> None:
        """Waits for the disk."""
        if self.road_is_guessed:
            return
        if calibration and (road := self.in_use.get("road")):
            on_disk = None
            with suppress(UserError):
                on_disk = load_calibration(calibration_folder(), road.name)
            if on_disk and on_disk != self._saved:
                # `dashwatch calibrate` has written it meanwhile.
                self._use_road_camera(self._facts(road))
            else:
                save_calibration(calibration_folder(), road.name, calibration)
                self._saved = calibration
        folder, saved = camera_roles_folder(), remembered_roles()
        for role, info in self.in_use.copy().items():
            if saved.get(info.name) != role:
                folder.mkdir(parents=True, exist_ok=True)
                for other in ROLES:
                    (folder / f"{info.name}.{other}").unlink(missing_ok=True)
                (folder / f"{info.name}.{role}").touch()

    def _facts(self, info: CameraInfo) -> CameraFacts:
        self._saved = None
        try:
            self._saved = load_calibration(calibration_folder(), info.name)
        except (UserError, OSError) as error:
            self._fault("calibration", f"{error}; calibrating afresh")
        road = self._config.road
        return CameraFacts(road.fov_deg, road.height_m, fov_of_camera_model(info.model), self._saved)


def missing_camera(source: str, found: list[CameraInfo]) -> str:
    names = ", ".join(camera.name for camera in found)
    if source.lower() != "auto":
        return f"{source}: no such file or camera" + (f"; the cameras are {names}" if found else "")
    if found:
        return f"no camera is free for this; to use {names} here, name it as the source"
    return "no camera was found"
