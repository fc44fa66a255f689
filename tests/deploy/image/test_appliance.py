import configparser
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deploy.image.access import Network, connection_profile, read_ssh_keys
from deploy.image.appliance import INIT, appliance_cmdline, forget_identity, read_only_fstab
from deploy.system import FILES, System
from edge.errors import UserError

KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA laptop"


@pytest.mark.parametrize("first_boot", ["resize", "init=/usr/lib/raspberrypi-sys-mods/firstboot"])
def test_the_root_is_not_resized_and_our_init_runs(first_boot):
    cmdline = appliance_cmdline(f"console=tty1 root=PARTUUID=041bba91-02 rootwait {first_boot}\n")
    assert cmdline == f"console=tty1 root=PARTUUID=041bba91-02 rootwait ro init={INIT} systemd.firstboot=off\n"
    assert appliance_cmdline(cmdline) == cmdline


def test_only_root_and_boot_become_read_only():
    kept = "proc  /proc  proc  defaults  0  0\n\n# / was on the card\n"
    fstab = "PARTUUID=1-01  /boot/firmware  vfat  defaults  0  2\nPARTUUID=1-02\t/\text4\tdefaults,noatime\t0\t1\n"
    changed = "PARTUUID=1-01 /boot/firmware vfat ro,nofail 0 2\nPARTUUID=1-02 / ext4 ro,noatime 0 1\n"
    assert read_only_fstab(kept + fstab) == kept + changed


def test_no_identity_or_password_is_shared_between_cards(tmp_path):
    system = System(tmp_path)
    secrets = ["/etc/ssh/ssh_host_ed25519_key", "/var/lib/dbus/machine-id", "/var/lib/systemd/random-seed"]
    for path in [*secrets, "/etc/machine-id", "/etc/ssh/sshd_config"]:
        system.write(path, "something")
    system.write("/etc/shadow", "root::1:0:::::\npi:$y$j9T$salt$hash:2:0:::::\n", 0o640)
    forget_identity(system)
    assert not any(map(system.has, secrets))
    assert system.has("/etc/ssh/sshd_config")
    assert system.read("/etc/machine-id") == "uninitialized\n"
    assert system.read("/etc/shadow") == "root:*:1:0:::::\npi:*:2:0:::::\n"
    assert system.path("/etc/shadow").stat().st_mode & 0o777 == 0o640


def parsed(profile):
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(profile)
    return parser


def test_the_key_is_that_of_the_ieee_802_11_test_vector():
    profile = parsed(connection_profile(Network("IEEE", "password"), hotspot=True))
    assert profile["wifi-security"]["psk"] == "f42c6fc52df0ebef9ebb4b90b38a5f902e83fe1b135a70e23aed762e9710a12e"
    assert (profile["wifi"]["mode"], profile["wifi-security"]["proto"]) == ("ap", "rsn;")


@given(st.text(min_size=1, max_size=8))
def test_any_network_name_stays_a_name(name):
    profile = parsed(connection_profile(Network(name, "password"), hotspot=False))
    assert bytes(map(int, profile["wifi"]["ssid"].split(";")[:-1])).decode() == name
    assert list(profile["wifi"]) == ["ssid"]


def test_keys_are_read_as_notepad_saves_them(tmp_path):
    (tmp_path / "id.pub").write_bytes(f"\ufeff# mine\r\n{KEY}\r\n\r\n".encode())
    assert read_ssh_keys(tmp_path / "id.pub") == (KEY,)


@pytest.mark.parametrize("text", ["", "-----BEGIN OPENSSH PRIVATE KEY-----\nb3Bl\n", f"{KEY}\nhello\n"])
def test_anything_but_public_keys_is_refused(tmp_path, text):
    (tmp_path / "id").write_text(text)
    with pytest.raises(UserError, match="not an OpenSSH public key"):
        read_ssh_keys(tmp_path / "id")


@pytest.mark.parametrize("script", sorted(FILES.glob("*.sh")), ids=lambda path: path.name)
def test_the_shell_scripts_parse(script):
    assert subprocess.run(["sh", "-n", script]).returncode == 0
