"""Made-up events of a drive in heavy traffic. Every number is noisy, so they compress no better than real ones."""

import math
import random

from edge.logs.drives import new_drive
from edge.logs.writer import DriveWriter
from edge.results import (
    Calibration,
    Driver,
    Event,
    GroundLine,
    Header,
    Health,
    Lanes,
    Objects,
    RoadObject,
    Scene,
    SourceInfo,
    Speed,
    Timing,
)

FPS = 20
HEADER = Header(
    "0.1.0",
    1_800_000_000.0,
    "[road]\nfps = 20\n",
    {"road": "ab" * 32},
    {"road": SourceInfo("imx219", (1280, 720), FPS, True), "cabin": SourceInfo("usb-cabin", (640, 480), FPS, True)},
)
LABELS = ("car", "car", "truck", "car", "person", "traffic light", "car", "traffic sign")
STAGES = ("resize", "road", "lanes", "tracking", "speed", "alerts")


def road_object(identity, lead, t, noise):
    distance = 8 + identity * 7 % 50 + 5 * math.sin(t / 9 + identity) + noise(0.2)
    lateral = 0 if lead else (identity * 5 % 7 - 3) * 3.5 + 1
    x, y, half = 640 + 900 * lateral / distance, 360 + 1170 / distance, 800 / distance
    box = x - half + noise(1), y - 1.7 * half + noise(1), x + half + noise(1), y + noise(1)
    closing = 2 * math.cos(t / 9 + identity) + noise(0.3)
    ttc = distance / closing if closing > 1 else None
    label = "car" if lead else LABELS[identity % len(LABELS)]
    motion = distance, lateral + noise(0.1), noise(0.3), closing, noise(0.5), ttc
    return RoadObject(identity, label, min(1, 0.7 + noise(0.1)), box, *motion, lead, lead)


def road_results(frame, objects, noise):
    t = frame / FPS
    offset = 0.4 * math.sin(t / 7) + noise(0.02)
    ground = [GroundLine(side * 1.8 - offset, noise(0.01), noise(0.0002), 0.8 + noise(0.05)) for side in (-1, 1)]
    drops = [20 + 30 * step + noise(1) for step in range(12)]
    lines = [tuple((640 + line.c0 / 1.3 * drop + noise(1), 360 + drop) for drop in drops) for line in ground]
    results = [
        Speed(
            20 + 8 * math.sin(t / 30) + noise(0.2),
            0.6 + noise(0.05),
            True,
            noise(0.01),
            20 * t + 240 * (1 - math.cos(t / 30)),
        ),
        Objects(tuple(road_object(n + 100 * int(t / 20), n == 0, t, noise) for n in range(objects))),
        Lanes(*lines, *ground, offset, 3.6 + noise(0.03), noise(0.0004), noise(0.1)),
        Scene(("car", "truck", "lane", "drivable area")),
        Timing({stage: 1 + noise(0.2) for stage in STAGES}, 8 + noise(1), (), 0, 4 + noise(0.1), 2 + noise(0.1)),
    ]
    if frame % FPS == 0:
        results += [
            Calibration(70.8, 1.3, noise(0.05), noise(0.05), 0.1, min(1, t / 60), "camera_model", "given"),
            Health(62 + 8 * math.sin(t / 200) + noise(0.3), False, False, 140 + noise(1), 20_000 - t),
        ]
    return results


def cabin_results(frame, noise):
    away = frame / FPS % 47 > 44
    box = 200 + noise(2), 120 + noise(2), 400 + noise(2), 360 + noise(2)
    angles = 40 * away + noise(3), noise(3), 40 * away + noise(3), noise(3)
    activity = {f"c{n}": abs(noise(0.02)) if n else 0.9 for n in range(10)}
    driver = Driver(True, box, *angles, away, "open", 1 + noise(0.05), None, 0.04, False, False, activity, not away)
    return [driver, Timing({"driver": 1 + noise(0.2), "alerts": 0.05 + noise(0.01)}, 3 + noise(0.5))]


def frames(seconds, objects=25, start_s=0):
    """A list of events for each frame of either camera."""
    gauss = random.Random(1).gauss

    def noise(size):
        return gauss(0, size)

    for frame in range(round(start_s * FPS), round((start_s + seconds) * FPS)):
        yield [Event("road", frame, frame / FPS, result) for result in road_results(frame, objects, noise)]
        yield [Event("cabin", frame, (frame + 0.25) / FPS, result) for result in cabin_results(frame, noise)]


def write_drive(folder, event_lists, header=HEADER):
    drive = new_drive(folder, live=False)
    with DriveWriter(drive, header, live=False) as writer:
        for events in event_lists:
            writer.write(events)
    return drive
