"""Setting the service up on a system, upgrading it and taking it off again."""

import os
import shutil
import tempfile

from deploy import tools
from deploy.release import make_release
from deploy.system import Board, System, template
from edge.errors import UserError
from edge.model_store import ModelStore

RELEASES = "/opt/dashwatch/releases"
CURRENT = "/opt/dashwatch/current"
MODELS = "/opt/dashwatch/models"
CONFIG = "/etc/dashwatch/dashwatch.toml"
STATE = "/var/lib/dashwatch"
COMMAND = "/usr/local/bin/dashwatch"
TESTS_COMMAND = f"{COMMAND}-device-tests"
UNIT = "/usr/local/lib/systemd/system/dashwatch.service"
JETSON_DROP_IN = f"{UNIT}.d/jetson.conf"
USERS = "/usr/local/lib/sysusers.d/dashwatch.conf"

APT_PACKAGES = ["python3", "python3-venv", "python3-systemd", "alsa-utils"]
APT_PACKAGES_OF_BOARD: dict[Board, list[str]] = {
    "pi": ["python3-picamera2", "python3-gpiozero", "python3-lgpio"],
    "jetson": ["gstreamer1.0-tools", "gstreamer1.0-plugins-base"],
    "other": [],
}


def install(system: System) -> None:
    """The new release is checked before it replaces the old one, so a failed upgrade leaves a working unit."""
    _require_changeable(system)
    os.umask(0o022)  # The service's user must be able to read what root installs.
    system.add_packages(APT_PACKAGES + APT_PACKAGES_OF_BOARD[system.board])
    tools.say("Fetching the face models")
    ModelStore(system.path(MODELS)).download_face_models()

    system.path(RELEASES).mkdir(parents=True, exist_ok=True)
    name = os.path.basename(tempfile.mkdtemp(prefix="release-", dir=system.path(RELEASES)))
    release = f"{RELEASES}/{name}"
    try:
        system.path(release).chmod(0o755)
        make_release(system, release)
        tools.say("Checking imports and models")
        system.run(f"{release}/bin/python", "-I", "-m", "deploy.import_check", MODELS, name="the import check")
    except BaseException:
        shutil.rmtree(system.path(release))
        raise

    _write_service(system)
    _flush(system)
    system.link(CURRENT, f"releases/{name}")
    system.run("systemctl", "enable", "dashwatch.service")
    if system.is_running:
        tools.say("Starting the service")
        system.run("systemctl", "daemon-reload")
        system.run("systemctl", "restart", "dashwatch.service")
    for old in system.path(RELEASES).iterdir():
        if old.name != name:
            shutil.rmtree(old)
    _flush(system)


def uninstall(system: System) -> None:
    """Drives, calibration, configuration, models and the user that owns them stay."""
    _require_changeable(system)
    if system.has(UNIT):
        system.run("systemctl", "disable", *(["--now"] if system.is_running else []), "dashwatch.service")
    for path in (UNIT, JETSON_DROP_IN, USERS, COMMAND, TESTS_COMMAND, CURRENT):
        system.remove(path)
    if system.has(RELEASES):
        shutil.rmtree(system.path(RELEASES))
    if system.is_running:
        system.run("systemctl", "daemon-reload")


def _require_changeable(system: System) -> None:
    if not system.has("/var/lib/dpkg/status"):
        raise UserError("the service needs Raspberry Pi OS, JetPack or another system of the Debian family")
    if system.is_running and not system.has("/run/systemd/system"):
        raise UserError("the service needs systemd, which is not running here")
    if os.statvfs(system.root).f_flag & os.ST_RDONLY:
        raise UserError("the root file system is read-only: put `sudo dashwatch-writable` before this command")


def _write_service(system: System) -> None:
    system.write(USERS, template("sysusers.conf"))
    system.run("systemd-sysusers", USERS)
    system.write(COMMAND, template("dashwatch.sh"), 0o755)
    system.link(TESTS_COMMAND, "dashwatch")
    system.write(UNIT, template("dashwatch.service"))
    if system.board == "jetson":
        system.write(JETSON_DROP_IN, template("jetson.conf"))
    if not system.has(CONFIG):
        system.write(CONFIG, template("dashwatch.toml"))


def _flush(system: System) -> None:
    tools.run("sync", "--file-system", system.path(RELEASES))
