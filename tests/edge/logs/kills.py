"""Kills 100 writers at random moments, and prints the seconds that each log lost.

    python -m tests.edge.logs.kills FOLDER [--real-time]

As in a power cut, what was written but not synced is taken away too. Without --real-time the drive's clock runs
as fast as it can, but stops before each half second is up until the disk has had its turn.
"""

import mmap
import os
import random
import signal
import stat
import struct
import sys
import threading
import time
from pathlib import Path

from edge.logs.drives import new_drive
from edge.logs.reader import Drive
from edge.logs.writer import DriveWriter
from edge.results import Event, Speed
from tests.edge.logs.traffic import FPS, HEADER


def drive_until_killed(folder, shared, last_frame, real_time):
    synced, real_fsync = threading.Event(), os.fsync

    def fsync(descriptor):
        before = os.fstat(descriptor)
        real_fsync(descriptor)
        if stat.S_ISREG(before.st_mode):
            struct.pack_into("q", shared, 0, before.st_size)
            synced.set()

    os.fsync = fsync
    writer = DriveWriter(folder, HEADER, live=True)
    for frame in range(last_frame + 1):
        if real_time:
            time.sleep(1 / FPS)
        elif frame % 10 == 9 and frame > 10:
            synced.wait()
            synced.clear()
        writer.write([Event("road", frame, frame / FPS, Speed(frame, 1, True))])
    time.sleep(random.uniform(0, 1 / FPS if real_time else 0.001))
    os.kill(os.getpid(), signal.SIGKILL)


def losses_s(parent, real_time):
    choose, children = random.Random(7), []
    for _ in range(100):
        folder, shared, last_frame = new_drive(parent, live=True), mmap.mmap(-1, 8), choose.randrange(25, 80)
        if not (child := os.fork()):
            try:
                drive_until_killed(folder, shared, last_frame, real_time)
            finally:
                os._exit(1)
        children.append((child, folder, shared, last_frame))
    for child, folder, shared, last_frame in children:
        assert os.WTERMSIG(os.waitpid(child, 0)[1]) == signal.SIGKILL
        os.truncate(folder / "00000.zst", struct.unpack_from("q", shared)[0])
        found = [event.frame for event in Drive(folder)]
        assert found == list(range(len(found)))
        yield (last_frame + 1 - len(found)) / FPS


if __name__ == "__main__":
    print(*sorted(losses_s(Path(sys.argv[1]), "--real-time" in sys.argv)))
