import gzip
import hashlib
import io
import lzma
import random
import struct
import subprocess
import zipfile
from pathlib import Path

import pytest

from dashwatch.cli import main
from deploy.flash import disks, writing
from edge.errors import UserError

MIB = 1 << 20
TABLE = bytes(446) + struct.pack("<8xII", 2048, 8192) + bytes(48) + b"\x55\xaa"
DISK = (TABLE + random.Random(1).randbytes(4096) * 1280)[: 5 * MIB]
PACKED = lzma.compress(DISK, preset=0)
OLD = b"\xa5" * 6 * MIB


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sd-blob.img", content)
    return buffer.getvalue()


@pytest.fixture
def card(tmp_path):
    (tmp_path / "card").write_bytes(OLD)
    return tmp_path / "card"


@pytest.fixture
def image(tmp_path):
    (tmp_path / "os.img.xz").write_bytes(PACKED)
    return tmp_path / "os.img.xz"


@pytest.fixture
def loop(card, needs):
    needs("losetup", "lsblk", "mke2fs", root=True)
    device = subprocess.check_output(["losetup", "--find", "--show", card], text=True).strip()
    yield device
    subprocess.run(["losetup", "--detach", device], check=True)


def flash(*words):
    return main(["flash", *map(str, words)])


@pytest.mark.parametrize(
    ("name", "pack"),
    [("os.img", bytes), ("my OS.IMG.XZ", lambda _: PACKED), ("os.img.gz", gzip.compress), ("jetpack.zip", zipped)],
)
def test_writes_the_image_and_nothing_beyond_it(tmp_path, card, name, pack):
    (tmp_path / name).write_bytes(pack(DISK))
    assert flash(tmp_path / name, card, "--yes") == 0
    assert card.read_bytes() == DISK + OLD[len(DISK) :]


def test_an_empty_file_takes_the_images_size(image, card):
    card.write_bytes(b"")
    assert flash(image, card, "--yes") == 0
    assert card.read_bytes() == DISK


def test_an_earlier_systems_spare_gpt_is_erased(image, card):
    card.write_bytes(OLD[:-512] + b"EFI PART".ljust(512))
    assert flash(image, card, "--yes") == 0
    assert b"EFI PART" not in card.read_bytes()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("cut.img.xz", PACKED[:-40], "damaged"),
        ("flipped.img.xz", PACKED[:900] + bytes([PACKED[900] ^ 1]) + PACKED[901:], "damaged"),
        ("page.img.xz", b"<html>not found</html>", "damaged"),
        ("cut.img", DISK[: 3 * MIB], "ends before its last partition"),
        ("empty.img", b"", "is empty"),
        ("os.img.bmap", b"<bmap/>", "not a disk image"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_image_leaves_the_card_untouched(tmp_path, card, capsys, name, content, cause):
    (tmp_path / name).write_bytes(content)
    assert flash(tmp_path / name, card, "--yes") == 1
    assert cause in capsys.readouterr().err
    assert card.read_bytes() == OLD


@pytest.mark.parametrize(("hashed", "status"), [(PACKED, 0), (b"another image", 1)], ids=["same", "other"])
def test_a_checksum_beside_the_image_is_honoured(image, card, hashed, status):
    Path(f"{image}.sha256").write_text(f"{hashlib.sha256(hashed).hexdigest().upper()} *os.img.xz\r\n")
    assert flash(image, card, "--yes") == status
    assert (card.read_bytes() == OLD) == bool(status)


@pytest.mark.parametrize(("answer", "written"), [("", False), ("no\n", False), ("\n", False), ("Yes\n", True)])
def test_asks_first_and_shows_the_size(image, card, capsys, monkeypatch, answer, written):
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    assert flash(image, card) == (0 if written else 1)
    assert "6.3 MB" in capsys.readouterr().out
    assert (card.read_bytes() != OLD) == written


def test_refuses_targets_that_are_small_missing_or_the_image_itself(tmp_path, image, card, capsys):
    card.write_bytes(OLD[:MIB])
    causes = {card: "too small", tmp_path / "sdb": "does not exist", tmp_path: "neither a disk", image: "onto itself"}
    for target, cause in causes.items():
        assert flash(image, target, "--yes") == 1
        assert cause in capsys.readouterr().err
    assert (card.read_bytes(), image.read_bytes()) == (OLD[:MIB], PACKED)
    assert not (tmp_path / "sdb").exists()


def test_a_card_that_loses_data_fails_verification(image, card):
    checked = writing.check_image(image, lambda _: None)
    with writing.open_target(card) as target:
        writing.write_image(checked, target, lambda _: None)
        target.seek(len(DISK) - 1)
        target.write(bytes([DISK[-1] ^ 1]))
        with pytest.raises(UserError, match="does not read back"):
            writing.verify(checked, target, lambda _: None)


def test_an_interrupted_card_has_no_partition_table(image, card):
    def interrupt(_):
        raise KeyboardInterrupt

    checked = writing.check_image(image, lambda _: None)
    with writing.open_target(card) as target, pytest.raises(KeyboardInterrupt):
        writing.write_image(checked, target, interrupt)
    assert card.read_bytes()[:512] == bytes(512)


def row(path, rm=True, ro=False, size=32_000_000_000, mounts=(None,), children=()):
    fields = {
        "path": path,
        "type": "disk",
        "size": size,
        "vendor": "Generic ",
        "model": "SD Reader",
        "rm": rm,
        "ro": ro,
    }
    return fields | {"mountpoints": list(mounts), "children": list(children)}


ROOT_IN_A_VOLUME = [row("/dev/x2", children=[row("/dev/mapper/root", mounts=["/"])])]


@pytest.mark.parametrize(
    ("listed", "cause"),
    [
        (row("/dev/x", children=ROOT_IN_A_VOLUME), "running system"),
        (row("/dev/x", children=[row("/dev/x1", mounts=["[SWAP]"])]), "running system"),
        (row("/dev/x", children=[row("/dev/x1", mounts=["/media/me/bootfs"])]), "mounted at /media/me/bootfs"),
        (row("/dev/x", ro=True), "write-protected"),
    ],
)
def test_no_flag_allows_a_disk_in_use(listed, cause):
    with pytest.raises(UserError, match=cause):
        disks.refuse_unsafe(disks.disk_from_lsblk(listed), allow_fixed=True)


def test_lists_only_cards(monkeypatch, capsys):
    rows = [row("/dev/a", rm=False), row("/dev/b"), row("/dev/c", size=0), row("/dev/d", children=ROOT_IN_A_VOLUME)]
    monkeypatch.setattr(disks, "_lsblk", lambda: rows)
    assert flash() == 0
    assert capsys.readouterr().out == "/dev/b (Generic SD Reader, 32.0 GB)\n"


def test_a_fixed_device_needs_its_flag(image, card, loop, capsys):
    assert flash(image, loop, "--yes") == 1
    assert "--non-removable" in capsys.readouterr().err
    assert card.read_bytes() == OLD
    assert flash(image, loop, "--yes", "--non-removable") == 0
    assert card.read_bytes().startswith(DISK)


def test_a_mounted_device_and_its_file_are_refused(tmp_path, image, card, loop, capsys):
    folder = tmp_path / "mounted"
    folder.mkdir()
    subprocess.run(["mke2fs", "-qFt", "ext4", loop], check=True)
    subprocess.run(["mount", loop, folder], check=True)
    try:
        for target in (loop, card):
            assert flash(image, target, "--yes", "--non-removable") == 1
            assert f"mounted at {folder}" in capsys.readouterr().err
        with pytest.raises(UserError, match="in use"):
            writing.open_target(Path(loop))
    finally:
        subprocess.run(["umount", folder], check=True)
