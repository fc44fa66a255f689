"""Road results as perfect perception would give them, played to the warnings."""

from edge.alerts import Alerts
from edge.config.alerts import AlertSettings
from edge.results import GroundLine, Lanes, Objects, RoadObject, Speed
from edge.sim.script import Motion

BUMPER_M = AlertSettings().bumper_ahead_m
STILL = Motion()


def thing_ahead(t, own, along, across=STILL, label="car"):
    """`along` counts from our bumper."""
    distance_m, closing_mps = along.position(t) - own.position(t) + BUMPER_M, own.rate(t) - along.rate(t)
    size = 900 / max(distance_m, 1)
    in_path = abs(across.position(t)) < (1.65 if label == "car" else 1.05)
    return RoadObject(
        1, label, 0.9, (0, 0, size, size), distance_m, across.position(t), across.rate(t), closing_mps,
        own.acceleration(t) - along.acceleration(t), distance_m / closing_mps if closing_mps > 0 else None,
        in_path, lead=in_path and label == "car",
    )  # fmt: skip


def lanes_at(t, across, width_m=3.6, confidence=0.9):
    offset_m = (across.position(t) + width_m / 2) % width_m - width_m / 2
    left, right = (GroundLine(side * width_m / 2 - offset_m, 0, 0, confidence) for side in (-1, 1))
    return Lanes(left_ground=left, right_ground=right, offset_m=offset_m, width_m=width_m, drift_mps=across.rate(t))


def play(
    duration_s,
    own,
    other=None,
    lanes=None,
    *,
    fps=20,
    latency_s=0.0,
    known=True,
    indicator=None,
    driver=None,
    **settings,
):
    """(t, alert) for each road alert. `other`, `lanes`, `indicator` and `driver` are functions of time."""
    alerts, raised = Alerts(AlertSettings(**settings)), []
    for frame in range(round(duration_s * fps)):
        t = frame / fps
        if driver and driver(t):
            alerts.update_cabin(t, driver(t))
        speed, objects = Speed(own.rate(t), 0.3, known), Objects((other(t),) if other else ())
        found = alerts.update_road(t, speed, objects, lanes and lanes(t), latency_s, indicator and indicator(t))
        raised += [(t, alert) for alert in found]
    return raised
