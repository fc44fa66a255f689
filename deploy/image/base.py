"""The system that an image starts from."""

import os
import shutil
import urllib.request
from pathlib import Path

from deploy import tools
from deploy.image_file import check_against_checksum_file, read_image, sha256_of
from edge.errors import UserError

PINNED_URL = (
    "https://downloads.raspberrypi.com/raspios_lite_arm64/images/"
    "raspios_lite_arm64-2026-06-19/2026-06-18-raspios-trixie-arm64-lite.img.xz"
)
PINNED_SHA256 = "acff736ca7945e3b305f07cda4abdb870910e12634991da69783611756e381b3"


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dashwatch"


def download_base(url: str = PINNED_URL, sha256: str = PINNED_SHA256) -> Path:
    path = cache_folder() / url.rpartition("/")[2]
    if path.exists() and sha256_of(path) == sha256:
        return path
    tools.say(f"Downloading {url}")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with urllib.request.urlopen(url, timeout=60) as response, path.open("wb") as file:
            shutil.copyfileobj(response, file)
    except OSError as error:
        raise UserError(f"could not download {url} ({error}); get it another way and pass it as --base") from error
    if sha256_of(path) != sha256:
        path.unlink()
        raise UserError(f"{url} does not have the pinned SHA-256 {sha256}")
    return path


def unpack(base: Path, image: Path) -> None:
    # Zeros are written too: a hole means "need not be flashed", and a file's zeros must be.
    with image.open("wb") as file:
        file.writelines(read_image(base))
    check_against_checksum_file(base)
