"""A rendered drive in heavy traffic, for a benchmark that needs no data."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path

from edge.capture.camera import WIDTH_PX
from edge.capture.video import VideoSource
from edge.config import Config, overridden
from edge.logs.h264 import PLAYS_ANYWHERE, Encoder, H264File
from edge.perception.camera import Camera
from edge.results import CameraName

SECONDS = 5
SIZE_WH = WIDTH_PX["road"], WIDTH_PX["road"] * 9 // 16


def rendered_footage(config: Config, folder: Path) -> tuple[Config, dict[CameraName, VideoSource]]:
    """Written to a video first, since rendering costs more than the pipeline. The cabin gets the same pictures."""
    path = folder / "rendered.mp4"
    # In another process, so that the renderer's memory is not counted.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        camera = child.submit(_render, path).result()
    config = overridden(config, "road", fov_deg=camera.fov_deg, height_m=camera.height_m)
    return config, {role: VideoSource(path, width, threads=False) for role, width in WIDTH_PX.items()}


def _render(path: Path) -> Camera:
    from edge.sim.drives import heavy_traffic_drive
    from edge.sim.renderer import Renderer

    drive, encoder = heavy_traffic_drive(SIZE_WH), Encoder("libx264", {"preset": "ultrafast", "crf": "20"})
    with H264File(path, SIZE_WH, drive.fps, encoder, PLAYS_ANYWHERE) as video:
        for index, picture in enumerate(islice(Renderer(drive).pictures(), round(SECONDS * drive.fps))):
            video.add(picture, round(1000 * index / drive.fps))
    return drive.camera
