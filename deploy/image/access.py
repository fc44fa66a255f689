"""The ways in that an owner may ask for: SSH, Wi-Fi and a hotspot."""

import hashlib
import re
import uuid
from dataclasses import dataclass, field
from pathlib import Path

from deploy.system import System
from edge.errors import UserError

LOGIN = "owner"
HOTSPOT_ADDRESS = "10.42.0.1"
PUBLIC_KEY = re.compile(r"(ssh|ecdsa|sk)-\S+ +AAAA[A-Za-z0-9+/]+=*( .*)?")


@dataclass(frozen=True)
class Network:
    name: str
    password: str = field(repr=False)

    def __post_init__(self) -> None:
        if not 1 <= len(self.name.encode()) <= 32:
            raise UserError(f"a Wi-Fi name has 1 to 32 bytes, but {self.name!r} has {len(self.name.encode())}")
        if not 8 <= len(self.password.encode()) <= 63:
            raise UserError(f"the password for {self.name} must have 8 to 63 characters")


@dataclass(frozen=True)
class Access:
    hostname: str = "dashwatch"
    ssh_keys: tuple[str, ...] = ()
    wifi: Network | None = None
    hotspot: Network | None = None
    country: str | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", self.hostname):
            raise UserError(f"{self.hostname!r} is no host name: use up to 63 letters, digits and inner hyphens")
        if self.country is not None and not re.fullmatch("[A-Z]{2}", self.country):
            raise UserError(f"{self.country!r} is no country code: use two letters, such as GB or US")
        if (self.wifi or self.hotspot) and not self.country:
            raise UserError("Wi-Fi needs --country, such as GB or US, which decides the channels that it may use")


def read_ssh_keys(path: Path) -> tuple[str, ...]:
    lines = [line.strip() for line in path.read_text(encoding="utf-8-sig", errors="replace").splitlines()]
    keys = tuple(line for line in lines if line and not line.startswith("#"))
    if not keys or not all(PUBLIC_KEY.fullmatch(key) for key in keys):
        raise UserError(f"{path} is not an OpenSSH public key: give the file that ends in .pub, never the private one")
    return keys


def grant_access(system: System, access: Access) -> None:
    system.write("/etc/hostname", access.hostname + "\n")
    hosts = [line for line in system.read("/etc/hosts").splitlines() if not line.startswith("127.0.1.1")]
    system.write("/etc/hosts", "\n".join([*hosts, f"127.0.1.1\t{access.hostname}"]) + "\n")
    if access.ssh_keys:
        _allow_ssh(system, access.ssh_keys)
    if access.wifi or access.hotspot:
        _turn_wifi_on(system, access)


def connection_profile(network: Network, hotspot: bool) -> str:
    """NetworkManager's keyfile. Name and key are written as numbers, so no character of theirs needs escaping."""
    name = network.name.encode()
    key = hashlib.pbkdf2_hmac("sha1", network.password.encode(), name, 4096, 32).hex()
    sections = {
        "connection": [
            f"id={'hotspot' if hotspot else 'wifi'}",
            f"uuid={uuid.uuid4()}",
            "type=wifi",
            # One radio does one or the other: the owner's network when it is in range at boot, or else the hotspot.
            f"autoconnect-priority={-10 if hotspot else 0}",
        ],
        "wifi": ["ssid=" + "".join(f"{byte};" for byte in name), *(["mode=ap", "band=bg"] if hotspot else [])],
        "wifi-security": [
            "key-mgmt=wpa-psk",
            f"psk={key}",
            *(["proto=rsn;", "pairwise=ccmp;", "group=ccmp;"] if hotspot else []),
        ],
        "ipv4": ["method=shared", f"address1={HOTSPOT_ADDRESS}/24"] if hotspot else ["method=auto"],
        "ipv6": ["method=disabled" if hotspot else "method=auto"],
    }
    return "\n".join("\n".join([f"[{title}]", *lines, ""]) for title, lines in sections.items())


def _allow_ssh(system: System, keys: tuple[str, ...]) -> None:
    system.add_packages(["openssh-server", "sudo"])
    system.run("useradd", "--create-home", "--shell=/bin/bash", "--groups=adm,audio,video,dashwatch", LOGIN)
    system.write(f"/home/{LOGIN}/.ssh/authorized_keys", "\n".join(keys) + "\n", 0o600)
    system.run("chown", "-R", f"{LOGIN}:", f"/home/{LOGIN}")
    # The account has no password to ask for.
    system.write("/etc/sudoers.d/dashwatch", f"{LOGIN} ALL=(ALL) NOPASSWD: ALL\n", 0o440)
    system.write("/etc/ssh/sshd_config.d/90-dashwatch.conf", "PasswordAuthentication no\n")
    system.run("systemctl", "enable", "ssh.service")


def _turn_wifi_on(system: System, access: Access) -> None:
    system.add_packages(["network-manager", "wpasupplicant", *(["dnsmasq-base"] if access.hotspot else [])])
    for name, network in (("wifi", access.wifi), ("hotspot", access.hotspot)):
        if network:
            profile = connection_profile(network, hotspot=name == "hotspot")
            system.write(f"/etc/NetworkManager/system-connections/{name}.nmconnection", profile, 0o600)
    # Raspberry Pi OS ships with the radio off until it is told its country.
    system.write("/var/lib/NetworkManager/NetworkManager.state", "[main]\nWirelessEnabled=true\n")
    if access.wifi and system.has_unit("avahi-daemon.service"):
        system.run("systemctl", "enable", "avahi-daemon.service")
