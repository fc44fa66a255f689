"""A daemon on a thread, with cameras that can be unplugged and a service manager that only listens."""

import threading
import time
from contextlib import contextmanager

from edge.capture.camera import CameraError, CameraInfo, Shot
from edge.config import Config, overridden
from edge.logs.reader import open_drive
from edge.runtime import rig
from edge.runtime.daemon import Daemon

QUIET = overridden(Config(), "sound", enabled=False)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


class Plug:
    def __init__(self, name, picture):
        self.info, self.picture = CameraInfo(name, "usb", name, name), picture
        self.plugged, self.opened_as = True, []
        self.may_close = threading.Event()
        self.may_close.set()

    def read(self):
        time.sleep(0.05)
        if not self.plugged:
            raise CameraError("unplugged")
        return Shot(self.picture, time.monotonic(), 8.0, 2.5)

    def close(self):
        self.may_close.wait()


class Manager:
    def __init__(self):
        self.heard, self.text = [], ""

    def status(self, text):
        self.text = text

    def __getattr__(self, message):
        return lambda: self.heard.append(message)


class Unit:
    def __init__(self, models, out, monkeypatch):
        self.models, self.out, self.plugs = models, out, []
        monkeypatch.setattr(rig, "find_cameras", lambda: [plug.info for plug in self.plugs if plug.plugged])
        monkeypatch.setattr(rig, "open_camera", self._open)

    def _open(self, info, role, config):
        (plug,) = (plug for plug in self.plugs if plug.info == info)
        plug.opened_as.append(role)
        return plug

    def plug_in(self, name, picture):
        self.plugs.append(Plug(name, picture))
        return self.plugs[-1]

    @contextmanager
    def running(self, config=QUIET):
        self.frames, self.manager = [], Manager()
        self.daemon = Daemon(config, self.models, self.out, {}, on_frame=self.frames.append)
        thread = threading.Thread(target=self.daemon.run, args=[self.manager])
        thread.start()
        try:
            yield self
        finally:
            self.daemon.stop()
            thread.join()

    def wait_for_frames(self, camera, count=3):
        before = len(self.frames)
        until(lambda: sum(events[-1].camera == camera for events in self.frames[before:]) >= count)

    def logged(self, kind):
        return [event.result for event in open_drive(self.daemon.drive).events() if isinstance(event.result, kind)]

    def videos(self):
        return {path.suffixes[0] for path in self.daemon.drive.iterdir() if len(path.suffixes) > 1}
