"""An image's partition table and file systems."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from deploy.tools import ToolFailed, run
from edge.errors import UserError

SECTOR = 512
MIB = 1 << 20
# An SD card's erase block, and what Raspberry Pi OS aligns to.
ALIGNMENT = 8 * MIB
DATA_BYTES = 128 * MIB
FAT_TYPES = ("b", "c", "e")


@dataclass(frozen=True)
class Partition:
    image: Path
    number: int
    offset: int
    size: int

    @property
    def end(self) -> int:
        return self.offset + self.size

    def read_fat(self, name: str) -> str:
        return run("mtype", "-i", self.mtools_name, f"::{name}")

    def write_fat(self, name: str, text: str) -> None:
        run("mcopy", "-o", "-i", self.mtools_name, "-", f"::{name}", stdin=text)

    @property
    def mtools_name(self) -> str:
        return f"{self.image}@@{self.offset}"


@dataclass(frozen=True)
class Layout:
    root: Partition
    boot: Partition | None
    """Raspberry Pi OS's FAT partition. JetPack boots from its root."""


def read_layout(image: Path) -> Layout:
    try:
        table = json.loads(run("sfdisk", "--json", image))["partitiontable"]
    except ToolFailed as error:
        raise UserError("the base has no partition table: it must be a whole SD-card image") from error
    rows = table.get("partitions", [])
    partitions = [
        Partition(
            image, int(row["node"].removeprefix(str(image)).lstrip("p")), row["start"] * SECTOR, row["size"] * SECTOR
        )
        for row in rows
    ]
    last = max(partitions, key=lambda partition: partition.end, default=None)
    if last and last.end > image.stat().st_size:
        raise UserError("the base is cut short: its last partition ends beyond the end of the file")
    if table["label"] == "dos" and len(rows) == 2 and rows[0]["type"] in FAT_TYPES and last == partitions[1]:
        return Layout(root=partitions[1], boot=partitions[0])
    if last and rows[partitions.index(last)].get("name") == "APP":
        return Layout(root=last, boot=None)
    raise UserError("the base has neither Raspberry Pi OS's two partitions nor JetPack's APP partition at its end")


def grow_root(layout: Layout, extra_bytes: int) -> Layout:
    root = layout.root
    end = -(-(root.end + extra_bytes) // ALIGNMENT) * ALIGNMENT
    if layout.boot:
        os.truncate(root.image, end)
    else:
        # GPT keeps a second table at the end of the disk.
        os.truncate(root.image, end + MIB)
        run("sfdisk", "--relocate", "gpt-bak-std", root.image)
    _edit_table(root.image, "-N", str(root.number), line=f",{(end - root.offset) // SECTOR}")
    grown = read_layout(root.image)
    with loop_device(grown.root) as device:
        run("e2fsck", "-fp", device, accept=(0, 1))
        run("resize2fs", device)
    return grown


def add_data_partition(root: Partition) -> None:
    """Small, because it grows to fill the card at the first boot."""
    with root.image.open("ab") as file:
        # No holes, which bmaptool would skip: a used card's old journal could then be replayed after a power cut.
        file.write(bytes(DATA_BYTES))
    _edit_table(root.image, "--append", line=f"{root.end // SECTOR},{DATA_BYTES // SECTOR},L")
    # Block, inode and journal sizes are those of the large file system that it will become.
    run(
        "mke2fs", "-qF", "-t", "ext4", "-L", "dashwatch", "-b", "4096", "-i", "131072", "-m", "1", "-J", "size=32",
        "-O", "metadata_csum,^resize_inode,meta_bg",
        "-E", f"offset={root.end},nodiscard,lazy_journal_init=1,lazy_itable_init=1",
        root.image, f"{DATA_BYTES // MIB}M",
    )  # fmt: skip


@contextmanager
def loop_device(partition: Partition) -> Iterator[str]:
    bounds = ("--offset", partition.offset, "--sizelimit", partition.size)
    device = run("losetup", "--find", "--show", *bounds, partition.image).strip()
    with open(device, "rb"):
        # Detaching a device that is open only marks it: it goes when its last user does, however that ends.
        run("losetup", "--detach", device)
        yield device


def _edit_table(image: Path, *options: str, line: str) -> None:
    # --no-tell-kernel also spares a sync of every disk of the host.
    run("sfdisk", "--quiet", "--no-reread", "--no-tell-kernel", *options, image, stdin=line + "\n")
