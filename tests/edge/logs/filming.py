"""Pictures that carry their own number, as a shade of grey."""

import numpy as np

from edge.config.storage import StorageConfig
from edge.logs.video import VideoRecorder
from tests.edge.logs.waiting import wait_until


def numbered(number, size_wh=(320, 180)):
    return np.full((size_wh[1], size_wh[0], 3), 24 + number % 25 * 8, np.uint8)


def number_of(picture):
    return round((np.median(picture) - 24) / 8)


def record(drive, times, size_wh=(320, 180), camera="road"):
    recorder = VideoRecorder(drive, camera, StorageConfig(), 20)
    for number, t in enumerate(times):
        wait_until(lambda: recorder.offer(t, numbered(number, size_wh)))  # noqa: B023
    recorder.close(timeout_s=30)
    return recorder
