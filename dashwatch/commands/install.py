"""`dashwatch install`: set the service up on this board."""

import argparse
from pathlib import Path

from edge.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--base", type=Path, metavar="FILE", help="install into a copy of this JetPack SD image, as `image build` does"
    )
    parser.add_argument("-o", "--out", type=Path, metavar="FILE.img.xz", help="with --base: default dashwatch.img.xz")


def run(args: argparse.Namespace) -> None:
    if args.base:
        from deploy.image.build import Recipe, build

        print(*build(Recipe(args.out or Path("dashwatch.img.xz"), args.base)), sep="\n")
        return
    if args.out:
        raise UserError("--out names the image that --base makes; to install on this system, leave it out")
    from deploy.install import CONFIG, STATE, install
    from deploy.system import System
    from deploy.tools import require_root

    require_root("installing the service")
    install(System())
    print(f"The service is running. Settings: {CONFIG}. Drives: {STATE}/drives. Next: sudo dashwatch doctor")
