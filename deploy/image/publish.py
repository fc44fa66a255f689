"""The files that a build hands over: the compressed image, its block map, its checksum and Imager's manifest."""

import datetime
import json
from pathlib import Path

from deploy.image_file import checksum_path, sha256_of
from deploy.tools import run
from edge import VERSION

IMAGER_DEVICES = {"Raspberry Pi 5": "pi5-64bit", "Raspberry Pi 4": "pi4-64bit"}


def publish(image: Path, out: Path, xz_level: int, for_imager: bool) -> list[Path]:
    """They are made beside `image` and then moved, so that an interrupted build leaves none half-written."""
    packed = image.with_name(out.name)
    block_map = packed.with_suffix(".bmap")
    run("bmaptool", "create", "--output", block_map, image)
    run("xz", "--keep", "--threads=0", "--memlimit-compress=50%", f"-{xz_level}", image)
    image.with_name(image.name + ".xz").rename(packed)
    packed_sha256 = sha256_of(packed)
    checksum_path(packed).write_text(f"{packed_sha256}  {out.name}\n", encoding="utf-8")
    files = [packed, block_map, checksum_path(packed)]
    if for_imager:
        manifest = packed.with_suffix("").with_suffix(".rpi-imager-manifest")
        manifest.write_text(json.dumps(_imager_manifest(image, packed, packed_sha256, out), indent=2) + "\n")
        files.append(manifest)
    return [file.replace(out.with_name(file.name)) for file in files]


def _imager_manifest(image: Path, packed: Path, packed_sha256: str, out: Path) -> dict[str, object]:
    devices = [
        {"name": name, "description": "", "tags": [tag], "matching_type": "exclusive"}
        for name, tag in IMAGER_DEVICES.items()
    ]
    entry = {
        "name": f"dashwatch {VERSION}",
        "description": "Driver assistance from one or two cameras",
        "icon": "",
        "url": out.resolve().as_uri(),
        "release_date": datetime.date.today().isoformat(),
        "extract_size": image.stat().st_size,
        "extract_sha256": sha256_of(image),
        "image_download_size": packed.stat().st_size,
        "image_download_sha256": packed_sha256,
        "devices": list(IMAGER_DEVICES.values()),
        # Without this Imager does not offer its settings for user, Wi-Fi and SSH.
        "init_format": "cloudinit-rpi",
    }
    return {"imager": {"devices": devices}, "os_list": [entry]}
