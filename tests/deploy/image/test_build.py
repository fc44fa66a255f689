import hashlib
import json
import lzma
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from dashwatch.cli import main
from deploy.image.access import Access, Network
from deploy.image.base import download_base, unpack
from deploy.image.build import Recipe, settings_for
from deploy.image.partitions import DATA_BYTES, MIB, add_data_partition, grow_root, loop_device, read_layout
from deploy.image.publish import publish
from deploy.tools import run
from edge.config import Config, load_config
from edge.errors import UserError

HOLD_MOUNTED = """
import sys
from pathlib import Path
from deploy.image.mounting import mounted
from deploy.image.partitions import read_layout
from deploy.tools import run
image = Path(sys.argv[1])
with mounted(read_layout(image).root, image.with_name("root")) as system:
    run("sh", "-c", 'cd "$1" && touch "$2" && exec sleep 600', "sh", system.root, image.with_name("ready"))
"""


def eventually(condition):
    for _ in range(1200):
        if condition():
            return True
        time.sleep(0.05)
    return False


def loops_under(folder):
    return [line for line in run("losetup", "--list").splitlines() if str(folder) in line]


@pytest.mark.parametrize(("kind", "root_number"), [("pi", 2), ("jetson", 1)])
def test_the_root_grows_with_its_files(make_base, needs, kind, root_number):
    needs("losetup", "debugfs", root=True)
    layout = grow_root(read_layout(make_base(kind)), 20 * MIB)
    assert (layout.root.number, layout.root.size, layout.boot is None) == (root_number, 32 * MIB, kind == "jetson")
    assert "No errors detected" in run("sfdisk", "--verify", layout.root.image)
    with loop_device(layout.root) as device:
        assert run("debugfs", "-R", "cat /etc/hostname", device) == "base\n"
        assert "Block count:              32768" in run("dumpe2fs", "-h", device)


def test_the_data_partition_follows_the_root_and_has_no_holes(make_base):
    root = read_layout(make_base()).root
    run("truncate", "--size", root.end, root.image)
    add_data_partition(root)
    third = json.loads(run("sfdisk", "--json", root.image))["partitiontable"]["partitions"][2]
    assert (third["start"] * 512, third["size"] * 512) == (root.end, DATA_BYTES)
    run("e2fsck", "-fn", f"{root.image}?offset={root.end}")
    assert root.image.stat().st_blocks * 512 >= DATA_BYTES


def test_boot_files_are_replaced_byte_for_byte(make_base):
    boot = read_layout(make_base()).boot
    boot.write_fat("dashwatch.toml", "a much longer first text\n")
    boot.write_fat("dashwatch.toml", "é\r\n")
    assert subprocess.check_output(["mtype", "-i", boot.mtools_name, "::dashwatch.toml"]) == "é\r\n".encode()


def test_other_bases_are_refused(make_base, tmp_path):
    (tmp_path / "blank.img").write_bytes(bytes(MIB))
    with pytest.raises(UserError, match="no partition table"):
        read_layout(tmp_path / "blank.img")
    base = make_base()
    run("sfdisk", "--no-tell-kernel", "--part-type", base, 1, "83")
    with pytest.raises(UserError, match="neither Raspberry Pi OS"):
        read_layout(base)
    run("truncate", "--size", 12 * MIB, base)
    with pytest.raises(UserError, match="cut short"):
        read_layout(base)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_build_leaves_no_mount_or_loop_device(make_base, needs, tmp_path, stop):
    needs("losetup", root=True)
    # A shell's background jobs inherit an ignored SIGINT.
    script = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n" + HOLD_MOUNTED
    with subprocess.Popen([sys.executable, "-c", script, make_base()], stderr=subprocess.DEVNULL) as build:
        try:
            assert eventually((tmp_path / "ready").exists)
            assert loops_under(tmp_path)
            assert str(tmp_path) not in Path("/proc/self/mounts").read_text()
        finally:
            build.send_signal(stop)
    assert eventually(lambda: not loops_under(tmp_path))


def test_a_failed_build_leaves_nothing(make_base, needs, tmp_path):
    needs("losetup", "bmaptool", "xz", root=True)
    pytest.importorskip("uv")
    words = ["image", "build", "--base", make_base(), "-o", tmp_path / "out/unit.img.xz"]
    done = subprocess.run([sys.executable, "-m", "dashwatch", *words], capture_output=True, text=True)
    assert done.returncode == 1
    assert "the image's programs do not run here" in done.stderr
    assert not list((tmp_path / "out").iterdir())
    assert eventually(lambda: not loops_under(tmp_path))


def test_the_published_files_agree_with_each_other(tmp_path, needs):
    needs("bmaptool", "xz")
    content = b"boot" * 1024 + bytes(MIB) + b"root" * 1024
    (tmp_path / "base.img.xz").write_bytes(lzma.compress(content))
    (tmp_path / "work").mkdir()
    unpack(tmp_path / "base.img.xz", tmp_path / "work/card.raw")
    out = tmp_path / "my v1.2.img.xz"
    files = publish(tmp_path / "work/card.raw", out, xz_level=0, for_imager=True)
    endings = [".img.xz", ".img.bmap", ".img.xz.sha256", ".rpi-imager-manifest"]
    assert files == [tmp_path / f"my v1.2{ending}" for ending in endings]

    subprocess.run(["sha256sum", "--check", files[2]], cwd=tmp_path, check=True)
    assert "<MappedBlocksCount> 258 " in files[1].read_text(), "a file's zeros must reach the card too"
    run("bmaptool", "copy", out, tmp_path / "card")
    assert (tmp_path / "card").read_bytes() == content
    (entry,) = json.loads(files[3].read_text())["os_list"]
    assert (entry["extract_size"], entry["extract_sha256"]) == (len(content), hashlib.sha256(content).hexdigest())
    assert entry["image_download_sha256"] == hashlib.sha256(out.read_bytes()).hexdigest()
    assert (entry["url"], entry["init_format"]) == (out.as_uri(), "cloudinit-rpi")


def test_a_download_must_have_the_pinned_checksum_and_is_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    source, sha256 = tmp_path / "os.img.xz", hashlib.sha256(b"release").hexdigest()
    with pytest.raises(UserError, match="--base"):
        download_base(source.as_uri(), sha256)
    source.write_bytes(b"something else")
    with pytest.raises(UserError, match="pinned SHA-256"):
        download_base(source.as_uri(), sha256)
    source.write_bytes(b"release")
    download_base(source.as_uri(), sha256)
    source.unlink()
    assert download_base(source.as_uri(), sha256).read_bytes() == b"release"


def loaded(text, tmp_path):
    (tmp_path / "written.toml").write_text(text)
    return load_config(tmp_path / "written.toml")


def test_the_template_holds_defaults_and_valid_suggestions(tmp_path):
    text, page_url = settings_for(Recipe(Path("unit.img.xz")))
    assert (loaded(text, tmp_path), page_url) == (Config(), None)
    uncommented = "\n".join(line.removeprefix("# ") if " = " in line else line for line in text.splitlines())
    assert loaded(uncommented, tmp_path).road.height_m == 1.3


@pytest.mark.parametrize("own_settings", [None, "[road]\nheight_m = 2.0\n[page]\nport = 9000\n"])
def test_a_hotspot_turns_the_page_on_with_a_token_of_its_own(tmp_path, own_settings):
    (tmp_path / "own.toml").write_text(own_settings or "")
    access = Access(hotspot=Network("car", "long enough"), country="GB")
    recipe = Recipe(Path("unit.img.xz"), config=own_settings and tmp_path / "own.toml", access=access)
    text, page_url = settings_for(recipe)
    config = loaded(text, tmp_path)
    assert (config.page.enabled, config.page.host, config.road.height_m) == (True, "0.0.0.0", own_settings and 2.0)
    assert page_url == f"http://10.42.0.1:{9000 if own_settings else 8420}/?token={config.page.token}"
    assert settings_for(recipe)[1] != page_url


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["-o", "unit.iso"], "must end in .img.xz"),
        (["--base", "dashwatch.img.xz"], "its own base"),
        (["--hostname", "my car"], "no host name"),
        (["--wifi", "home"], "needs --country"),
        (["--wifi", "home", "--country", "Britain"], "no country code"),
        (["--hotspot", "car", "--country", "gb"], "8 to 63 characters"),
    ],
)
def test_bad_options_are_refused_before_any_work(tmp_path, monkeypatch, capsys, words, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DASHWATCH_WIFI_PASSWORD", "long enough")
    monkeypatch.setenv("DASHWATCH_HOTSPOT_PASSWORD", "")
    assert main(["image", "build", "--base", "absent.img", *words]) == 1
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
