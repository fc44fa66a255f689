"""The host's disks, and which of them may be overwritten."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deploy.tools import run
from edge.errors import UserError

SYSTEM_MOUNTS = {"/", "/boot", "/boot/efi", "/boot/firmware", "/efi", "/home", "/usr", "/var", "[SWAP]"}
COLUMNS = "PATH,TYPE,SIZE,VENDOR,MODEL,RM,RO,MOUNTPOINTS"


@dataclass(frozen=True)
class Disk:
    path: Path
    model: str
    size: int
    removable: bool = True
    read_only: bool = False
    mounts: tuple[str, ...] = ()
    """Of the disk and everything on it: partitions, volumes, encrypted containers."""

    def __str__(self) -> str:
        size = f"{self.size / 1e9:.1f} GB" if self.size >= 1e9 else f"{self.size / 1e6:.1f} MB"
        return f"{self.path} ({self.model}, {size})"

    @property
    def holds_system(self) -> bool:
        return not SYSTEM_MOUNTS.isdisjoint(self.mounts)


def candidate_cards() -> list[Disk]:
    disks = [disk_from_lsblk(row) for row in _lsblk() if row["type"] == "disk"]
    return [disk for disk in disks if disk.removable and disk.size and not disk.holds_system]


def find_target(path: Path) -> Disk:
    if path.is_file():
        return Disk(path, "a regular file", path.stat().st_size, mounts=_mounts_of_file(path))
    if not path.exists():
        # Creating it would turn a mistyped /dev/sdb into a file that fills the memory.
        raise UserError(f"{path} does not exist; `dashwatch flash` alone lists the cards")
    if not path.is_block_device():
        raise UserError(f"{path} is neither a disk nor a regular file")
    row = _lsblk(path)[0]
    if row["type"] not in ("disk", "loop"):
        raise UserError(f"{path} is not a whole disk; `dashwatch flash` alone lists the cards")
    return disk_from_lsblk(row)


def refuse_unsafe(disk: Disk, allow_fixed: bool) -> None:
    if disk.holds_system:
        raise UserError(f"{disk} holds the running system")
    if disk.mounts:
        raise UserError(f"{disk} is mounted at {', '.join(disk.mounts)}: unmount it first")
    if disk.read_only:
        raise UserError(f"{disk} is write-protected: check the card's lock switch")
    if not disk.removable and not allow_fixed:
        raise UserError(f"{disk} is not removable; if it really is the one to erase, add --non-removable")


def refuse_too_small(disk: Disk, image_bytes: int) -> None:
    # A file stands for a card of its size, unless it is empty.
    if disk.size < image_bytes and (disk.size or not disk.path.is_file()):
        raise UserError(f"{disk} is too small: the image needs {image_bytes:,} bytes and it has {disk.size:,}")


def disk_from_lsblk(row: dict[str, Any]) -> Disk:
    path = Path(row["path"])
    # A built-in reader's card is not flagged as removable; the kernel tells it from soldered eMMC by its type.
    card_type = Path("/sys/block", path.name, "device/type")
    is_sd = path.name.startswith("mmcblk") and card_type.exists() and card_type.read_text().strip() == "SD"
    model = " ".join(f"{row['vendor'] or ''} {row['model'] or ''}".split()) or ("SD card" if is_sd else row["type"])
    return Disk(path, model, row["size"] or 0, row["rm"] or is_sd, row["ro"], _mounts(row))


def _mounts(row: dict[str, Any]) -> tuple[str, ...]:
    own = [mount for mount in row["mountpoints"] if mount]
    return (*own, *(mount for child in row.get("children", []) for mount in _mounts(child)))


def _mounts_of_file(path: Path) -> tuple[str, ...]:
    if not shutil.which("losetup"):
        return ()
    devices = run("losetup", "--noheadings", "--output=NAME", "--associated", path.resolve()).split()
    return tuple(mount for device in devices for mount in _mounts(_lsblk(Path(device))[0]))


def _lsblk(*devices: Path) -> list[dict[str, Any]]:
    if not shutil.which("lsblk"):
        raise UserError("writing to a card needs Linux; on Windows or macOS use Raspberry Pi Imager")
    listing = run("lsblk", "--json", "--bytes", "--tree", "--output", COLUMNS, *(path.resolve() for path in devices))
    return json.loads(listing)["blockdevices"]
