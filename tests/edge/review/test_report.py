import base64
import re

import cv2
import numpy as np
import pytest
from msgspec.structs import replace

from dashwatch.cli import main
from edge.logs.reader import open_drive
from edge.results import Alert, Driver, Event, Notice, SourceInfo, Speed, Timing
from edge.review import timeline
from edge.review.overlay import RED
from edge.review.report import report_html
from edge.review.summary import Summary
from tests.edge.logs.traffic import HEADER, write_drive
from tests.edge.review.incidents import eventful

MARKUP = '</script><img src=x onerror="alert(1)">{{ 7*7 }}'


def steady(frame):
    """10 s parked, then 10 m/s with one stray frame; the driver is unseen for 10 s and looks away for 5."""
    t = frame / 10
    mps = 0 if t < 10 else 50 if frame == 200 else 10
    driver = Driver(False) if t < 10 else Driver(True, looking_away=t >= 25, attentive=t < 25)
    timing = Timing({"road": 2}, 90 if frame == 123 else 5, ("tags",) * (frame % 4 == 0))
    road = [Event("road", frame, t, result) for result in (Speed(mps, 1, True, 0, max(0, t - 10) * 10), timing)]
    return [*road, Event("cabin", frame, t, driver)]


def test_the_figures(tmp_path):
    summary = Summary(open_drive(write_drive(tmp_path, map(steady, range(301)))))
    assert (summary.duration_s, summary.distance_m, summary.top_mps) == (30, 200, 10)
    assert summary.moving_mps == pytest.approx(10.2, abs=0.01)
    assert (summary.attentive_share, summary.driver_seen_share) == pytest.approx((3 / 4, 2 / 3), abs=0.001)
    road = summary.cameras["road"]
    assert (road.latency_ms(0.5), road.latency_ms(1)) == (5, 90)
    assert road.stages == [("road", 2, 0), ("tags", None, pytest.approx(0.25, abs=0.01))]


def test_thinning_keeps_peaks_and_breaks(tmp_path, monkeypatch):
    monkeypatch.setattr(timeline, "MAX_POINTS", 20)
    series = Summary(open_drive(write_drive(tmp_path, map(steady, [*range(150), *range(170, 300)])))).timeline.thinned()
    assert len(series["t"]) <= 22 and np.nanmax(series["latency"]) == 90 and "lead" not in series
    assert [t for t, mps in zip(series["t"], series["speed"], strict=True) if np.isnan(mps)] == [15.95]


@pytest.fixture(scope="module")
def damaged(tmp_path_factory):
    header = replace(HEADER, sources={"road": SourceInfo(MARKUP, (1280, 720), 20, False)})
    hostile = [Event("road", 0, 0, result) for result in (Notice(MARKUP, MARKUP), Alert(MARKUP, 1, MARKUP))]
    drive = write_drive(tmp_path_factory.mktemp("drives"), [hostile, *eventful(20, alert_every_s=4)], header)
    whole = (drive / "00000.zst").read_bytes()
    (drive / "00000.zst").write_bytes(whole[: len(whole) // 4] + whole[len(whole) // 3 : -2000])
    assert main(["report", str(drive), "-o", str(drive / "report.html"), "--units", "MPH"]) == 0
    return drive / "report.html"


def test_each_alert_has_its_reason_and_an_annotated_picture(damaged):
    html = damaged.read_text(encoding="utf-8")
    assert "Car ahead at 14 m, 1.9 s to impact" in html and "The log has a gap" in html and "cut off" in html
    pictures = [base64.b64decode(text) for text in re.findall(r'data:image/jpeg;base64,([^"]+)', html)]
    collision = cv2.imdecode(np.frombuffer(pictures[2], np.uint8), cv2.IMREAD_COLOR)
    assert len(pictures) == 4 and np.abs(collision[2, 100:500].mean(0) - RED).max() < 50
    assert collision[300, 320, 1] > collision[300, 320, 2] + 20, "the lane is filled in"


def test_in_a_browser(damaged, phone):
    requests = []
    phone.on("request", lambda request: requests.append(request.url))
    phone.goto(damaged.as_uri())
    assert requests == [damaged.as_uri()]
    assert phone.locator("canvas").count() == 8 and phone.evaluate("document.documentElement.scrollWidth") == 390
    assert MARKUP in phone.inner_text("header") and phone.locator("img[src=x]").count() == 0

    def spans():
        return set(phone.evaluate("axis.charts.map(chart => +(chart.scales.x.max - chart.scales.x.min).toFixed(1))"))

    (whole,) = spans()
    plot = phone.locator(".u-over >> nth=1")
    plot.scroll_into_view_if_needed()
    plot.tap()
    assert re.match(r"\d+ ± \d mph at 0:\d\d", phone.inner_text("output >> nth=1"))
    assert " m at 0:" in phone.inner_text("output >> nth=2")
    for kind, finger, x in (("pointerdown", 8, 150), ("pointerdown", 9, 200), ("pointermove", 9, 250)):
        plot.dispatch_event(kind, {"pointerType": "touch", "pointerId": finger, "clientX": x})
    assert [*spans()] == [pytest.approx(whole / 2, abs=0.1)]
    phone.click("#zoom-all")
    box = plot.bounding_box()
    phone.mouse.move(box["x"] + box["width"] / 2, box["y"] + 20)
    phone.mouse.down()
    phone.mouse.move(box["x"] + box["width"] * 3 / 4, box["y"] + 20, steps=3)
    phone.mouse.up()
    assert [*spans()] == [pytest.approx(whole / 4, abs=0.2)]

    top_mph = int(phone.inner_text("[data-mps] >> nth=1"))
    phone.click("text=km/h >> nth=0")
    assert int(phone.inner_text("[data-mps] >> nth=1")) == pytest.approx(top_mph * 1.609, abs=1.5)


@pytest.mark.parametrize("content", ["nothing readable", "no frames", "only the cabin"])
def test_a_drive_with_little_in_it_gets_its_report(tmp_path, phone, content):
    cabin = [[Event("cabin", 0, 0, Driver(True, attentive=True))]]
    drive = write_drive(tmp_path, cabin if content == "only the cabin" else [])
    if content == "nothing readable":
        (drive / "00000.zst").write_bytes(bytes(100))
    phone.set_content(report_html(open_drive(drive)))
    assert phone.evaluate("document.documentElement.dataset.drawn") == ("1" if content == "only the cabin" else "0")
    assert ("header is damaged" in phone.inner_text("main")) == (content == "nothing readable")
