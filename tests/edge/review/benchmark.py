"""Times the log and the commands that read it, as users call them.

python -m tests.edge.review.benchmark [log] [render] [report] [page] [--hours 1]
"""

import argparse
import multiprocessing
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from msgspec.structs import replace

from edge.config.page import PageConfig
from edge.config.storage import StorageConfig
from edge.logs import drives
from edge.logs.h264 import PLAYS_ANYWHERE, Encoder, H264File
from edge.logs.video import VideoRecorder
from edge.results import SourceInfo
from edge.sim.drives import demo_drive
from edge.sim.renderer import Renderer
from tests.edge.logs.traffic import FPS, HEADER, frames, write_drive
from tests.edge.review.incidents import eventful

SIZE_WH = (1280, 720)


def command(title, *words):
    """GNU time, since a child's own account of its peak memory starts from its parent's."""
    timed = ["/usr/bin/time", "-f", "%e %U %S %M", sys.executable, "-m", "dashwatch", *map(str, words)]
    figures = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True).stderr.split()
    wall, user, system, peak_kb = map(float, figures[-4:])
    print(f"{title}: {wall:.1f} s, {user + system:.1f} s of CPU, {peak_kb / 1000:.0f} MB")


def log(folder, hours):
    minute = list(frames(60))
    began = time.process_time()
    short = write_drive(folder, minute)
    cost_ms = (time.process_time() - began) * 1000 / (60 * FPS)
    print(
        f"writing 25 objects, both cameras: {cost_ms:.3f} ms a frame, {drives.size_bytes(short) / 1e6:.2f} MB a minute"
    )
    command("CSV of a minute", "export", short, "--format", "csv")
    long = write_drive(folder, eventful(hours * 3600, alert_every_s=60, objects=25))
    command(f"CSV of {hours:g} h", "export", long, "--format", "csv")
    command("listing", "drives", folder)


def render(folder, _):
    pictures = list(islice(Renderer(demo_drive(SIZE_WH)).pictures(), 5 * FPS))
    there_and_back = (pictures + pictures[::-1]) * 2
    encoder = Encoder("libx264", {"preset": "superfast"}, 0)
    with H264File(folder / "road.mp4", SIZE_WH, FPS, encoder, PLAYS_ANYWHERE) as video:
        for index, picture in enumerate(there_and_back):
            video.add(picture, index * 1000 // FPS)
    source = SourceInfo("road.mp4", SIZE_WH, FPS, False, (str(folder / "road.mp4"),))
    drive = write_drive(folder, eventful(20, alert_every_s=8, objects=12), replace(HEADER, sources={"road": source}))
    command("rendering 20 s at 720p", "render", drive, "-o", folder / "out.mp4")
    with VideoRecorder(drive, "road", StorageConfig(), FPS) as recorder:
        for index, picture in enumerate(pictures):
            while not recorder.offer(index / FPS, picture):
                time.sleep(0.01)
    print(f"recording 720p at 640 wide: {recorder.frame_cost_ms:.1f} ms of CPU a frame")


def report(folder, hours):
    from playwright.sync_api import sync_playwright

    picture, path = Renderer(demo_drive(SIZE_WH)).picture(100), folder / "report.html"
    drive = write_drive(folder, eventful(2 * hours * 3600, alert_every_s=60, picture=picture))
    command(f"report of {2 * hours:g} h, an alert a minute", "report", drive, "-o", path)
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        metrics = page.context.new_cdp_session(page)
        metrics.send("Performance.enable")
        page.goto(path.as_uri())
        painted = "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
        wall_s = page.evaluate(painted) / 1000
        (cpu_s,) = (m["value"] for m in metrics.send("Performance.getMetrics")["metrics"] if m["name"] == "ProcessTime")
        print(f"opening its {path.stat().st_size / 1e6:.1f} MB: {wall_s:.2f} s, {cpu_s:.2f} s of the tab's CPU")


def _watch(url):
    for _ in range(1000):
        urllib.request.urlopen(f"{url}road.jpg").read()


def page(folder, _):
    """How long a stand-in for a frame's work takes: short library calls, with Python between them."""
    from edge.review.page import AimingPage

    picture, events = Renderer(demo_drive(SIZE_WH)).picture(100), next(frames(1))
    with AimingPage(PageConfig(port=0), folder) as aiming:
        viewer = multiprocessing.get_context("spawn").Process(target=_watch, args=(aiming.url,), daemon=True)
        for title in ("nobody watching", "watched without pause"):
            times_ms = []
            for _ in range(10 * FPS):
                began = time.perf_counter()
                for _ in range(20):
                    sum(cv2.resize(picture, (320, 180)).ravel()[:5000].tolist())
                aiming.show("road", picture, events, SIZE_WH)
                times_ms.append((time.perf_counter() - began) * 1000)
                time.sleep(1 / FPS)
            print(f"{title}: median {np.median(times_ms):.2f} ms, 99% within {np.percentile(times_ms, 99):.2f} ms")
            viewer.terminate() if viewer.pid else viewer.start()


if __name__ == "__main__":
    parts = {part.__name__: part for part in (log, render, report, page)}
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=parts)
    parser.add_argument("--hours", type=float, default=1)
    args = parser.parse_args()
    cv2.setNumThreads(0)
    for name in args.parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch), args.hours)
