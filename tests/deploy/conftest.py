import os
import shutil
import subprocess

import pytest

MIB = 1 << 20


@pytest.fixture
def needs():
    def needs(*tools, root=False):
        if missing := [tool for tool in tools if not shutil.which(tool)]:
            pytest.skip(f"needs {', '.join(missing)}")
        if root and (os.geteuid() != 0 or not os.access("/dev/loop-control", os.W_OK)):
            pytest.skip("needs root and loop devices")

    return needs


@pytest.fixture
def make_base(tmp_path, needs):
    """A small disk with the partitions of Raspberry Pi OS or of JetPack, and a root that holds /etc/hostname."""
    needs("sfdisk", "mke2fs", "mkfs.vfat", "mcopy")

    def make(kind="pi"):
        image, tree = tmp_path / f"{kind} 2.img", tmp_path / f"{kind}-tree"
        for folder in ("etc", "dev", "run", "tmp", "proc"):
            (tree / folder).mkdir(parents=True)
        (tree / "etc/hostname").write_text("base\n")
        image.write_bytes(bytes(17 * MIB))
        tables = {
            "pi": "label: dos\n2048,14336,c\n16384,16384,L\n",
            "jetson": "label: gpt\nstart=16384, size=16384, name=APP\nstart=2048, size=14336, name=esp\n",
        }
        quietly = {"check": True, "capture_output": True}
        subprocess.run(["sfdisk", "--no-tell-kernel", image], input=tables[kind].encode(), **quietly)
        subprocess.run(["mkfs.vfat", "--offset", "2048", image, "7168"], **quietly)
        subprocess.run(["mke2fs", "-Ft", "ext4", "-d", tree, "-E", f"offset={8 * MIB}", image, "8M"], **quietly)
        return image

    return make
