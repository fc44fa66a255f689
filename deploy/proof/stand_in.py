"""A Debian disk laid out as pi-gen lays out Raspberry Pi OS, which does not boot in QEMU itself."""

import lzma
import shutil
import tempfile
from pathlib import Path

from deploy.image.partitions import ALIGNMENT, MIB, SECTOR, read_layout
from deploy.system import System, template
from deploy.tools import run, say

SUITE = "trixie"
MIRROR = "http://deb.debian.org/debian"
PACKAGES = [
    "systemd", "systemd-sysv", "udev", "kmod", "dbus", "e2fsprogs", "dosfstools", "fdisk", "openssh-server", "sudo",
    "python3", "python3-venv", "python3-systemd", "alsa-utils", "v4l-utils",
]  # fmt: skip
BOOT_MODULES = ["virtio_blk", "crc32c_generic", "ext4"]
# vivid is the kernel's test camera, and i6300esb the emulated watchdog.
OTHER_MODULES = [
    "vivid", "i6300esb", "overlay", "vfat", "nls_cp437", "nls_ascii", "nls_utf8",
    "virtio_rng", "autofs4", "binfmt_misc",
]  # fmt: skip
DISK_ID = "da5a7c01"
BOOT_BYTES = 96 * MIB
CMDLINE = (
    f"console=serial0,115200 console=tty1 root=PARTUUID={DISK_ID}-02 rootfstype=ext4 fsck.repair=yes rootwait resize\n"
)
FILES = {
    "/etc/fstab": (
        "proc /proc proc defaults 0 0\n"
        f"PARTUUID={DISK_ID}-01 /boot/firmware vfat defaults 0 2\n"
        f"PARTUUID={DISK_ID}-02 / ext4 defaults,noatime 0 1\n"
    ),
    "/etc/hosts": "127.0.0.1 localhost\n127.0.1.1 raspberrypi\n",
    "/etc/machine-id": "0123456789abcdef0123456789abcdef\n",
    "/etc/modules-load.d/vivid.conf": "vivid\n",
    "/etc/modprobe.d/vivid.conf": "options vivid n_devs=1 node_types=0x1 num_inputs=1 input_types=0x0\n",
    # The guest has no network, so the proof talks to a shell on a virtual serial port.
    "/etc/systemd/system/proof-shell.service": (
        "[Service]\nExecStart=/bin/sh -c 'exec sh <>/dev/virtio-ports/proof >&0'\nRestart=always\n"
    ),
}


def stand_in_base(folder: Path) -> Path:
    """Each step's result is kept in `folder`, and reused."""
    base = folder / "base-arm64.img"
    if base.exists():
        return base
    lean = [
        "--dpkgopt=force-unsafe-io",
        *(f"--dpkgopt=path-exclude=/usr/share/{x}/*" for x in ("doc", "man", "locale")),
    ]
    root_tar = _bootstrap(folder / "root-arm64.tar", PACKAGES, "--variant=apt", *lean)
    # Only unpacked: installing a kernel under emulation takes longer than all the rest.
    kernel_packages = ["linux-image-arm64", "busybox-static"]
    kernel_tree = _bootstrap(folder / "kernel-arm64", kernel_packages, "--variant=extract")

    say("Assembling the stand-in base")
    with tempfile.TemporaryDirectory(dir=folder) as name:
        work = Path(name)
        system = System(work / "root")
        system.root.mkdir()
        run("tar", "--numeric-owner", "-xpf", root_tar, "-C", system.root)
        _furnish(system, kernel_tree)
        image = _partitioned(work / "base.img", system)
        boot = read_layout(image).boot
        assert boot
        run(
            "mkfs.vfat",
            "-F",
            "32",
            "-s",
            "1",
            "-n",
            "bootfs",
            "--offset",
            boot.offset // SECTOR,
            image,
            boot.size // 1024,
        )
        run("mcopy", "-i", boot.mtools_name, next(kernel_tree.glob("boot/vmlinuz-*")), "::kernel8.img")
        run("mcopy", "-i", boot.mtools_name, _initramfs(work, kernel_tree), "::initramfs8")
        boot.write_fat("cmdline.txt", CMDLINE)
        return image.rename(base)


def _bootstrap(target: Path, packages: list[str], *options: str) -> Path:
    if not target.exists():
        say(f"Bootstrapping {target.name}")
        partial = target.with_name(f"partial-{target.name}")
        shutil.rmtree(partial, ignore_errors=True)
        run("mmdebstrap", "--arch=arm64", *options, f"--include={','.join(packages)}", SUITE, partial, MIRROR)
        partial.rename(target)
    return target


def _furnish(system: System, kernel_tree: Path) -> None:
    """Its machine id, host keys, root password and enabled SSH are there for the build to remove."""
    for path, text in FILES.items():
        system.write(path, text)
    system.path("/etc/shadow").write_text(system.read("/etc/shadow").replace("root:*:", "root:$6$stand$in:"))
    system.path("/boot/firmware").mkdir()
    modules = _modules_folder(kernel_tree)
    for file in [*modules.glob("modules.*"), *_with_dependencies(modules, OTHER_MODULES)]:
        copy = system.root / file.relative_to(kernel_tree)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    run("depmod", "--basedir", system.root, modules.name)


def _partitioned(image: Path, system: System) -> Path:
    root_offset = ALIGNMENT + BOOT_BYTES
    root_mib = (int(run("du", "-sm", system.root).split()[0]) * 5 // 4 + 64) // 8 * 8
    run("truncate", "--size", root_offset + root_mib * MIB, image)
    table = f"label: dos\nlabel-id: 0x{DISK_ID}\n"
    table += f"{ALIGNMENT // SECTOR},{BOOT_BYTES // SECTOR},c\n{root_offset // SECTOR},,L\n"
    run("sfdisk", "--no-reread", "--no-tell-kernel", image, stdin=table)
    contents = ("-L", "rootfs", "-d", system.root, "-E", f"offset={root_offset}")
    run("mke2fs", "-qF", "-t", "ext4", "-T", "default", *contents, image, f"{root_mib}M")
    return image


def _initramfs(work: Path, kernel_tree: Path) -> Path:
    tree = System(work / "initramfs")
    tree.write("/init", template("stand-in-initramfs.sh"), 0o755)
    for folder in ("/bin", "/modules"):
        tree.path(folder).mkdir()
    shutil.copy(kernel_tree / "usr/bin/busybox", tree.path("/bin/busybox"))
    for order, module in enumerate(_with_dependencies(_modules_folder(kernel_tree), BOOT_MODULES)):
        tree.path(f"/modules/{order:02}.ko").write_bytes(lzma.decompress(module.read_bytes()))
    names = "\n".join(str(path.relative_to(tree.root)) for path in sorted(tree.root.rglob("*")))
    run(
        "cpio", "--create", "--format=newc", "--directory", tree.root, "--file", work / "initramfs8", stdin=names + "\n"
    )
    return work / "initramfs8"


def _modules_folder(kernel_tree: Path) -> Path:
    return next(kernel_tree.glob("usr/lib/modules/*"))


def _with_dependencies(modules: Path, names: list[str]) -> list[Path]:
    """In the order in which they load. One that has no file is built into the kernel."""
    file_of = {path.name.removesuffix(".ko.xz").replace("-", "_"): path for path in modules.rglob("*.ko.xz")}
    ordered: list[Path] = []

    def add(name: str) -> None:
        file = file_of.get(name.replace("-", "_"))
        if file and file not in ordered:
            for dependency in run("modinfo", "--field=depends", file).strip().split(","):
                add(dependency)
            ordered.append(file)

    for name in names:
        add(name)
    return ordered
