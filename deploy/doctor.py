"""Checks of everything that a drive depends on, each with the fix for its failure."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Literal

from msgspec import Struct

from edge.capture.camera import CameraError, CameraInfo
from edge.capture.discovery import ROLES, choose_cameras, find_cameras, open_camera
from edge.config import Config, config_path, salvage_config
from edge.config.places import calibration_folder, drives_folder
from edge.errors import UserError
from edge.model_store import ModelStore
from edge.perception.odometry.advice import scale_advice
from edge.perception.view import view_of
from edge.results import CameraName, Health
from edge.runtime.announce import check_sound
from edge.runtime.calibration_store import load_calibration
from edge.runtime.health import PI_THROTTLES_C, read_health
from edge.runtime.rig import missing_camera, remembered_roles
from edge.runtime.sources import is_video

# Automatic exposure takes about this many to settle.
TRIAL_FRAMES = 10
# The daemon deletes old drives to keep more than this free, so less means that something else has filled the disk.
LOW_DISK_MB = 50
WARM_C = PI_THROTTLES_C - 5
CHECK_CABLE = "switch off and reseat its cable at both ends; `rpicam-hello --list-cameras` or `lsusb` should list it"


class Finding(Struct, frozen=True):
    subject: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    fix: str | None = None


def examine(given_config: Path | None) -> Iterator[Finding]:
    path = config_path(given_config)
    config, problems = salvage_config(path) if path else (Config(), [])
    for problem in problems:
        yield Finding("configuration", "failed", problem, "correct or delete that line; its default applies meanwhile")
    if not problems:
        yield Finding("configuration", "ok", str(path or "the defaults"))
    service, health = service_state(), read_health()
    checks: dict[str, Callable[[], Iterator[Finding]]] = {
        "service": lambda: check_service(service),
        "cameras": lambda: check_cameras(config, held_by_service=service.get("ActiveState") == "active"),
        "models": check_models,
        "disk": lambda: check_disk(drives_folder(config)),
        "sound": lambda: check_speaker(config),
        "board": lambda: check_board(health),
    }
    for subject, check in checks.items():
        try:
            yield from check()
        except PermissionError as error:
            yield Finding(subject, "failed", str(error), "run `sudo dashwatch doctor`")
        except CameraError as error:
            yield Finding(subject, "failed", str(error), "run `sudo dashwatch install` again")


def service_state() -> dict[str, str]:
    if not Path("/run/systemd/system").is_dir():
        return {}
    command = ["systemctl", "show", "--property=LoadState,ActiveState,StatusText", "dashwatch.service"]
    lines = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    return dict(line.partition("=")[::2] for line in lines)


def check_service(state: dict[str, str]) -> Iterator[Finding]:
    if state.get("LoadState") != "loaded":
        return
    if state["ActiveState"] != "active":
        fix = "run `sudo systemctl start dashwatch`; `journalctl -u dashwatch` says why it stopped"
        yield Finding("service", "failed", f"it is {state['ActiveState']}", fix)
        return
    # The daemon's status is "drive NAME: what it is doing", then each of its problems after a semicolon.
    status = state["StatusText"]
    if ";" in status or "no pictures" in status or "stuck" in status:
        yield Finding("service", "failed", status, "run `sudo systemctl stop dashwatch`, then this command again")
    else:
        yield Finding("service", "ok", status)


def check_cameras(config: Config, held_by_service: bool) -> Iterator[Finding]:
    found = find_cameras()
    chosen = choose_cameras(config, found, remembered_roles())
    for role in ROLES:
        subject, source = f"{role} camera", getattr(config, role).source
        if source.lower() == "off":
            yield Finding(subject, "ok", "switched off")
        elif is_video(source):
            yield Finding(subject, "warning", f"the video {source} stands in for it", f'set [{role}] source = "auto"')
        elif role in chosen and held_by_service:
            yield Finding(subject, "ok", f"{chosen[role].name}, in use by the service")
        elif role in chosen:
            yield _try_camera(chosen[role], role, config)
        elif role == "cabin" and source.lower() == "auto":
            fix = 'connect one, or set [cabin] source = "off"'
            yield Finding(subject, "warning", "there is none, so the driver is not watched", fix)
        else:
            fix = f"correct [{role}] source, or {CHECK_CABLE}" if found else CHECK_CABLE
            yield Finding(subject, "failed", missing_camera(source, found), fix)
    if "road" in chosen:
        yield check_calibration(chosen["road"].name)


def _try_camera(info: CameraInfo, role: CameraName, config: Config) -> Finding:
    subject = f"{role} camera"
    try:
        with closing(open_camera(info, role, config)) as camera:
            for _ in range(TRIAL_FRAMES):
                picture = camera.read().picture
    except CameraError as error:
        return Finding(subject, "failed", f"{info.name}: {error}", f"close other camera programs, or {CHECK_CABLE}")
    if (view := view_of(picture)) != "clear":
        return Finding(subject, "warning", f"{info.name}: the view is {view}", "uncover and clean the lens")
    return Finding(subject, "ok", f"{info.name}, {picture.shape[1]}x{picture.shape[0]}")


def check_calibration(camera_name: str) -> Finding:
    drive_on = "drive for a few minutes on a straight road with lane lines"
    try:
        calibration = load_calibration(calibration_folder(), camera_name)
    except UserError as error:
        return Finding("calibration", "failed", str(error), f"delete that file, and {drive_on}")
    if calibration is None:
        return Finding("calibration", "warning", "none yet", drive_on)
    if calibration.mount_moved:
        return Finding("calibration", "warning", "the camera has moved", f"tighten its mount, and {drive_on}")
    if calibration.progress < 1:
        return Finding("calibration", "warning", f"{calibration.progress:.0%} done", drive_on)
    detail = f"{calibration.fov_deg:.0f}° lens, {calibration.height_m:.2f} m high, pitch {calibration.pitch_deg:.1f}°"
    if advice := scale_advice(calibration):
        return Finding("calibration", "warning", f"{detail}. {advice}", "set fov_deg and height_m under [road]")
    return Finding("calibration", "ok", detail)


def check_models() -> Iterator[Finding]:
    problems = ModelStore().problems()
    fix = "run `dashwatch models download` for the face models, and install any other again"
    for problem in dict.fromkeys(problems.values()):
        yield Finding("models", "failed", problem, fix)
    if not problems:
        yield Finding("models", "ok", "all load, and match their checksums")


def check_disk(drives: Path) -> Iterator[Finding]:
    folder = next(path for path in (drives.resolve(), *drives.resolve().parents) if path.exists())
    free_mb = shutil.disk_usage(folder).free / 1e6
    if _file_system_of(folder) == "tmpfs":
        fix = "if this is the SD-card image, its data partition is damaged: rescue the drives and flash a new card"
        yield Finding("disk", "failed", f"{drives} is in memory, so drives are lost at power-off", fix)
    elif os.statvfs(folder).f_flag & os.ST_RDONLY:
        yield Finding("disk", "failed", f"{folder} is read-only", "restart; if it happens again, replace the card")
    elif not os.access(folder, os.W_OK):
        raise PermissionError(f"this user cannot write to {folder}")
    elif free_mb < LOW_DISK_MB:
        fix = "delete files that are not dashwatch's from this disk, or use a larger card"
        yield Finding("disk", "failed", f"{free_mb:.0f} MB free for {drives}", fix)
    else:
        yield Finding("disk", "ok", f"{free_mb / 1000:.1f} GB free for {drives}")


def _file_system_of(folder: Path) -> str:
    if not shutil.which("findmnt"):
        return ""
    command = ["findmnt", "--noheadings", "--output=FSTYPE", "--target", str(folder)]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip().rpartition("\n")[2]


def check_speaker(config: Config) -> Iterator[Finding]:
    sound = config.sound
    problem = check_sound(sound) if sound.enabled else "it is switched off"
    if problem is None:
        yield Finding("sound", "ok", "a chime was played; if you did not hear it, turn it up with `alsamixer`")
    elif sound.buzzer_pin is not None:
        yield Finding(
            "sound",
            "warning" if sound.enabled else "ok",
            f"buzzer only: {problem}",
            "check [sound]" if sound.enabled else None,
        )
    else:
        fix = "plug in a USB speaker and check [sound], or wire a buzzer and set buzzer_pin"
        yield Finding("sound", "failed", f"warnings cannot be heard: {problem}", fix)


def check_board(health: Health) -> Iterator[Finding]:
    cool_it = "fit a fan, and keep the unit out of the sun"
    degrees = "no sensor" if health.temperature_c is None else f"{health.temperature_c:.0f} °C"
    if health.throttled and not health.under_voltage:
        yield Finding("temperature", "failed", f"{degrees}, and the processor is slowed down", cool_it)
    elif (health.temperature_c or 0) >= WARM_C:
        yield Finding("temperature", "warning", f"{degrees}, close to throttling", cool_it)
    else:
        yield Finding("temperature", "ok", degrees)
    if health.under_voltage:
        fix = "use a supply that holds 5.1 V at 3 A (5 A for a Pi 5), and a short, thick cable"
        yield Finding("power", "failed", "the supply's voltage is too low", fix)
    else:
        yield Finding("power", "ok", "no under-voltage is reported")
