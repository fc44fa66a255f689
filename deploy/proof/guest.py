"""A flashed card, booted in QEMU."""

import select
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from deploy.image.partitions import Partition
from deploy.tools import DIE_WITH_PARENT, run
from edge.errors import UserError

# Of the host's time: emulation on a busy host is very slow.
PATIENCE_S = 1200
# The guest's clock counts instructions, so that a busy host cannot trip the service's real time-outs.
BOARD = ("qemu-system-aarch64", "-M", "virt", "-cpu", "cortex-a72", "-icount", "shift=0")
END_MARK = b"\n--end of reply--\n"


class Guest:
    def __init__(self, qemu: "subprocess.Popen[bytes]", console: Path) -> None:
        self._qemu = qemu
        self._console = console

    def ask_bytes(self, command: str) -> bytes:
        """What a shell command prints, as root."""
        requests, replies = self._qemu.stdin, self._qemu.stdout
        assert requests and replies
        requests.write(f"({command}) </dev/null 2>&1; printf '%s' '{END_MARK.decode()}'\n".encode())
        reply, deadline = bytearray(), time.monotonic() + PATIENCE_S
        while not reply.endswith(END_MARK):
            ready, _, _ = select.select([replies], [], [], max(0, deadline - time.monotonic()))
            chunk = replies.read(1 << 16) if ready else b""
            if not chunk:
                raise UserError(f"the guest did not answer `{command}`: see {self._console}")
            reply += chunk
        return bytes(reply.removesuffix(END_MARK))

    def ask(self, command: str) -> str:
        return self.ask_bytes(command).decode(errors="replace").strip()


@contextmanager
def powered(boot: Partition, console: Path) -> Iterator[Guest]:
    """Leaving the block cuts the power. Kernel and parameters come from the card, as a Pi's firmware takes them."""
    kernel, initramfs = console.with_name("kernel8.img"), console.with_name("initramfs8")
    for file in (kernel, initramfs):
        run("mcopy", "-n", "-i", boot.mtools_name, f"::{file.name}", file)
    parameters = [word for word in boot.read_fat("cmdline.txt").split() if not word.startswith("console=")]
    parameters += ["console=ttyAMA0", "systemd.wants=proof-shell.service"]
    command = [
        *BOARD, "-m", "1024", "-nodefaults", "-nic", "none", "-display", "none", "-no-reboot",
        "-kernel", str(kernel), "-initrd", str(initramfs), "-append", " ".join(parameters),
        "-drive", f"file={str(boot.image).replace(',', ',,')},format=raw,if=virtio", "-serial", f"file:{console}",
        "-device", "i6300esb", "-device", "virtio-rng-pci", "-device", "virtio-serial-pci",
        "-chardev", "stdio,id=shell,signal=off", "-device", "virtserialport,chardev=shell,name=proof",
    ]  # fmt: skip
    with subprocess.Popen(
        [*DIE_WITH_PARENT, *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as qemu:
        try:
            yield Guest(qemu, console)
        finally:
            qemu.kill()
