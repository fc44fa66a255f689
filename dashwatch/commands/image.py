"""`dashwatch image`: build an SD-card image, or prove the builder in an emulator."""

import argparse
import getpass
import os
import sys
from pathlib import Path

from edge.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    tasks = parser.add_subparsers(metavar="TASK", required=True)
    summary = "make a flashable image from Raspberry Pi OS Lite or JetPack"
    build = tasks.add_parser("build", help=summary, description=summary)
    build.set_defaults(run_task=_build)
    build.add_argument("-o", "--out", type=Path, default=Path("dashwatch.img.xz"), metavar="FILE.img.xz")
    build.add_argument("--base", type=Path, metavar="FILE", help="default: download the pinned Raspberry Pi OS Lite")
    build.add_argument("--config", type=Path, metavar="FILE", help="the dashwatch.toml to start with")
    build.add_argument("--hostname", type=str.lower, default="dashwatch", metavar="NAME")
    build.add_argument("--ssh-key", type=Path, metavar="FILE.pub", help="let this key log in as `owner`")
    build.add_argument("--wifi", metavar="NAME", help="join this network; password: asked, or $DASHWATCH_WIFI_PASSWORD")
    build.add_argument(
        "--hotspot", metavar="NAME", help="offer this network; password: asked, or $DASHWATCH_HOTSPOT_PASSWORD"
    )
    build.add_argument("--country", type=str.upper, metavar="CODE", help="where the Wi-Fi is used, such as GB")
    build.add_argument("--xz-level", type=int, choices=range(10), default=6, metavar="0..9", help="default 6")

    summary = "build an image on a Debian stand-in, boot it in QEMU and cut its power"
    prove = tasks.add_parser("prove", help=summary, description=summary)
    prove.set_defaults(run_task=_prove)
    prove.add_argument("--work", type=Path, metavar="DIR", help="for the base, the image and the console's output")
    prove.add_argument("--cuts", type=int, choices=range(1, 101), default=5, metavar="N", help="default 5")


def run(args: argparse.Namespace) -> None:
    args.run_task(args)


def _build(args: argparse.Namespace) -> None:
    from deploy.image.access import Access, Network, read_ssh_keys
    from deploy.image.build import Recipe, build

    access = Access(
        args.hostname,
        read_ssh_keys(args.ssh_key) if args.ssh_key else (),
        Network(args.wifi, _password("wifi", args.wifi)) if args.wifi is not None else None,
        Network(args.hotspot, _password("hotspot", args.hotspot)) if args.hotspot is not None else None,
        args.country,
    )
    print(*build(Recipe(args.out, args.base, args.config, access, xz_level=args.xz_level)), sep="\n")


def _prove(args: argparse.Namespace) -> None:
    from deploy.image.base import cache_folder
    from deploy.proof.story import prove

    prove(args.work or cache_folder() / "proof", args.cuts)


def _password(option: str, network: str) -> str:
    """Never an argument, which other users and the shell's history would see."""
    variable = f"DASHWATCH_{option.upper()}_PASSWORD"
    if variable in os.environ:
        return os.environ[variable]
    if not sys.stdin.isatty():
        raise UserError(f"--{option} needs a password: set {variable}")
    return getpass.getpass(f"Password for {network}: ")
