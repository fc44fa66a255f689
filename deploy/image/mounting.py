"""Working inside an image's root file system, in a way that cannot leave a mount behind."""

import ctypes
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from deploy.image.partitions import Partition, loop_device
from deploy.system import System
from deploy.tools import ToolFailed, run
from edge.errors import UserError

CLONE_NEWNS = 0x20000
# Package scripts get these and no others; above all, none of the host's disks.
DEVICE_MINORS = {"null": 3, "zero": 5, "full": 7, "random": 8, "urandom": 9}


@contextmanager
def mounted(partition: Partition, folder: Path) -> Iterator[System]:
    _make_mounts_private()
    folder.mkdir()
    with loop_device(partition) as device:
        run("mount", "-t", "ext4", device, folder)
        try:
            yield System(folder)
            # Free blocks become holes, which neither compress slowly nor need flashing.
            run("sync", "--file-system", folder)
            run("fstrim", folder, accept=(0, 1))
        finally:
            run("umount", "--recursive", folder)


@contextmanager
def runnable(system: System) -> Iterator[None]:
    """Lets the image's own programs, apt among them, run on this host."""
    for folder in ("/dev", "/run", "/tmp"):
        run("mount", "-t", "tmpfs", "tmpfs", system.path(folder))
    for name, minor in DEVICE_MINORS.items():
        os.mknod(system.path(f"/dev/{name}"), stat.S_IFCHR, os.makedev(1, minor))
        system.path(f"/dev/{name}").chmod(0o666)
    system.link("/dev/fd", "/proc/self/fd")
    try:
        system.run("true")
    except ToolFailed as error:
        raise UserError(f"the image's programs do not run here ({error}): sudo apt install qemu-user-static") from error
    with ExitStack() as stack:
        stack.enter_context(system.temporarily("/etc/resolv.conf", Path("/etc/resolv.conf").read_text()))
        stack.enter_context(system.temporarily("/usr/sbin/policy-rc.d", "#!/bin/sh\nexit 101\n", 0o755))
        # An initramfs made here would be for the host's hardware.
        stack.enter_context(system.temporarily("/etc/initramfs-tools/update-initramfs.conf", "update_initramfs=no\n"))
        yield
    system.run("apt-get", "clean")


def _make_mounts_private() -> None:
    """From here on, this process's mounts are invisible to the host and vanish with it, even if it is killed."""
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNS):
        raise UserError(f"cannot mount here ({os.strerror(ctypes.get_errno())}); a container must be privileged")
    run("mount", "--make-rprivate", "/")
