"""Reading a disk image that may be compressed, and noticing when it is damaged."""

import gzip
import hashlib
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from edge.errors import UserError

CHUNK_BYTES = 4 << 20
SUFFIXES = (".img", ".xz", ".gz", ".zip")


def read_image(path: Path) -> Iterator[bytes]:
    """The disk's bytes, in chunks."""
    if not path.is_file():
        raise UserError(f"{path} is not an image file" if path.exists() else f"{path} does not exist")
    if path.suffix.lower() not in SUFFIXES:
        raise UserError(f"{path} is not a disk image: its name should end in {', '.join(SUFFIXES)}")
    try:
        with _open(path) as file:
            while chunk := file.read(CHUNK_BYTES):
                yield chunk
    except (EOFError, lzma.LZMAError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise UserError(f"{path} is damaged ({error}): download or build it again") from error


def sha256_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            digest.update(chunk)
    return digest.hexdigest()


def checksum_path(image: Path) -> Path:
    return image.with_name(image.name + ".sha256")


def check_against_checksum_file(image: Path) -> None:
    checksum = checksum_path(image)
    if checksum.exists() and sha256_of(image) not in checksum.read_text(errors="replace").lower():
        raise UserError(f"{image} is damaged: it does not match {checksum.name}")


def _open(path: Path) -> IO[bytes]:
    match path.suffix.lower():
        case ".xz":
            return lzma.open(path)
        case ".gz":
            return cast(IO[bytes], gzip.open(path))
        case ".zip":
            with zipfile.ZipFile(path) as archive:
                images = [name for name in archive.namelist() if name.lower().endswith(".img")]
                if len(images) != 1:
                    raise UserError(f"{path} should hold one .img file, but holds {len(images)}")
                return archive.open(images[0])
    return path.open("rb")
