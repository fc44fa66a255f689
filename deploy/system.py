"""An operating system to change: the running one, or the mounted root of an image."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from deploy import tools
from edge.errors import UserError

Board = Literal["pi", "jetson", "other"]
FILES = Path(__file__).parent / "files"
# A Pi 4's. On qemu-user 7.2's default processor, numpy's matrix products come out wrong.
EMULATED_CPU = "QEMU_CPU=cortex-a72"
CLEAN_ENVIRONMENT = ("env", "-i", "PATH=/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL=C.UTF-8", "HOME=/root", EMULATED_CPU)


def template(name: str) -> str:
    return (FILES / name).read_text(encoding="utf-8")


@dataclass(frozen=True)
class System:
    root: Path = Path("/")

    @property
    def is_running(self) -> bool:
        return self.root == Path("/")

    @property
    def board(self) -> Board:
        if self.has("/etc/rpi-issue"):
            return "pi"
        return "jetson" if self.has("/etc/nv_tegra_release") else "other"

    def path(self, inside: str) -> Path:
        path = self.root / inside.lstrip("/")
        # Seen from the host, an absolute link in an image points at the host's own files.
        if not path.parent.resolve().is_relative_to(self.root.resolve()):
            raise UserError(f"{inside} is behind a link that leads out of the image")
        return path

    def has(self, inside: str) -> bool:
        path = self.path(inside)
        return path.is_symlink() or path.exists()

    def read(self, inside: str) -> str:
        return self.path(inside).read_text(encoding="utf-8")

    def write(self, inside: str, text: str, mode: int = 0o644) -> None:
        with self._replacing(inside) as new:
            new.touch(mode=0o600)
            new.write_text(text, encoding="utf-8")
            new.chmod(mode)

    def link(self, inside: str, target: str) -> None:
        with self._replacing(inside) as new:
            new.symlink_to(target)

    def remove(self, inside: str) -> None:
        self.path(inside).unlink(missing_ok=True)

    @contextmanager
    def temporarily(self, inside: str, text: str, mode: int = 0o644) -> Iterator[None]:
        path = self.path(inside)
        original = path.rename(path.with_name(path.name + ".original")) if self.has(inside) else None
        self.write(inside, text, mode)
        try:
            yield
        finally:
            path.unlink()
            if original:
                original.rename(path)

    def run(self, *words: str, stdin: str = "", name: str | None = None, accept: tuple[int, ...] = (0,)) -> str:
        # In a process namespace of its own, whatever the command leaves running ends with it.
        enter = ("unshare", "--pid", "--fork", "--kill-child", "--mount-proc", f"--root={self.root}", "--wd=/")
        prefix = () if self.is_running else (*CLEAN_ENVIRONMENT, *enter)
        return tools.run(*prefix, *words, stdin=stdin, name=name or words[0], accept=accept)

    def has_unit(self, unit: str) -> bool:
        return self.has(f"/usr/lib/systemd/system/{unit}")

    def add_packages(self, packages: list[str]) -> None:
        """Needs no network when they are all there."""
        listing = self.run("dpkg-query", "--show", "--showformat=${db:Status-Status}:${Package}\n").split()
        if missing := [package for package in packages if f"installed:{package}" not in listing]:
            tools.say(f"Installing {', '.join(missing)}")
            # One unreachable source is no reason to stop: JetPack's own is a placeholder until its first boot.
            self.run("apt-get", "update", accept=(0, 100))
            install = ("apt-get", "install", "--yes", "--no-install-recommends", *missing)
            self.run("env", "DEBIAN_FRONTEND=noninteractive", *install, name="apt-get")

    @contextmanager
    def _replacing(self, inside: str) -> Iterator[Path]:
        path = self.path(inside)
        path.parent.mkdir(parents=True, exist_ok=True)
        new = path.with_name(f".{path.name}.new")
        new.unlink(missing_ok=True)
        yield new
        new.replace(path)
