"""The proof: build, flash, boot, drive, cut the power, and look at what is left."""

import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from deploy.flash import writing
from deploy.image.appliance import BOOT_CONFIG
from deploy.image.build import Recipe, build
from deploy.image.partitions import MIB, Partition, read_layout
from deploy.install import STATE
from deploy.proof.guest import PATIENCE_S, Guest, powered
from deploy.proof.stand_in import stand_in_base
from deploy.tools import require_root, require_tools, run, say
from edge.errors import UserError
from edge.logs.reader import open_drive
from edge.results import Header, Objects

CARD_BYTES = 8192 * MIB
FRAMES_BEFORE_CUT = 5
# As Notepad saves it: a byte-order mark and CR LF.
NOTEPAD_CONFIG = "\ufeff[road]\r\nheight_m = 1.37\r\n"
# Each claim has a shell command that succeeds if it holds.
CLAIMS = {
    "the root and boot file systems are read-only": (
        "findmnt -O ro / && findmnt -O ro /boot/firmware && ! touch /usr/probe"
    ),
    "drives are on their own partition, which fills the card": (
        f"findmnt {STATE} | grep vda3 && [ $(df -m --output=size {STATE} | tail -1) -gt 6000 ]"
    ),
    "the service is unprivileged and sandboxed": (
        "cd /proc/$(systemctl show -P MainPID dashwatch) && [ $(stat -c %U .) = dashwatch ] && "
        "grep 'CapBnd:.0*$' status && grep 'Seccomp:.2' status && ! touch root/etc/probe"
    ),
    "the hardware watchdog is running": "grep -x active /sys/class/watchdog/watchdog0/state",
    "no port is open": "! grep -h '^ *[0-9]*:' /proc/net/tcp /proc/net/tcp6 /proc/net/udp /proc/net/udp6",
    "no account has a password": "! grep -v '^[^:]*:[*!]' /etc/shadow",
    "the base's machine id and host keys are gone": "! grep 0123456789abcdef /etc/machine-id && ! ls /etc/ssh/*_key",
    "no unit has failed": "! systemctl --failed --no-legend | grep .",
}


def prove(work: Path, cuts: int) -> None:
    require_root("the proof")
    require_tools("mmdebstrap", "mkfs.vfat", "depmod", "cpio", "qemu-system-aarch64")
    work = work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    base = stand_in_base(work)
    image = build(Recipe(work / "dashwatch.img.xz", base, extra_mb=600, xz_level=0))[0]
    boot = replace(_boot_partition(base), image=flash_card(image, work / "card.img"))
    boot.write_fat(BOOT_CONFIG, NOTEPAD_CONFIG)
    drive_and_cut(boot, cuts)
    print(f"Proved: {cuts} power cuts.")


def flash_card(image: Path, card: Path) -> Path:
    say("Flashing")
    card.write_bytes(b"")
    os.truncate(card, CARD_BYTES)
    checked = writing.check_image(image, lambda _: None)
    with writing.open_target(card) as target:
        writing.write_image(checked, target, lambda _: None)
        writing.verify(checked, target, lambda _: None)
    return card


def drive_and_cut(boot: Partition, cuts: int) -> None:
    synced_frames: dict[str, int] = {}
    for number in range(1, cuts + 2):
        with powered(boot, boot.image.with_name(f"console-{number}.log")) as guest:
            _await_ready(guest, restarts=0)
            print(f"Boot {number}: the service is ready", flush=True)
            drives = read_drives(guest)
            for name, frames in synced_frames.items():
                found = drives[name][1] if name in drives else 0
                _expect(
                    found >= frames, f"drive {name} opens, with {found} frames; {frames} were synced before its cut"
                )
            name, header, frames = _await_frames(guest, set(synced_frames))
            synced_frames[name] = frames
            camera = header.sources["road"]
            _expect(camera.live and "vivid" in camera.name, f"drive {name} is logging the V4L2 camera {camera.name}")
            if number in (1, cuts + 1):
                _expect("height_m = 1.37" in header.config_toml, "the settings saved by Notepad are in force")
                _check_claims(guest, CLAIMS)
            if number <= cuts:
                print("  cutting the power", flush=True)
            else:
                _hang_service(guest)


def read_drives(guest: Guest) -> dict[str, tuple[Header | None, int]]:
    """Each drive's header, and how many of its frames went through the road network's tracker."""
    archive = guest.ask_bytes(f"cd {STATE}/drives && find . -name '*.zst' | tar -c -T - 2>/dev/null")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "logs.tar").write_bytes(archive)
        run("tar", "-xf", Path(folder, "logs.tar"), "-C", folder)
        drives = [open_drive(path) for path in sorted(Path(folder).iterdir()) if path.is_dir()]
        return {drive.name: (drive.header, sum(1 for _ in drive.events(Objects))) for drive in drives}


def _boot_partition(base: Path) -> Partition:
    boot = read_layout(base).boot
    assert boot
    return boot


def _await_ready(guest: Guest, restarts: int) -> None:
    """A Type=notify unit is active once it has sent READY=1."""
    restarted = "$(systemctl show -P NRestarts dashwatch)"
    ready = f"[ {restarted} = {restarts} ] && systemctl -q is-active dashwatch"
    if guest.ask(f"until {ready} || [ {restarted} -gt {restarts} ]; do sleep 2; done; {ready} && echo yes") != "yes":
        raise UserError(f"the service did not become ready:\n{_journal(guest)}")


def _await_frames(guest: Guest, earlier: set[str]) -> tuple[str, Header, int]:
    """The new drive, and a number of its frames that must be on the card, since the writer has gone on to others."""
    seen, deadline = 0, time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        for name, (header, frames) in read_drives(guest).items():
            if name not in earlier and header and frames >= FRAMES_BEFORE_CUT:
                if 0 < seen < frames:
                    return name, header, seen
                seen = frames
        guest.ask("sleep 0.5")
    raise UserError(f"no frames reach the log:\n{_journal(guest)}")


def _hang_service(guest: Guest) -> None:
    guest.ask("kill -STOP $(systemctl show -P MainPID dashwatch)")
    _await_ready(guest, restarts=1)
    _expect(
        "Watchdog timeout" in _journal(guest), "hung, the service is killed by its watchdog and becomes ready again"
    )


def _check_claims(guest: Guest, claims: dict[str, str]) -> None:
    for claim, command in claims.items():
        reply = guest.ask(f"{command} && echo holds")
        _expect(reply.endswith("holds"), claim, reply)


def _journal(guest: Guest) -> str:
    return guest.ask("journalctl --no-pager --unit dashwatch --lines 60")


def _expect(holds: bool, claim: str, evidence: str = "") -> None:
    if not holds:
        raise UserError(f"not so: {claim}\n{evidence}".strip())
    print(f"  {claim}", flush=True)
