"""Checking an image, writing it and reading it back."""

import errno
import hashlib
import os
import struct
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from deploy.image_file import CHUNK_BYTES, check_against_checksum_file, read_image
from edge.errors import UserError

SECTOR = 512
# Often enough that the progress shown is the card's and not the cache's.
SYNC_BYTES = 16 * CHUNK_BYTES
GPT_BYTES = 33 * SECTOR

Advance = Callable[[int], None]


@dataclass(frozen=True)
class CheckedImage:
    path: Path
    size: int
    sha256: str
    """Size and hash are those of the uncompressed disk."""


def check_image(path: Path, advance: Advance) -> CheckedImage:
    """Reads all of it, so that a damaged image is refused while the card is still untouched."""
    digest, size, first_sector = hashlib.sha256(), 0, b""
    for chunk in read_image(path):
        first_sector = first_sector or chunk[:SECTOR]
        digest.update(chunk)
        size += len(chunk)
        advance(len(chunk))
    check_against_checksum_file(path)
    if not size:
        raise UserError(f"{path} is empty")
    if size < _partitioned_bytes(first_sector):
        raise UserError(f"{path} is damaged: it ends before its last partition does")
    return CheckedImage(path, size, digest.hexdigest())


def open_target(path: Path) -> BinaryIO:
    # The kernel refuses O_EXCL on a disk in use, also by another mount namespace, and lets nobody mount it meanwhile.
    exclusive = os.O_EXCL if path.is_block_device() else 0
    try:
        return open(os.open(path, os.O_RDWR | exclusive), "r+b")
    except PermissionError as error:
        raise UserError(f"no permission to write to {path}: run this with sudo") from error
    except OSError as error:
        if error.errno == errno.EBUSY:
            raise UserError(f"{path} is in use: unmount it first") from error
        raise


def write_image(image: CheckedImage, target: BinaryIO, advance: Advance) -> None:
    """The partition table is erased first and written last, so that a half-written card does not look bootable."""
    capacity = target.seek(0, os.SEEK_END)
    if capacity >= image.size + GPT_BYTES:
        # An earlier system's spare GPT would be taken for this one's.
        target.seek(capacity - GPT_BYTES)
        if b"EFI PART" in target.read():
            target.seek(capacity - GPT_BYTES)
            target.write(bytes(GPT_BYTES))
    chunks = read_image(image.path)
    head = next(chunks)
    target.seek(0)
    target.write(bytes(len(head)))
    _sync(target)
    for chunk in chunks:
        target.write(chunk)
        if target.tell() % SYNC_BYTES == 0:
            _sync(target)
        advance(len(chunk))
    _sync(target)
    target.seek(0)
    target.write(head)
    _sync(target)
    advance(len(head))


def verify(image: CheckedImage, target: BinaryIO, advance: Advance) -> None:
    if hasattr(os, "posix_fadvise"):
        # Otherwise the cache would answer, and the card would go unread.
        os.posix_fadvise(target.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    digest = hashlib.sha256()
    target.seek(0)
    for start in range(0, image.size, CHUNK_BYTES):
        chunk = target.read(min(CHUNK_BYTES, image.size - start))
        digest.update(chunk)
        advance(len(chunk))
    if digest.hexdigest() != image.sha256:
        raise UserError("the card does not read back what was written: it is worn out or counterfeit")


def _partitioned_bytes(first_sector: bytes) -> int:
    """How far the partitions of a master boot record reach; a GPT disk has one too, spanning it."""
    if first_sector[510:] != b"\x55\xaa":
        return 0
    extents = struct.iter_unpack("<8xII", first_sector[446:510])
    return SECTOR * max((start + count for start, count in extents if count != 0xFFFFFFFF), default=0)


def _sync(target: BinaryIO) -> None:
    target.flush()
    os.fsync(target.fileno())
