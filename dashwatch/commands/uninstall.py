"""`dashwatch uninstall`: take the service off this board."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> None:
    from deploy.install import CONFIG, MODELS, STATE, uninstall
    from deploy.system import System
    from deploy.tools import require_root

    require_root("removing the service")
    uninstall(System())
    print(f"The service is removed. Kept: {STATE} (drives and calibration), {CONFIG} and {MODELS}.")
