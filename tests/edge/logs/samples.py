"""One event of each type, with no field at its default and every value exact at the log's precision."""

from edge import results as r

LINE = r.GroundLine(-1.75, 0.0125, 0.00025, 0.9)
CAR = r.RoadObject(70_000, "car", 0.87, (10.25, 20.5, 300.75, 400.0), 23.45, -0.3, 0.12, 4.5, -1.25, 5.21, True, True)
SIGN = r.RoadObject(3, "traffic sign", 0.5, (-4.0, 2.0, 3.0, 4.0))
ROAD = [
    r.Speed(-1.234, 0.456, True, 0.05, 123456.78),
    r.Calibration(70.5, 1.25, -2.5, 1.75, 0.125, 0.6, "camera_model", "estimated", True),
    r.Objects((SIGN, CAR)),
    r.Lanes(((1.0, 2.25), (-9000.5, 4.0)), ((5.0, 6.0), (7.0, 8.0)), LINE, LINE, -0.25, 3.5, 0.00125, 0.3),
    r.Scene(("car", "drivable area")),
    r.Alert("collision", 3, "Car ahead at 14 m", False),
    r.Timing({"road": 2.75, "lanes": 0.31}, 12.5, ("tags",), 2, 8.333, 2.5),
    r.Health(81.5, True, True, 140.5, 20_000.0),
    r.Notice("cabin", "Kamera „Büro“ reopened"),
    r.Snapshot(b"\xff\xd8\x00\xff"),
]
DRIVER = r.Driver(
    True,
    (1.0, 2.0, 3.0, 4.0),
    12.5,
    -3.25,
    10.0,
    -2.0,
    False,
    "closed",
    0.15,
    0.25,
    0.125,
    True,
    True,
    {"c0": 0.75},
    True,
)
EVENTS = [
    *(r.Event("road", 7, 0.35, result) for result in ROAD),
    r.Event("cabin", 9, 0.360001, DRIVER),
    *(
        r.Event("road", 8, 0.4, result)
        for result in (r.Objects(()), r.Lanes(), r.Scene(()), r.Timing({}, 1.0), r.Health())
    ),
    r.Event("cabin", 10, 0.4, r.Driver(False)),
]
HEADER = r.Header(
    "0.1.0",
    1_800_000_000.5,
    "format = 1\n",
    {"road": "ab" * 32},
    {
        "road": r.SourceInfo("été 1.MP4", (1280, 720), 29.97, False, ("/videos/été 1.MP4", "/videos/\udce9.mp4")),
        "cabin": r.SourceInfo("usb-cabin", (640, 480), 20.0, True),
    },
)
