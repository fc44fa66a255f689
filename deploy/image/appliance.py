"""Turning a general-purpose system into one that can lose its power at any moment."""

import re

from deploy.image.partitions import Partition
from deploy.install import CONFIG
from deploy.system import System, template

INIT = "/usr/local/sbin/dashwatch-init"
BOOT_CONFIG = "dashwatch.toml"
# `resize` has Raspberry Pi OS's initramfs grow the root partition over the data partition.
DROPPED_PARAMETERS = re.compile(r"resize|ro|rw|init=.*|systemd\.firstboot=.*")
# systemd's first-boot questions would wait for a keyboard.
ADDED_PARAMETERS = ["ro", f"init={INIT}", "systemd.firstboot=off"]
# These open ports, or hold the boot up with a dialogue. An owner's settings may enable them again.
DISABLED_UNITS = ["ssh.service", "ssh.socket", "avahi-daemon.service", "avahi-daemon.socket", "userconfig.service"]
# These write to the root file system or the boot EEPROM, or fill the memory behind /var.
MASKED_UNITS = [
    "rpi-resize.service", "resize2fs_once.service", "systemd-growfs-root.service", "dphys-swapfile.service",
    "rpi-eeprom-update.service", "apt-daily.timer", "apt-daily-upgrade.timer", "man-db.timer", "dpkg-db-backup.timer",
]  # fmt: skip
SETTINGS = {
    # Raspberry Pi OS's own period; the board resets if systemd stops.
    "/etc/systemd/system.conf.d/50-dashwatch.conf": "[Manager]\nRuntimeWatchdogSec=1min\n",
    "/etc/systemd/journald.conf.d/50-dashwatch.conf": "[Journal]\nStorage=volatile\nRuntimeMaxUse=32M\n",
    "/etc/sysctl.d/50-dashwatch.conf": "kernel.panic = 5\n",
    "/etc/cloud/cloud.cfg.d/99-dashwatch.cfg": "growpart: {mode: 'off'}\nresize_rootfs: false\n",
    # systemd enables every unit at the first boot unless a preset says otherwise. With no network,
    # systemd-networkd would keep cloud-init, and so the owner's settings, waiting for two minutes.
    "/etc/systemd/system-preset/00-dashwatch.preset": "".join(
        f"disable {unit}\n" for unit in [*DISABLED_UNITS, "systemd-networkd*"]
    ),
    # Each unit makes its own host keys, and answers to NAME.local whenever it accepts logins.
    "/etc/systemd/system/ssh.service.d/50-dashwatch.conf": (
        "[Unit]\nWants=avahi-daemon.service\n"
        "[Service]\nExecStartPre=\nExecStartPre=/usr/bin/ssh-keygen -A\nExecStartPre=/usr/sbin/sshd -t\n"
    ),
}


def make_appliance(system: System, boot: Partition, config_toml: str) -> None:
    system.add_packages(["fdisk", "e2fsprogs"])
    system.write(INIT, template("init.sh"), 0o755)
    system.write("/usr/local/sbin/dashwatch-writable", template("writable.sh"), 0o755)
    system.path("/data").mkdir(exist_ok=True)
    system.write("/etc/fstab", read_only_fstab(system.read("/etc/fstab")))
    boot.write_fat("cmdline.txt", appliance_cmdline(boot.read_fat("cmdline.txt")))
    boot.write_fat(BOOT_CONFIG, config_toml.replace("\n", "\r\n"))
    system.link(CONFIG, f"/boot/firmware/{BOOT_CONFIG}")

    for path, text in SETTINGS.items():
        system.write(path, text)
    if present := [unit for unit in DISABLED_UNITS if system.has_unit(unit)]:
        system.run("systemctl", "disable", *present)
    for unit in MASKED_UNITS:
        system.link(f"/etc/systemd/system/{unit}", "/dev/null")
    # Its swap file would be in /var, which is memory.
    system.link("/etc/systemd/system-generators/rpi-swap-generator", "/dev/null")
    # The first-user dialogue had taken the console's place, and put a notice in front of SSH.
    system.run("systemctl", "enable", "getty@tty1.service")
    system.remove("/etc/ssh/sshd_config.d/rename_user.conf")


def forget_identity(system: System) -> None:
    """Whatever is in an image is shared by every card made from it."""
    for key in system.path("/etc/ssh").glob("ssh_host_*"):
        key.unlink()
    for path in ("/var/lib/dbus/machine-id", "/var/lib/systemd/random-seed", "/etc/shadow-"):
        system.remove(path)
    system.write("/etc/machine-id", "uninitialized\n", 0o444)
    # Written in place, which keeps its group and mode.
    system.path("/etc/shadow").write_text(without_passwords(system.read("/etc/shadow")))


def appliance_cmdline(cmdline: str) -> str:
    kept = [word for word in cmdline.split() if not DROPPED_PARAMETERS.fullmatch(word)]
    return " ".join(kept + ADDED_PARAMETERS) + "\n"


def read_only_fstab(fstab: str) -> str:
    # nofail: a damaged boot partition costs the settings, not the warnings.
    options = {"/": "ro,noatime", "/boot/firmware": "ro,nofail"}
    lines = []
    for line in fstab.splitlines():
        fields = line.split()
        if len(fields) >= 4 and not line.lstrip().startswith("#") and fields[1] in options:
            line = " ".join([*fields[:3], options[fields[1]], *fields[4:]])
        lines.append(line)
    return "\n".join(lines) + "\n"


def without_passwords(shadow: str) -> str:
    return re.sub(r"^([^:\n]+):[^:\n]*:", r"\1:*:", shadow, flags=re.MULTILINE)
