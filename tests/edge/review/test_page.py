import io
import json
import socket
import zipfile
from http.client import HTTPConnection

import numpy as np
import pytest

from edge.config.page import PageConfig
from edge.logs import drives
from edge.logs.reader import open_drive
from edge.results import Calibration, Event
from edge.review import live_view
from edge.review.page import AimingPage
from edge.review.page_token import TOKEN_FILE, page_link, required_token
from tests.edge.logs.traffic import frames, write_drive

TOKEN = "a-token-of-my-own"
PICTURE = np.full((360, 640, 3), 90, np.uint8)


@pytest.fixture
def page(tmp_path):
    with AimingPage(PageConfig(port=0, token=TOKEN), tmp_path / "drives") as page:
        yield page


def get(page, path, token=TOKEN, **headers):
    connection = HTTPConnection(*page.server_address)
    connection.request("GET", f"{path}?token={token}", headers=headers)
    response = connection.getresponse()
    return response.status, response.read()


def show_both(page):
    for events in frames(0.05):
        page.show(events[0].camera, PICTURE, events, (1280, 720))


def test_it_is_off_and_on_loopback_by_default():
    assert (PageConfig().enabled, PageConfig().host) == (False, "127.0.0.1")


def test_beyond_loopback_each_unit_makes_a_private_token(tmp_path):
    public = PageConfig(host="0.0.0.0")
    token = required_token(public, tmp_path / "one")
    assert required_token(public, tmp_path / "one") == token != required_token(public, tmp_path / "other")
    assert (tmp_path / "one" / TOKEN_FILE).stat().st_mode & 0o777 == 0o600
    assert page_link(public, tmp_path / "one").endswith(f":8420/?token={token}")
    (tmp_path / "one" / TOKEN_FILE).write_bytes(bytes(25))
    assert required_token(public, tmp_path / "one").isalnum()


def test_everything_needs_the_token(page):
    show_both(page)
    drive = write_drive(page.folder, [])
    for path in ("/", "/state", "/road.jpg", "/cabin.jpg", "/drives", f"/drives/{drive.name}/log.zip"):
        assert [get(page, path, token)[0] for token in (TOKEN, "", TOKEN[:-1], "%ff")] == [200, 403, 403, 403]
    assert TOKEN not in page.url


def test_without_a_token_it_answers_only_to_loopback_names(tmp_path):
    with AimingPage(PageConfig(port=0), tmp_path) as page:
        assert [get(page, "/", "", Host=host)[0] for host in ("localhost:1", "site.example", "[")] == [200, 403, 403]
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(page.server_address)


def test_downloads_hold_the_drive_and_nothing_else(page, tmp_path):
    drive, outside = write_drive(page.folder, frames(1)), write_drive(tmp_path / "outside", [])
    drives.video_path(drive, "road", 0).write_text("video")
    drives.log_path(drive, 1).symlink_to(outside / "00000.zst")
    (drive / "notes.txt").touch()
    (page.folder / outside.name).symlink_to(outside)
    assert [listed["name"] for listed in json.loads(get(page, "/drives")[1])] == [drive.name]
    log, whole = (zipfile.ZipFile(io.BytesIO(get(page, f"/drives/{drive.name}/{n}.zip")[1])) for n in ("log", "all"))
    assert log.namelist() == [f"{drive.name}/00000.zst"] and len(whole.namelist()) == 2
    whole.extractall(tmp_path / "phone")
    assert open_drive(tmp_path / "phone" / drive.name).closed
    for name in (outside.name, "..", f"../outside/{outside.name}", f"..%2Foutside%2F{outside.name}", "", TOKEN_FILE):
        assert get(page, f"/drives/{name}/all.zip")[0] == get(page, f"/{name}x")[0] == 404


def test_nothing_is_drawn_until_somebody_asks_and_never_on_the_frame(page, monkeypatch):
    encoded = []
    monkeypatch.setattr(live_view, "to_jpeg", lambda picture: encoded.append(picture) or b"jpeg")
    assert get(page, "/road.jpg")[0] == 204
    show_both(page)
    assert encoded == []
    assert get(page, "/road.jpg") == (200, b"jpeg")
    assert (encoded[0] != 90).any() and (PICTURE == 90).all()
    monkeypatch.setattr(live_view, "CAMERA_SILENT_S", 0)
    assert get(page, "/road.jpg")[0] == 204


@pytest.mark.parametrize(
    "pitch, yaw, progress, words",
    [
        (20, 0, 0, "Put the horizon"),
        (2, 1, 0.5, "well aimed"),
        (12, 0, 1, "tilt the camera up."),
        (-8, 9, 1, "tilt the camera down and turn the camera left"),
    ],
)
def test_aiming_advice(pitch, yaw, progress, words):
    view, calibration = live_view.LiveView(), Calibration(70, 1.3, pitch, yaw, 0, progress, "given", "given")
    view.show("road", PICTURE, [Event("road", 0, 0, calibration)], (1280, 720))
    assert words in view.state()["aim"]["words"]


def test_on_a_phone(page, phone, monkeypatch):
    monkeypatch.setattr(live_view, "CAMERA_SILENT_S", 100)
    show_both(page)
    drive = write_drive(page.folder, frames(1))
    phone.goto(f"{page.url}?token={TOKEN}")
    for selector in ("#road img", "#cabin img", "#health dd", "#calibration dd"):
        phone.wait_for_selector(selector)
    with phone.expect_download() as download:
        phone.click("#drives a")
    assert download.value.suggested_filename == f"{drive.name}-log.zip"
    assert phone.evaluate("document.documentElement.scrollWidth") == 390 and phone.is_hidden("#offline")
    phone.goto("about:blank")
