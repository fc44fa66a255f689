"""Running the host's programs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from edge.errors import UserError

PACKAGE_OF_TOOL = {
    "bmaptool": "bmap-tools", "cpio": "cpio", "depmod": "kmod", "e2fsck": "e2fsprogs", "losetup": "mount",
    "mcopy": "mtools", "mkfs.vfat": "dosfstools", "mmdebstrap": "mmdebstrap", "qemu-system-aarch64": "qemu-system-arm",
    "sfdisk": "fdisk", "unshare": "util-linux", "xz": "xz-utils",
}  # fmt: skip
# A build that is killed outright must not leave a child holding its mounts.
DIE_WITH_PARENT = ("setpriv", "--pdeathsig", "KILL")


class ToolFailed(UserError):
    """A program ended with an error. All that it printed has gone to stderr."""


def run(*words: str | Path | int, stdin: str = "", name: str | None = None, accept: tuple[int, ...] = (0,)) -> str:
    """The program's output. `name` stands for it in an error."""
    done = subprocess.run(
        [*DIE_WITH_PARENT, *map(str, words)], input=stdin, capture_output=True, text=True, errors="replace"
    )
    if done.returncode not in accept:
        *earlier, last = (done.stdout + done.stderr).strip().splitlines() or [f"status {done.returncode}"]
        for line in earlier:
            print(line, file=sys.stderr)
        raise ToolFailed(f"{name or words[0]} failed: {last}")
    return done.stdout


def require_root(action: str) -> None:
    if sys.platform != "linux":
        raise UserError(f"{action} needs Linux")
    if os.geteuid() != 0:
        raise UserError(f"{action} needs root: run it again with sudo and the full path of this dashwatch")


def require_tools(*tools: str) -> None:
    if missing := sorted({PACKAGE_OF_TOOL[tool] for tool in tools if not shutil.which(tool)}):
        raise UserError(f"some programs are missing: sudo apt install {' '.join(missing)}")


def say(step: str) -> None:
    print(step, file=sys.stderr, flush=True)
