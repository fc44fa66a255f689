"""`dashwatch doctor`: is this unit ready for a drive?"""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="a TOML configuration")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each finding")


def run(args: argparse.Namespace) -> int:
    import msgspec

    from deploy.doctor import examine

    failed = False
    for finding in examine(args.config):
        failed |= finding.status == "failed"
        if args.json:
            print(msgspec.json.encode(finding).decode())
            continue
        print(f"{finding.status:8} {finding.subject:14} {finding.detail}", flush=True)
        if finding.fix:
            print(f"{'':23} fix: {finding.fix}")
    return int(failed)
