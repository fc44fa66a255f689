"""Small videos, written as dashcams and phones write them."""

from fractions import Fraction

import av
import cv2
import numpy as np

FPS = Fraction(30000, 1001)
SIZE_WH = 128, 72


def pictures(count=12, size_wh=SIZE_WH):
    """Each tells its number by its blue, and which way is up by its red corner."""
    for index in range(count):
        picture = np.full((*size_wh[::-1], 3), (20 + 8 * index, 110, 40), np.uint8)
        picture[: size_wh[1] // 2, : size_wh[0] // 4, 2] = 220
        yield picture


def write_video(
    path, shown=None, *, codec="libx264", pix_fmt="yuv420p", fps=FPS, times=None, turns=0, squeeze=1, audio=False
):
    shown = list(pictures() if shown is None else shown)
    stored = [np.ascontiguousarray(np.rot90(one, -turns)) for one in shown]
    stored = [cv2.resize(one, None, fx=1 / squeeze, fy=1) for one in stored]
    with av.open(str(path), "w") as container:
        sound = container.add_stream("aac", 8000) if audio else None
        options = {"libx264": {"preset": "veryfast"}, "libx265": {"x265-params": "log-level=none:pools=none"}}
        stream = container.add_stream(codec, fps, options=options.get(codec, {}))
        stream.codec_context.height, stream.codec_context.width = stored[0].shape[:2]
        stream.codec_context.pix_fmt, stream.codec_context.thread_count = pix_fmt, 1
        stream.codec_context.sample_aspect_ratio = Fraction(squeeze)
        if turns:
            stream.set_display_rotation(90 * turns)
        for index, picture in enumerate(stored):
            frame = av.VideoFrame.from_ndarray(picture, "bgr24")
            frame.pts, frame.time_base = (times[index] if times else index), 1 / Fraction(fps)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
        if sound:
            silence = av.AudioFrame.from_ndarray(np.zeros((2, 4096), np.float32), "fltp", "stereo")
            silence.sample_rate, silence.pts = 8000, 0
            container.mux(sound.encode(silence) + sound.encode(None))
    return path
