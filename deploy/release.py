"""A release: a virtual environment holding a copy of the running dashwatch, its dependencies and its device tests."""

import configparser
import importlib.metadata
import shutil
import sys
from pathlib import Path

from deploy import tools
from deploy.system import System
from edge import VERSION
from edge.errors import UserError

PACKAGES = ("dashwatch", "edge", "convert", "train", "deploy")
SOURCE = Path(__file__).resolve().parent.parent
IN_CHECKOUT = (SOURCE / "setup.cfg").exists() and (SOURCE / "tests" / "device").exists()
DEVICE_TESTS = "share/dashwatch/tests/device"
NO_CACHES = shutil.ignore_patterns("__pycache__")
# The C library of JetPack 6, the oldest supported system.
OLDEST_PLATFORM = "manylinux_2_35"
DESCRIBE_PYTHON = "import platform; print(platform.machine(), *platform.python_version_tuple()[:2])"


def make_release(system: System, release: str) -> None:
    machine, major, minor = system.run("/usr/bin/python3", "-I", "-c", DESCRIBE_PYTHON).split()
    if (int(major), int(minor)) < (3, 10) or machine not in ("aarch64", "x86_64"):
        raise UserError(f"dashwatch needs a 64-bit system with Python 3.10 or later, not {major}.{minor} on {machine}")
    python = f"{release}/bin/python"
    library = f"{release}/lib/python{major}.{minor}/site-packages"
    requirements = [*base_requirements(), "pytest", *_pins(system)]

    tools.say("Installing Python packages")
    # picamera2, gpiozero and systemd-python come from apt.
    make_environment = ("/usr/bin/python3", "-I", "-m", "venv", "--system-site-packages", release)
    if system.is_running:
        system.run(*make_environment)
        system.run(python, "-I", "-m", "pip", "install", "--only-binary=:all:", *requirements, name="pip")
    else:
        system.run(*make_environment, "--without-pip")
        _install_from_host(system.path(library), [*requirements, "pip"], f"{major}.{minor}", machine)
    copy_dashwatch(system.path(library), system.path(release))
    system.run(python, "-I", "-m", "compileall", "-q", *(f"{library}/{name}" for name in ("dashwatch", "edge")))


def base_requirements() -> list[str]:
    if IN_CHECKOUT:
        # An editable installation's metadata does not follow the checkout.
        setup = configparser.ConfigParser()
        setup.read(SOURCE / "setup.cfg", encoding="utf-8")
        return setup["options"]["install_requires"].strip().splitlines()
    return [line for line in importlib.metadata.requires("dashwatch") or [] if "extra ==" not in line]


def copy_dashwatch(library: Path, prefix: Path) -> None:
    """dashwatch is on no package index, so it is copied, with enough metadata for the copy to do the same."""
    for package in PACKAGES:
        shutil.copytree(SOURCE / package, library / package, ignore=NO_CACHES, copy_function=shutil.copyfile)
    metadata = library / f"dashwatch-{VERSION}.dist-info" / "METADATA"
    metadata.parent.mkdir()
    fields = ["Metadata-Version: 2.1", "Name: dashwatch", f"Version: {VERSION}"]
    metadata.write_text("\n".join(fields + [f"Requires-Dist: {line}" for line in base_requirements()]) + "\n")
    shutil.copytree(_device_tests(), prefix / DEVICE_TESTS, ignore=NO_CACHES, copy_function=shutil.copyfile)


def _device_tests() -> Path:
    return SOURCE / "tests" / "device" if IN_CHECKOUT else SOURCE.parents[2] / DEVICE_TESTS


def _pins(system: System) -> list[str]:
    """picamera2's compiled dependencies break under any numpy but the one that apt built them for."""
    if system.board != "pi":
        return []
    version = system.run("/usr/bin/python3", "-I", "-c", "import importlib.metadata as m; print(m.version('numpy'))")
    return [f"numpy=={version.strip()}"]


def _install_from_host(library: Path, requirements: list[str], python_version: str, machine: str) -> None:
    """Much faster than pip under emulation. Unlike pip, uv reads dependency markers as the target would."""
    import uv

    tools.run(
        uv.find_uv_bin(), "pip", "install", "--python", sys.executable, "--target", library,
        "--python-version", python_version, "--python-platform", f"{machine}-{OLDEST_PLATFORM}",
        "--only-binary=:all:", "--link-mode=copy", *requirements, name="uv",
    )  # fmt: skip
