"""A made-up drive with alerts and their pictures."""

from itertools import count

import numpy as np

from edge.logs.snapshot import take_snapshot
from edge.results import Alert, Event
from tests.edge.logs.traffic import FPS, frames

ALERTS = (
    Alert("headway", 1, "0.8 s behind the car ahead"),
    Alert("lane_departure", 2, "drifting over the left line"),
    Alert("collision", 3, "car ahead at 14 m, 1.9 s to impact"),
    Alert("distraction", 2, "eyes off the road for 3 s"),
)


def eventful(seconds, alert_every_s, objects=5, picture=None):
    """One minute's results are used again and again, which is quicker than making more."""
    snapshot = take_snapshot(np.full((720, 1280, 3), 90, np.uint8) if picture is None else picture)
    minute, alerts = list(frames(min(seconds, 60), objects)), count()
    for index in range(round(seconds * FPS) * 2):
        lap, within = divmod(index, len(minute))
        events = [Event(e.camera, e.frame + lap * 60 * FPS, e.t + lap * 60, e.result) for e in minute[within]]
        first = events[0]
        if first.camera == "road" and first.frame and first.frame % (alert_every_s * FPS) == 0:
            results = ALERTS[next(alerts) % len(ALERTS)], snapshot
            events += [Event("road", first.frame, first.t, result) for result in results]
        yield events
