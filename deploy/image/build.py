"""From a base system to a flashable image."""

import os
import secrets
import signal
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import msgspec

from deploy.image.access import HOTSPOT_ADDRESS, Access, grant_access
from deploy.image.appliance import forget_identity, make_appliance
from deploy.image.base import download_base, unpack
from deploy.image.mounting import mounted, runnable
from deploy.image.partitions import MIB, add_data_partition, grow_root, read_layout
from deploy.image.publish import publish
from deploy.install import CONFIG, install
from deploy.system import template
from deploy.tools import require_root, require_tools, say
from edge.config import load_config, to_toml
from edge.config.page import PageConfig
from edge.errors import UserError


@dataclass(frozen=True)
class Recipe:
    out: Path
    base: Path | None = None
    """None is the pinned Raspberry Pi OS Lite."""
    config: Path | None = None
    access: Access = Access()
    extra_mb: int = 2000
    """Added to the root file system: room for dashwatch, and for a second release during an upgrade."""
    xz_level: int = 6


def build(recipe: Recipe) -> list[Path]:
    if not recipe.out.name.endswith(".img.xz"):
        raise UserError(f"the image's name must end in .img.xz, which {recipe.out.name} does not")
    if recipe.base and recipe.base.resolve() == recipe.out.resolve():
        raise UserError("the image would replace its own base: give another name with -o")
    config_toml, page_url = settings_for(recipe)
    require_root("building an image")
    require_tools("sfdisk", "e2fsck", "mcopy", "bmaptool", "xz", "losetup", "unshare")
    import uv  # noqa: F401  Its absence should be reported now, not after the download.

    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    os.umask(0o022)
    recipe.out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".dashwatch-build-", dir=recipe.out.parent) as work:
        image = Path(work).resolve() / "card.raw"
        base = recipe.base or download_base()
        say(f"Unpacking {base.name}")
        unpack(base, image)
        is_pi = _customise(image, recipe, config_toml)
        say("Compressing")
        files = publish(image, recipe.out, recipe.xz_level, for_imager=is_pi)
    _hand_over(files, holds_secrets=page_url is not None)
    if page_url:
        say(f"The aiming page and the drives will be at {page_url}")
    return files


def settings_for(recipe: Recipe) -> tuple[str, str | None]:
    """The text of dashwatch.toml, and the aiming page's address if the unit will be on a wireless network."""
    config = load_config(recipe.config) if recipe.config else None
    access = recipe.access
    if not (access.wifi or access.hotspot):
        return (to_toml(config) if config else template("dashwatch.toml")), None
    page = config.page if config else PageConfig()
    page = msgspec.structs.replace(page, enabled=True, host="0.0.0.0", token=page.token or secrets.token_hex(8))
    url = f"http://{HOTSPOT_ADDRESS if access.hotspot else access.hostname + '.local'}:{page.port}/?token={page.token}"
    if config:
        return to_toml(msgspec.structs.replace(config, page=page)), url
    table = f'\n[page]\n# {url}\nenabled = true\nhost = "{page.host}"\ntoken = "{page.token}"\n'
    return template("dashwatch.toml") + table, url


def _customise(image: Path, recipe: Recipe, config_toml: str) -> bool:
    """Whether the image is laid out for a Raspberry Pi."""
    layout = read_layout(image)
    if not layout.boot and recipe.access != Access():
        raise UserError("JetPack asks for host name, user and Wi-Fi at its first boot: leave those options out")
    layout = grow_root(layout, recipe.extra_mb * MIB)
    with mounted(layout.root, image.with_name("root")) as system, runnable(system):
        if layout.boot and not system.has("/boot/firmware"):
            raise UserError("the base is too old: use Raspberry Pi OS bookworm or later")
        install(system)
        if not layout.boot:
            system.write(CONFIG, config_toml)
            return False
        say("Setting up the read-only system")
        make_appliance(system, layout.boot, config_toml)
        grant_access(system, recipe.access)
        forget_identity(system)
    if recipe.access.country:
        cmdline = layout.boot.read_fat("cmdline.txt").strip()
        layout.boot.write_fat("cmdline.txt", f"{cmdline} cfg80211.ieee80211_regdom={recipe.access.country}\n")
    add_data_partition(layout.root)
    return True


def _hand_over(files: list[Path], holds_secrets: bool) -> None:
    for file in files:
        if holds_secrets:
            file.chmod(0o600)
        if "SUDO_UID" in os.environ:
            os.chown(file, int(os.environ["SUDO_UID"]), int(os.environ["SUDO_GID"]))
