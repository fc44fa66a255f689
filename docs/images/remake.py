"""Remakes report.png and video.jpg from the demo's rendered drive. Needs the test extra and Chromium.

python docs/images/remake.py
"""

import shutil
import tempfile
from pathlib import Path

import cv2
from playwright.sync_api import sync_playwright

import dashwatch
from dashwatch.cli import main
from edge.capture.video import VideoSource

HERE = Path(__file__).parent

with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
    if failure := main(["demo", "--out", scratch]):
        raise SystemExit(failure)

    alerts = dashwatch.open_drive(dashwatch.find_drives(scratch)[0]).events(dashwatch.Alert)
    shown_t = next(event.t for event in alerts if event.result.kind == "collision") + 0.3
    frame = next(VideoSource(Path(scratch, "demo-annotated.mp4"), max_width=960).frames(lambda t: t >= shown_t))
    cv2.imwrite(str(HERE / "video.jpg"), frame.picture, (cv2.IMWRITE_JPEG_QUALITY, 85))

    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1040, "height": 2000})
    page.goto(Path(scratch, "demo-report.html").as_uri(), wait_until="networkidle")
    first_alert = page.locator(".alert").first.bounding_box()
    bottom = first_alert["y"] + first_alert["height"] + 12
    page.screenshot(path=HERE / "report.png", clip={"x": 0, "y": 0, "width": 1040, "height": bottom})
