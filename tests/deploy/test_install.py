import os
import re
import subprocess
import sys

import pytest

from deploy import install as installer
from deploy import release
from deploy.install import COMMAND, CONFIG, CURRENT, JETSON_DROP_IN, MODELS, RELEASES, STATE, UNIT, install, uninstall
from deploy.system import FILES, System
from deploy.tools import ToolFailed
from edge.errors import UserError
from edge.model_store import ModelStore

OWNERS_FILES = [CONFIG, f"{STATE}/drives/000001/000.zst", f"{STATE}/calibration/camera.json", f"{MODELS}/road.tflite"]


@pytest.fixture
def commands(monkeypatch):
    """Those run inside the system. The real ones run in `dashwatch image prove`."""
    commands = []
    monkeypatch.setattr(System, "run", lambda _, *words, **__: commands.append(" ".join(words)) or "")
    return commands


@pytest.fixture
def system(tmp_path, monkeypatch, commands):
    system = System(tmp_path)
    system.write("/var/lib/dpkg/status", "")
    monkeypatch.setattr(installer, "make_release", lambda _, folder: system.write(f"{folder}/name", folder))
    monkeypatch.setattr(ModelStore, "download_face_models", lambda _: None)
    umask = os.umask(0o077)
    yield system
    os.umask(umask)


def test_an_upgrade_replaces_the_release_and_nothing_of_the_owners(system):
    install(system)
    first = system.read(f"{CURRENT}/name")
    for path in OWNERS_FILES:
        system.write(path, "mine")
    install(system)
    assert system.read(f"{CURRENT}/name") != first
    assert [path.stat().st_mode & 0o777 for path in system.path(RELEASES).iterdir()] == [0o755]
    assert {system.read(path) for path in OWNERS_FILES} == {"mine"}


def test_the_images_link_to_the_boot_partition_is_kept(system):
    system.link(CONFIG, "/boot/firmware/absent.toml")
    install(system)
    assert system.path(CONFIG).is_symlink()


def test_a_release_that_fails_its_check_is_not_used(system, monkeypatch):
    def run(_, *words, **__):
        if "deploy.import_check" in words:
            raise ToolFailed("no module named cv2")
        return ""

    install(system)
    working = system.read(f"{CURRENT}/name")
    monkeypatch.setattr(System, "run", run)
    with pytest.raises(UserError, match="cv2"):
        install(system)
    assert system.read(f"{CURRENT}/name") == working
    assert len(list(system.path(RELEASES).iterdir())) == 1


def test_uninstalling_keeps_what_is_the_owners_and_can_be_repeated(system, commands):
    install(system)
    for path in OWNERS_FILES:
        system.write(path, "mine")
    uninstall(system)
    uninstall(system)
    assert commands.count("systemctl disable dashwatch.service") == 1
    assert not any(map(system.has, [UNIT, COMMAND, CURRENT, RELEASES]))
    assert all(map(system.has, OWNERS_FILES))


@pytest.mark.parametrize(
    ("marker", "package"), [("/etc/rpi-issue", "python3-picamera2"), ("/etc/nv_tegra_release", "gstreamer1.0-tools")]
)
def test_each_board_gets_its_camera_stack(system, commands, marker, package):
    system.write(marker, "")
    install(system)
    assert any("apt-get install" in command and package in command for command in commands)
    assert system.has(JETSON_DROP_IN) == ("tegra" in marker)


def test_a_link_in_an_image_never_leads_to_the_hosts_files(tmp_path):
    system, host = System(tmp_path / "image"), tmp_path / "host"
    host.mkdir()
    (host / "resolv.conf").write_text("the host's")
    system.link("/etc/resolv.conf", str(host / "resolv.conf"))
    system.link("/opt", str(host))
    with system.temporarily("/etc/resolv.conf", "for the build"):
        assert (host / "resolv.conf").read_text() == "the host's"
    assert system.path("/etc/resolv.conf").readlink() == host / "resolv.conf"
    with pytest.raises(UserError, match="leads out of the image"):
        system.write("/opt/file", "")


def test_a_copy_of_dashwatch_can_install_itself_again(tmp_path):
    first, second = (tmp_path / name / "lib/python3/site-packages" for name in ("first", "second"))
    release.copy_dashwatch(first, tmp_path / "first")
    again = (
        "import sys; from pathlib import Path; from deploy import release; assert release.SOURCE == Path.cwd();"
        "release.copy_dashwatch(Path(sys.argv[1]), Path(sys.argv[2])); print(release.base_requirements())"
    )
    printed = subprocess.check_output([sys.executable, "-c", again, second, tmp_path / "second"], cwd=first, text=True)
    assert printed.strip() == str(release.base_requirements())
    assert "ai-edge-litert" in printed and "torch" not in printed
    assert (second / "edge/models/road.tflite").exists()
    assert list((tmp_path / "second" / release.DEVICE_TESTS).glob("test_*.py"))


def test_systemd_accepts_the_unit_and_rates_it_as_sandboxed(tmp_path, needs):
    needs("systemd-analyze")
    unit = tmp_path / "dashwatch.service"
    unit.write_text((FILES / unit.name).read_text().replace(COMMAND, "/bin/true"))
    verified = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert verified.returncode == 0
    assert "dashwatch.service" not in verified.stderr
    rating = subprocess.check_output(["systemd-analyze", "security", "--offline=true", unit], text=True)
    assert float(re.search(r"exposure level.*: ([\d.]+)", rating)[1]) < 3
